//! The terms of an index that each word of a request may stand for.

use super::{
    index::Index,
    intent::{PLAIN_VERBS, repeated, undone},
    request::LINKS,
    scan::{Role, Word},
    survey::{TermId, place},
    terms::stem,
    thesaurus::{self, Bond, LONGEST_PHRASE, meanings},
    weight,
};
use crate::catalog::words::Vocabulary;

/// How far after a verb the rest of its phrase may be.
const VERB_REACH: usize = 6;

/// A term, and what it counts for where the word itself counts for 1.
type Sense = (TermId, f32);

/// One word of a request. An operation scores by the best of its senses, and a little by the others.
#[derive(Clone)]
pub struct Concept {
    pub senses: Vec<Sense>,
    pub is_verb: bool,
}

impl Index {
    pub fn concepts(&self, words: &[Word]) -> Vec<Concept> {
        let mut concepts = Vec::new();
        let mut phrase_end = 0;
        for (at, word) in words.iter().enumerate() {
            let (together, length) = self.senses_with_next(&words[at..]);
            phrase_end = phrase_end.max(at + length);
            let importance = if PLAIN_VERBS.has(&word.text) {
                weight::PLAIN_VERB
            } else if at < phrase_end {
                weight::IN_PHRASE
            } else if word.role == Role::Name {
                weight::PROPER_NAME
            } else if words[..at].iter().skip(1).any(|earlier| LINKS.has(&earlier.text)) {
                weight::CIRCUMSTANCE
            } else {
                1.0
            };
            let mut concept =
                Concept { senses: self.senses(word), is_verb: word.role == Role::Verb }.scaled(importance);
            concept.senses.extend(together);
            concepts.push(concept);
        }
        concepts
    }

    /// Whether the word is probably something to search the API's data for.
    pub fn is_value(&self, word: &Word) -> bool {
        let is_known =
            || self.senses(word).iter().any(|(term, _)| self.terms[*term].is_in(place::TEXT | place::ARGUMENT));
        !word.is_filler && (word.is_given() || (word.role != Role::Verb && !is_known()))
    }

    /// What the thesaurus has for a stem or a phrase, of the terms that this API has.
    fn meanings(&self, phrase: &str, closeness: f32) -> Vec<Sense> {
        let mut senses = Vec::new();
        for (bond, strength) in [(Bond::Synonym, 1.0), (Bond::Hint, weight::HINT), (Bond::Reverse, weight::REVERSE)] {
            let terms: Vec<_> = meanings(phrase, bond).filter_map(|stem| self.stems.get(stem)).collect();
            // A word that may mean many things means each of them less.
            let closeness = closeness * strength * (terms.len() as f32).powf(-weight::AMBIGUITY);
            senses.extend(terms.into_iter().map(|term| (*term, closeness)));
        }
        senses
    }

    fn senses(&self, word: &Word) -> Vec<Sense> {
        if word.is_filler {
            return Vec::new();
        }
        let own = self.stems.get(&word.stem).copied();
        let mut senses: Vec<_> = own.map(|term| (term, 1.0)).into_iter().collect();
        // Where the API names things by the word itself, it probably means that.
        let is_named = own.is_some_and(|term| self.terms[term].is_in(place::NAME));
        let closeness = if is_named { weight::SYNONYM_OF_KNOWN } else { weight::SYNONYM };
        // A synonym that happens to be rare must not outweigh the API's own word.
        let rarity = own.filter(|_| word.is_in_path).map_or(1.0, |own| self.terms[own].rarity);
        let damped = |(term, closeness): Sense| (term, closeness * (rarity / self.terms[term].rarity).min(1.0).sqrt());
        senses.extend(self.meanings(&word.stem, closeness).into_iter().map(damped));
        if word.is_given() {
            return senses;
        }
        if let Some(verb) = undone(&word.text).or(repeated(&word.text)) {
            let root = stem(verb);
            let terms = self.abbreviations(verb, &root).chain(self.stems.get(&root).copied());
            senses.extend(terms.map(|term| (term, weight::SYNONYM)));
        }
        senses.extend(self.abbreviations(&word.text, &word.stem).map(|term| (term, weight::ABBREVIATED)));
        if own.is_none() && !thesaurus::has(&word.stem) {
            senses.extend(self.respellings(&word.text).into_iter().map(|term| (term, weight::RESPELLED)));
        }
        if !is_named {
            senses.extend(self.halves(&word.text).into_iter().flatten().map(|term| (term, weight::HALF)));
        }
        senses
    }

    /// What the first word means together with those after it, and how many words the thesaurus took for it: "sign in",
    /// "config map", "turn it off", "close my account".
    fn senses_with_next(&self, words: &[Word]) -> (Vec<Sense>, usize) {
        let (mut senses, mut taken) = (Vec::new(), 0);
        let first = &words[0];
        let (mut phrase, mut joined) = (first.stem.clone(), first.text.clone());
        for (word, length) in words[1..].iter().zip(2..=LONGEST_PHRASE) {
            phrase.extend([" ", &word.stem]);
            joined += &word.text;
            let meanings = self.meanings(&phrase, weight::PHRASE);
            if !meanings.is_empty() {
                taken = length;
            }
            senses.extend(meanings);
            if !first.is_filler {
                senses.extend(self.stems.get(&stem(&joined)).map(|term| (*term, weight::PHRASE)));
            }
        }
        if first.role == Role::Verb {
            for at in (2..words.len().min(VERB_REACH)).filter(|at| !is_preposition(&words[*at..])) {
                let meanings = self.meanings(&format!("{} {}", first.stem, words[at].stem), weight::PHRASE);
                taken = taken.max(usize::from(!meanings.is_empty()));
                senses.extend(meanings);
            }
        }
        (senses, taken)
    }
}

/// Whether the first word belongs to those after it, as in "log time *in* a project" and not in "log a user *in*".
fn is_preposition(words: &[Word]) -> bool {
    let opens_noun = |next: &Word| !next.is_filler || Vocabulary("a an the my our this that").has(&next.text);
    Vocabulary("in on to for").has(&words[0].text) && words.get(1).is_some_and(opens_noun)
}

impl Concept {
    pub fn scaled(mut self, factor: f32) -> Self {
        self.senses.iter_mut().for_each(|(_, weight)| *weight *= factor);
        self
    }
}

/// Leaves each term to the concept that means it most, so that saying a thing twice counts once.
pub fn deduplicate(concepts: &mut Vec<Concept>) {
    let mut claims: Vec<_> = (concepts.iter_mut().enumerate())
        .flat_map(|(at, concept)| concept.senses.drain(..).map(move |(term, weight)| (term, weight, at)))
        .collect();
    claims.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
    claims.dedup_by_key(|(term, ..)| *term);
    claims.into_iter().for_each(|(term, weight, at)| concepts[at].senses.push((term, weight)));
    concepts.retain(|concept| !concept.senses.is_empty());
}
