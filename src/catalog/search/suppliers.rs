//! The reads that give the ids which another operation needs.

use std::collections::HashMap;

use super::intent::Deeds;
use crate::{
    catalog::{
        template::{Outline, shape},
        words::{Vocabulary, singular},
    },
    openapi::Operation,
};

const SEARCHING: Vocabulary = Vocabulary("search find lookup query");
const ONESELF: Vocabulary = Vocabulary("me self myself whoami");

#[derive(Default)]
pub struct Suppliers {
    by_shape: HashMap<String, usize>,
    /// The shortest reads without variables that list each noun, and that search for it. A search of
    /// everything is under the empty noun.
    lists: HashMap<String, (usize, usize)>,
    searches: HashMap<String, (usize, usize)>,
    /// Likewise, the read with variables that lists each noun: an artist's albums.
    nested: HashMap<String, (usize, usize)>,
}

impl Suppliers {
    pub fn add(&mut self, operation: &Operation, outline: &Outline<'_>, deeds: Deeds) {
        if !deeds.reads() || operation.deprecated || !matches!(operation.method.as_str(), "GET" | "POST" | "QUERY") {
            return;
        }
        self.by_shape.entry(shape(&operation.path)).or_insert(operation.index);
        let heads: Vec<_> = outline.steps.iter().map(|step| step.head()).collect();
        let (reads, noun) = match heads[..] {
            [_, noun] if outline.steps[0].is_item() && !outline.steps[1].is_item() => (&mut self.nested, noun),
            _ if operation.path.contains('{') => return,
            [verb] if SEARCHING.has(verb) => (&mut self.searches, ""),
            [.., verb, noun] | [.., noun, verb] if SEARCHING.has(verb) => (&mut self.searches, noun),
            [.., last] if ONESELF.has(last) => (&mut self.lists, "user"),
            [.., noun, "list"] | [.., noun] => (&mut self.lists, noun),
            [] => return,
        };
        let candidate = (heads.len(), operation.index);
        reads.entry(singular(noun)).and_modify(|known| *known = candidate.min(*known)).or_insert(candidate);
    }

    /// The search that turns a name into an id for this operation.
    pub fn search_for(&self, operation: &Operation) -> Option<usize> {
        let outline = Outline::of(&operation.path);
        let nouns = outline.steps.iter().map(|step| singular(step.head())).chain([String::new()]);
        nouns.filter_map(|noun| self.searches.get(&noun)).map(|(_, search)| *search).next()
    }

    /// A read for each variable of the path, the last first. What has none takes its ids from its own list.
    pub fn of(&self, operation: &Operation) -> Vec<usize> {
        let shape = shape(&operation.path);
        let supplier = |(end, _): (usize, &str)| {
            let collection = &shape[..end];
            let noun = singular(collection.rsplit(['/', '-', '_']).next()?);
            let elsewhere = || self.lists.get(&noun).or_else(|| self.searches.get(&noun)).map(|(_, read)| *read);
            Some(match self.by_shape.get(collection) {
                Some(list) => [Some(*list), None],
                None => [elsewhere(), self.nested.get(&noun).map(|(_, read)| *read)],
            })
        };
        let mut reads: Vec<_> = shape.rmatch_indices("/{}").filter_map(supplier).flatten().flatten().collect();
        if !shape.ends_with('}') && operation.method == "DELETE" {
            reads.extend(self.by_shape.get(&shape));
        }
        reads
    }
}
