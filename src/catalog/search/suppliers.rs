//! The reads that give the ids which another operation needs.

use std::collections::HashMap;

use super::{
    intent::Deeds,
    terms::stem,
    thesaurus::{Bond, meanings},
};
use crate::{
    catalog::{
        template::{Outline, shape},
        words::Vocabulary,
    },
    openapi::Operation,
};

const SEARCHING: Vocabulary = Vocabulary("search find lookup query");
const EVERYTHING: Vocabulary = Vocabulary("all multi global hints");
const ONESELF: Vocabulary = Vocabulary("me self myself whoami");
/// The stems of what a name is often the name of, though the request does not say so.
const PEOPLE: [&str; 3] = ["person", "user", "customer"];

#[derive(Default)]
pub struct Suppliers {
    by_shape: HashMap<String, usize>,
    lists: ByNoun,
    /// A search of everything is under the empty noun.
    searches: ByNoun,
    /// The lists that belong to something else: an artist's albums.
    nested: ByNoun,
    /// Who the caller is, under `user`.
    oneself: ByNoun,
}

/// For each noun's stem, the length and the position of the shortest read.
#[derive(Default)]
struct ByNoun(HashMap<String, (usize, usize)>);

impl ByNoun {
    fn offer(&mut self, noun: &str, read: (usize, usize)) {
        self.0.entry(stem(noun)).and_modify(|known| *known = read.min(*known)).or_insert(read);
    }

    fn get(&self, stem: &str) -> Option<usize> {
        self.0.get(stem).map(|(_, read)| *read)
    }
}

impl Suppliers {
    pub fn add(&mut self, operation: &Operation, path: &Outline<'_>, deeds: Deeds) {
        if !deeds.reads() || operation.deprecated || !matches!(operation.method.as_str(), "GET" | "POST" | "QUERY") {
            return;
        }
        self.by_shape.entry(shape(&operation.path)).or_insert(operation.index);
        let heads: Vec<_> = path.steps.iter().map(|step| step.head()).collect();
        let (reads, noun) = match heads[..] {
            [owner, noun] if owner != noun && path.steps[0].is_item() && !path.steps[1].is_item() => {
                (&mut self.nested, noun)
            }
            _ if path.steps.iter().any(|step| step.is_item()) => return,
            [verb] if SEARCHING.has(verb) => (&mut self.searches, ""),
            [verb, noun] if SEARCHING.has(verb) && EVERYTHING.has(noun) => (&mut self.searches, ""),
            [.., verb, noun] | [.., noun, verb] if SEARCHING.has(verb) => (&mut self.searches, noun),
            [.., last] if ONESELF.has(last) => (&mut self.oneself, "user"),
            [.., noun, "list" | "json"] | [.., noun] => (&mut self.lists, noun),
            [] => return,
        };
        reads.offer(noun, (path.words().count(), operation.index));
    }

    /// The search that turns a name into an id for this operation.
    pub fn search_for(&self, operation: &Operation) -> Option<usize> {
        let search = |noun: &str| self.searches.get(noun);
        let of_noun = |noun: String| search(&noun).or_else(|| meanings(&noun, Bond::Synonym).find_map(search));
        Outline::of(&operation.path).steps.iter().map(|step| stem(step.head())).find_map(of_noun).or_else(|| search(""))
    }

    /// Where else a name may be found: the search of everything, and the people.
    pub fn last_resorts(&self) -> impl Iterator<Item = usize> {
        self.searches.get("").into_iter().chain(PEOPLE.into_iter().find_map(|noun| self.listing(noun)))
    }

    /// The read that lists the things of this stem.
    pub fn listing(&self, stem: &str) -> Option<usize> {
        [&self.searches, &self.lists, &self.nested].iter().find_map(|reads| reads.get(stem))
    }

    /// The reads for each variable of the path, the last first. A DELETE that ends in none takes its ids from its
    /// own list. `is_own` says whether the request is about the caller.
    pub fn of(&self, operation: &Operation, is_own: bool) -> Vec<usize> {
        let shape = shape(&operation.path);
        let mut reads = Vec::new();
        for (end, _) in shape.rmatch_indices("/{}") {
            let collection = &shape[..end];
            let noun = stem(collection.rsplit(['/', '-', '_']).next().unwrap_or_default());
            let (list, oneself) = (self.by_shape.get(collection).copied(), self.oneself.get(&noun));
            let elsewhere = self.lists.get(&noun).or_else(|| self.searches.get(&noun));
            reads.extend(match list {
                Some(_) => [list, oneself.filter(|_| is_own), None],
                None => [elsewhere, oneself, self.nested.get(&noun)],
            });
        }
        if !shape.ends_with('}') && operation.method == "DELETE" {
            reads.push(self.by_shape.get(&shape).copied());
        }
        reads.into_iter().flatten().collect()
    }
}
