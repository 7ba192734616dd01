//! Which operations have which words, and where.

use std::collections::{BTreeMap, HashMap};

use super::{
    intent::PLAIN_VERBS,
    suppliers::Suppliers,
    terms::{FILLERS, stem, tokens},
    traits::Traits,
    weight,
};
use crate::{
    catalog::{Catalog, template::Outline, words::words},
    openapi::{Description, Operation, one_line},
};

/// Past this, a description speaks of permissions and limits more than of what the operation does.
const PROSE_BYTES: usize = 320;

/// A stem's position in [`Index::postings`].
pub type Term = usize;

/// The parts of an operation that a word can be in, as bits.
pub mod field {
    pub const PATH: u8 = 1;
    pub const SUMMARY: u8 = 1 << 1;
    pub const ID: u8 = 1 << 2;
    pub const TAG: u8 = 1 << 3;
    pub const PROSE: u8 = 1 << 4;
    pub const ARGUMENT: u8 = 1 << 5;
    /// The end of the path, which names what the operation is about.
    pub const SUBJECT: u8 = 1 << 6;
}

pub struct Posting {
    pub operation: u32,
    fields: u8,
    /// What the word adds to the operation's score, whatever its part in the request.
    pub worth: f32,
}

impl Posting {
    /// `weight` if the word is in any of these fields, and else nothing.
    pub fn within(&self, fields: u8, weight: f32) -> f32 {
        weight * f32::from(self.fields & fields != 0)
    }
}

#[derive(Default)]
pub struct Index {
    pub stems: HashMap<String, Term>,
    /// Each word as it is written, in order, to find those that are spelt nearly alike.
    pub spellings: BTreeMap<String, Term>,
    pub postings: Vec<Vec<Posting>>,

    pub is_in_path: Vec<bool>,
    pub traits: Vec<Traits>,
    pub suppliers: Suppliers,
}

impl Index {
    pub fn new(catalog: &Catalog) -> Self {
        let mut index = Self::default();
        index.traits.resize_with(catalog.reach.len(), Traits::default);
        let mut seen = HashMap::new();
        let mut under = HashMap::<&str, f32>::new();
        for operation in catalog.entries().map(|entry| entry.operation()) {
            index.add(&catalog.description, operation, &mut seen);
            for (end, _) in operation.path.match_indices('/').skip(1) {
                *under.entry(&operation.path[..end]).or_default() += 1.0;
            }
        }
        for operation in catalog.entries().map(|entry| entry.operation()) {
            let parts = under.get(operation.path.trim_end_matches('/')).copied().unwrap_or_default();
            index.traits[operation.index].standing += weight::PROMINENCE * parts.ln_1p();
        }
        index.spellings = seen.into_iter().collect();
        index.weigh(catalog.entries().count());
        index
    }

    fn add(&mut self, description: &Description, operation: &Operation, seen: &mut HashMap<String, Term>) {
        let outline = Outline::of(&operation.path);
        let id = words(operation.id.as_deref().unwrap_or_default());
        let summary = words(&operation.summary);
        let traits = Traits::new(operation, &outline, &id, &summary);
        self.traits[operation.index] = traits;
        self.suppliers.add(operation, &outline, traits.deeds);

        let mut note = |text: &str, fields: u8| {
            for word in tokens(text) {
                self.note(word, fields, operation.index as u32, seen);
            }
        };
        outline.words().for_each(|word| note(word, field::PATH));
        let subject = outline.steps.iter().rev().find(|step| !step.words.iter().all(|word| PLAIN_VERBS.has(word)));
        subject.iter().flat_map(|step| &step.words).for_each(|word| note(word, field::SUBJECT));
        summary.iter().for_each(|word| note(word, field::SUMMARY));
        id.iter().for_each(|word| note(word, field::ID));
        operation.tags.iter().for_each(|tag| note(tag, field::TAG));
        note(&one_line(&description.prose(operation), PROSE_BYTES), field::PROSE);
        description.argument_words(operation).iter().for_each(|name| note(name, field::ARGUMENT));
    }

    fn note(&mut self, word: String, fields: u8, operation: u32, seen: &mut HashMap<String, Term>) {
        let term = *seen.entry(word).or_insert_with_key(|word| {
            let fresh = self.stems.len();
            *self.stems.entry(stem(word)).or_insert(fresh)
        });
        self.postings.resize_with(self.stems.len(), Vec::new);
        match self.postings[term].last_mut() {
            Some(posting) if posting.operation == operation => posting.fields |= fields,
            _ => self.postings[term].push(Posting { operation, fields, worth: 0.0 }),
        }
    }

    fn weigh(&mut self, operations: usize) {
        // `me` in a path says whose, and in prose says nothing.
        for (_, term) in self.spellings.iter().filter(|(word, _)| FILLERS.has(word)) {
            self.postings[*term].retain(|posting| posting.fields & field::PATH != 0);
        }
        // From nearly 0 for a term that all operations have, to 1 for a term that one has. A word that
        // many merely take as an argument is still rare as a name.
        let information = |holders: f32| (1.0 + operations as f32 / holders.max(1.0)).ln();
        let holders = |postings: &[Posting]| postings.iter().map(|at| 0.2 + at.within(!field::ARGUMENT, 0.8)).sum();
        let rarities: Vec<_> = self.postings.iter().map(|all| information(holders(all)) / information(1.0)).collect();

        // The sums of the rarities of the words in each operation's path and summary.
        let mut masses = vec![(0.0, 0.0); self.traits.len()];
        for (postings, rarity) in self.postings.iter().zip(&rarities) {
            self.is_in_path.push(postings.iter().any(|posting| posting.fields & field::PATH != 0));
            for posting in postings {
                let (path, summary) = &mut masses[posting.operation as usize];
                *path += posting.within(field::PATH, *rarity);
                *summary += posting.within(field::SUMMARY, *rarity);
            }
        }
        for (postings, rarity) in self.postings.iter_mut().zip(rarities) {
            postings.shrink_to_fit();
            for posting in postings {
                posting.worth = weight::MATCH + rarity * evidence(posting, masses[posting.operation as usize]);
            }
        }
        // Each word of a path costs the operation something, which a request that has the word gives back.
        self.traits
            .iter_mut()
            .zip(masses)
            .for_each(|(traits, (path, _))| traits.standing -= weight::UNASKED_PATH * path);
    }
}

fn evidence(posting: &Posting, (path_mass, summary_mass): (f32, f32)) -> f32 {
    let share = |weight: f32, mass: f32| weight / mass.max(f32::EPSILON);
    weight::ANYWHERE
        + posting.within(!field::ARGUMENT, weight::IN_TEXT)
        + posting.within(field::PATH | field::SUMMARY | field::ID, weight::IN_NAME)
        + posting.within(field::PATH, weight::IN_PATH + weight::UNASKED_PATH + share(weight::PATH_SHARE, path_mass))
        + posting.within(field::SUMMARY, weight::IN_SUMMARY + share(weight::SUMMARY_SHARE, summary_mass))
        + posting.within(field::TAG, weight::IN_TAG)
        + posting.within(field::PROSE, weight::IN_PROSE)
}
