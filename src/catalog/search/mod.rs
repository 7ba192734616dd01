//! Finds operations from a request in a person's words.
//!
//! Each clause of the request is scored on its own. The best hits come first, then the reads that
//! supply their ids, and then the other hits.

mod index;
mod intent;
mod kind;
mod names;
mod request;
mod scan;
mod score;
mod senses;
mod spelling;
mod suppliers;
mod survey;
mod terms;
mod thesaurus;
mod weight;

use indexmap::{IndexMap, IndexSet};

pub use self::index::Index;
use self::{request::Clause, scan::Role, score::Hit};
use super::{Catalog, Entry, Lookup, Visible};

const LONGEST_REQUEST: usize = 1000;
/// How many hits may come before the supporting reads, and how many of those there may be.
const LEADING: usize = 5;
const SUPPORTING: usize = 5;

impl Catalog {
    /// The best first, with scores that never rise. A greater `limit` only adds to the end.
    pub fn search(&self, request: &str, limit: usize, visible: Visible<'_>) -> Vec<(f32, Entry<'_>)> {
        let index = self.index.get_or_init(|| Index::new(self));
        let admits = |operation| visible(self.entry(operation));
        let request = &request[..request.floor_char_boundary(LONGEST_REQUEST)];
        let clauses = request::clauses(&scan::words(request, index));
        let hits = index.answers(&clauses, limit.max(LEADING), &admits);
        let top = hits.first().map_or(0.0, |hit| hit.score);

        let mut ranked = IndexMap::new();
        ranked.extend(self.named_by(request).filter(|named| admits(*named)).map(|named| (named, top + 1.0)));
        let close = hits.iter().take(LEADING).take_while(|hit| hit.score >= top - weight::CLOSE).count();
        let (leading, rest) = hits.split_at(close);
        let mut supporting = self.supporting(index, &clauses, leading);
        supporting.retain(|read| admits(*read) && leading.iter().all(|hit| hit.operation != *read));
        let last = leading.last().map_or(top, |hit| hit.score);

        let scored = |hit: &Hit| (hit.operation, hit.score);
        let supporting = supporting.into_iter().take(SUPPORTING).map(|read| (read, last));
        for (operation, score) in leading.iter().map(scored).chain(supporting).chain(rest.iter().map(scored)) {
            ranked.entry(operation).or_insert(score);
        }
        ranked.into_iter().take(limit).map(|(operation, score)| (score, self.entry(operation))).collect()
    }

    /// The operation whose key or operationId the request is.
    fn named_by(&self, request: &str) -> Option<usize> {
        let is_key = request.split_whitespace().count() <= 2;
        match is_key.then(|| self.find(request))? {
            Lookup::Found(named) => Some(named.index),
            _ => None,
        }
    }

    /// The reads that the leading hits depend on, the likeliest first.
    fn supporting(&self, index: &Index, clauses: &[Clause], leading: &[Hit]) -> IndexSet<usize> {
        let words = || clauses.iter().flat_map(|clause| &clause.words);
        let has_name = words().any(|word| index.is_value(word));
        let is_own = clauses.iter().any(|clause| clause.wants_own);
        let mut votes = IndexMap::<usize, usize>::new();
        for operation in leading.iter().map(|hit| self.entry(hit.operation).operation()) {
            let search = has_name.then(|| index.suppliers.search_for(operation)).flatten();
            for read in search.into_iter().chain(index.suppliers.of(operation, is_own)) {
                *votes.entry(read).or_default() += 1;
            }
        }
        votes.sort_by(|_, a, _, b| b.cmp(a));
        let mut reads: IndexSet<_> = votes.into_keys().collect();
        if has_name {
            let nouns = words().filter(|word| !word.is_filler && word.role != Role::Verb);
            reads.extend(nouns.filter_map(|noun| index.suppliers.listing(&noun.stem)));
        }
        if words().any(|word| word.role == Role::Name && !word.is_filler) {
            reads.extend(index.suppliers.last_resorts());
        }
        reads
    }
}
