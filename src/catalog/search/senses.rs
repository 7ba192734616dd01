//! The terms of an index that each word of a request may stand for.

use super::{
    index::{Index, Term},
    intent::{PLAIN_VERBS, undone},
    request::{Role, Word},
    terms::{FILLERS, stem},
    thesaurus::{LONGEST_PHRASE, meanings},
    weight,
};

/// One word of a request. An operation scores by the best of its senses.
#[derive(Clone)]
pub struct Concept {
    pub senses: Vec<(Term, f32)>,
    pub role: Role,
}

impl Index {
    pub fn concepts(&self, words: &[Word]) -> Vec<Concept> {
        let stems: Vec<_> = words.iter().map(|word| stem(&word.text)).collect();
        let concept = |(at, word): (usize, &Word)| {
            let mut senses = self.senses(word, &stems[at]);
            senses.extend(self.senses_with_next(&words[at..], &stems[at..]));
            let importance = match word.role {
                Role::Name => weight::PROPER_NAME,
                _ if PLAIN_VERBS.has(&word.text) => weight::PLAIN_VERB,
                Role::Verb => weight::OTHER_VERB,
                Role::Object => 1.0,
                Role::Circumstance => weight::CIRCUMSTANCE,
            };
            Concept { senses, role: word.role }.scaled(importance)
        };
        words.iter().enumerate().map(concept).collect()
    }

    /// Whether the word is probably something to search the API's data for.
    pub fn is_value(&self, word: &Word) -> bool {
        let is_foreign = || !FILLERS.has(&word.text) && self.senses(word, &stem(&word.text)).is_empty();
        word.role == Role::Name || (word.role != Role::Verb && is_foreign())
    }

    fn known<'a>(&'a self, stems: &'a [String], weight: f32) -> impl Iterator<Item = (Term, f32)> {
        stems.iter().filter_map(move |stem| Some((*self.stems.get(stem)?, weight)))
    }

    fn senses(&self, word: &Word, own_stem: &String) -> Vec<(Term, f32)> {
        let synonyms = meanings(std::slice::from_ref(own_stem));
        if FILLERS.has(&word.text) {
            return Vec::new();
        }
        let own = self.stems.get(own_stem).copied();
        let mut senses: Vec<_> = own.map(|term| (term, 1.0)).into_iter().collect();
        // Where the API names things by the word itself, it probably means that.
        let is_its_word = own.is_some_and(|term| self.is_in_path[term]);
        senses.extend(self.known(synonyms, if is_its_word { weight::SYNONYM_OF_KNOWN } else { weight::SYNONYM }));
        if word.role == Role::Name {
            return senses;
        }
        let repeated = word.text.strip_prefix("re").filter(|verb| word.role == Role::Verb && verb.len() > 3);
        senses.extend(self.known(undone(&word.text).or(repeated).map(stem).as_slice(), weight::SYNONYM));
        senses.extend(self.abbreviations(&word.text, own_stem).map(|term| (term, weight::ABBREVIATED)));
        if own.is_none() && synonyms.is_empty() {
            senses.extend(self.respellings(&word.text).into_iter().map(|term| (term, weight::RESPELLED)));
            senses.extend(self.halves(&word.text).into_iter().flatten().map(|term| (term, weight::COMPOUND)));
        }
        senses
    }

    /// What the first word means together with those after it: "sign in", "config map", "turn it off".
    fn senses_with_next(&self, words: &[Word], stems: &[String]) -> Vec<(Term, f32)> {
        let mut senses = Vec::new();
        for length in 2..=LONGEST_PHRASE.min(words.len()) {
            senses.extend(self.known(meanings(&stems[..length]), weight::COMPOUND));
            let joined: String = words[..length].iter().map(|word| &*word.text).collect();
            if !FILLERS.has(&words[0].text) {
                senses.extend(self.known(&[stem(&joined)], 1.0));
            }
        }
        let is_particle = |stem: &&String| matches!(&***stem, "up" | "down" | "off" | "out" | "back" | "away");
        if let Some(particle) = stems.iter().skip(2).take(4).find(is_particle).filter(|_| words[0].role == Role::Verb) {
            senses.extend(self.known(meanings(&[stems[0].clone(), particle.clone()]), weight::COMPOUND));
        }
        senses
    }

    /// The terms that the word starts with, or that start with it: `config` and `configuration`.
    fn abbreviations(&self, word: &str, stem: &str) -> impl Iterator<Item = Term> {
        const SHORTEST: usize = 4;
        const MOST: usize = 8;
        let shorter = (SHORTEST..word.len().saturating_sub(2)).filter_map(|end| self.spellings.get(word.get(..end)?));
        let longer = self.starting_with(stem).take_while(|_| stem.len() >= SHORTEST).map(|(_, term)| term);
        shorter.chain(longer.take(MOST)).copied()
    }

    fn starting_with(&self, start: &str) -> impl Iterator<Item = (&String, &Term)> {
        self.spellings.range(start.to_owned()..).take_while(move |(known, _)| known.starts_with(start))
    }

    /// The terms that are the fewest slips of the finger away. People seldom miss the first letter.
    fn respellings(&self, word: &str) -> Vec<Term> {
        let allowed = match word.chars().count() {
            4..=7 => 1,
            8..=30 => 2,
            _ => return Vec::new(),
        };
        let alike = self.starting_with(&word[..word.ceil_char_boundary(1)]);
        let near: Vec<_> = alike
            .filter(|(known, _)| known.len().abs_diff(word.len()) <= allowed && known.len() > 3)
            .map(|(known, term)| (strsim::osa_distance(word, known), *term))
            .filter(|(slips, _)| *slips <= allowed)
            .collect();
        let fewest = near.iter().map(|(slips, _)| *slips).min();
        near.into_iter().filter(|(slips, _)| Some(*slips) == fewest).map(|(_, term)| term).collect()
    }

    /// The two words that this one is made of: `time` and `zone`.
    fn halves(&self, word: &str) -> Option<[Term; 2]> {
        (3..word.len().saturating_sub(2)).find_map(|at| {
            let (first, second) = word.split_at_checked(at)?;
            Some([*self.spellings.get(first)?, *self.stems.get(&stem(second))?])
        })
    }
}

impl Concept {
    pub fn scaled(mut self, factor: f32) -> Self {
        self.senses.iter_mut().for_each(|(_, weight)| *weight *= factor);
        self
    }
}

/// Leaves each term to the concept that means it most, so that saying a thing twice counts once.
pub fn deduplicate(concepts: &mut [Concept]) {
    let mut claims: Vec<_> = (concepts.iter_mut().enumerate())
        .flat_map(|(at, concept)| concept.senses.drain(..).map(move |(term, weight)| (term, weight, at)))
        .collect();
    claims.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
    claims.dedup_by_key(|(term, ..)| *term);
    claims.into_iter().for_each(|(term, weight, at)| concepts[at].senses.push((term, weight)));
}
