//! Which operations have which words, and where.

use std::collections::{BTreeMap, HashMap};

use super::{
    intent::{Deeds, PLAIN_VERBS},
    suppliers::Suppliers,
    terms::{FILLERS, stem},
};
use crate::{
    catalog::{
        Catalog,
        template::Outline,
        words::{pieces, words},
    },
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
    pub fields: u8,
}

/// What is known of an operation whatever the request.
#[derive(Default)]
pub struct Traits {
    pub deeds: Deeds,
    pub is_many: bool,
    pub is_marginal: bool,
    pub variables: f32,
    pub steps: f32,
    /// Grows with the number of operations under its path. What has many parts is central to the API.
    pub prominence: f32,
    /// The sums of the rarities of its words.
    pub path_mass: f32,
    pub summary_mass: f32,
}

#[derive(Default)]
pub struct Index {
    pub stems: HashMap<String, Term>,
    /// Each word as it is written, in order, to find those that are spelt nearly alike.
    pub spellings: BTreeMap<String, Term>,
    pub postings: Vec<Vec<Posting>>,
    /// From nearly 0 for a term that all operations have, to 1 for a term that one has.
    pub rarities: Vec<f32>,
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
            index.traits[operation.index].prominence = parts.ln_1p();
        }
        index.spellings = seen.into_iter().collect();
        index.weigh(catalog.entries().count());
        index
    }

    fn add(&mut self, description: &Description, operation: &Operation, seen: &mut HashMap<String, Term>) {
        let outline = Outline::of(&operation.path);
        let id = words(operation.id.as_deref().unwrap_or_default());
        let summary = words(&operation.summary);
        let deeds = Deeds::of_operation(operation.method.as_str(), &outline, &id, &summary);
        let last = outline.steps.last();
        let says_list = id.iter().chain(summary.first()).any(|word| matches!(&**word, "list" | "search" | "all"));
        self.traits[operation.index] = Traits {
            deeds,
            is_many: last.is_some_and(|step| !step.is_item() && step.is_plural()) || says_list,
            is_marginal: operation.deprecated || matches!(operation.method.as_str(), "HEAD" | "OPTIONS"),
            variables: operation.path.matches('{').count() as f32,
            steps: outline.steps.len() as f32,
            ..Traits::default()
        };
        self.suppliers.add(operation, &outline, deeds);

        let mut note = |text: &str, fields: u8| {
            for word in pieces(text).map(str::to_lowercase) {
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
        description.parameter_names(operation).iter().for_each(|name| note(name, field::ARGUMENT));
    }

    fn note(&mut self, word: String, fields: u8, operation: u32, seen: &mut HashMap<String, Term>) {
        let term = *seen.entry(word).or_insert_with_key(|word| {
            let fresh = self.stems.len();
            *self.stems.entry(stem(word)).or_insert(fresh)
        });
        self.postings.resize_with(self.stems.len(), Vec::new);
        match self.postings[term].last_mut() {
            Some(posting) if posting.operation == operation => posting.fields |= fields,
            _ => self.postings[term].push(Posting { operation, fields }),
        }
    }

    fn weigh(&mut self, operations: usize) {
        // `me` in a path says whose, and in prose says nothing.
        for (_, term) in self.spellings.iter().filter(|(word, _)| FILLERS.has(word)) {
            self.postings[*term].retain(|posting| posting.fields & field::PATH != 0);
        }
        let rarity = |holders: f32| (1.0 + operations as f32 / holders.max(1.0)).ln();
        for postings in &mut self.postings {
            postings.shrink_to_fit();
            let rarity = rarity(postings.len() as f32) / rarity(1.0);
            self.rarities.push(rarity);
            for posting in postings {
                let traits = &mut self.traits[posting.operation as usize];
                traits.path_mass += rarity * f32::from(posting.fields & field::PATH != 0);
                traits.summary_mass += rarity * f32::from(posting.fields & field::SUMMARY != 0);
            }
        }
    }
}
