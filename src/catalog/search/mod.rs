//! Finds operations from a request in a person's words.
//!
//! Each clause of the request is scored on its own. The best hits come first, then the reads that
//! supply their ids, and then the other hits.

mod index;
mod intent;
mod request;
mod score;
mod senses;
mod suppliers;
mod terms;
mod thesaurus;
mod traits;
mod weight;

use indexmap::IndexMap;

pub use self::index::Index;
use self::{
    request::{Clause, Role},
    score::Hit,
};
use super::{Catalog, Entry, Lookup, Visible};

const LONGEST_REQUEST: usize = 1000;
/// How many hits may come before the supporting reads, and how many of those there may be.
const LEADING: usize = 5;
const SUPPORTING: usize = 4;
const MOST_REFERENCES: usize = 2;
/// The vote of a read that a phrase refers to, where a supplier of the best hit has 1.
const REFERRED: f32 = 0.6;

impl Catalog {
    /// The best first, with scores that never rise. A greater `limit` only adds to the end.
    pub fn search(&self, request: &str, limit: usize, visible: Visible<'_>) -> Vec<(f32, Entry<'_>)> {
        let index = self.index.get_or_init(|| Index::new(self));
        let request = &request[..request.floor_char_boundary(LONGEST_REQUEST)];
        let clauses = request::clauses(request, |word| {
            index.stems.get(&terms::stem(word)).is_some_and(|term| index.is_in_path[*term])
        });
        let mut hits = self.best(index.score_all(&clauses), limit.max(LEADING), visible);
        let top = hits.first().map_or(0.0, |hit| hit.score);
        if request.split_whitespace().count() <= 2
            && let Lookup::Found(named) = self.find(request)
            && visible(named)
        {
            hits.retain(|hit| hit.operation != named.index);
            hits.insert(0, Hit { score: top + 1.0, operation: named.index });
        }
        let close = hits.iter().take(LEADING).take_while(|hit| hit.score >= top - weight::CLOSE).count();
        let (leading, rest) = hits.split_at(close);

        let mut ranked: IndexMap<_, _> = leading.iter().map(|hit| (hit.operation, hit.score)).collect();
        if let Some(last) = leading.last().filter(|_| limit > leading.len()) {
            let mut reads = self.supporting(index, &clauses, leading, visible);
            reads.retain(|read| !ranked.contains_key(read) && visible(self.entry(*read)));
            ranked.extend(reads.into_iter().take(SUPPORTING).map(|read| (read, last.score)));
        }
        for hit in rest {
            ranked.entry(hit.operation).or_insert(hit.score);
        }
        ranked.into_iter().take(limit).map(|(operation, score)| (score, self.entry(operation))).collect()
    }

    /// The best `count` of the visible hits, in order. Only about that many are asked whether they are visible.
    fn best(&self, mut hits: Vec<Hit>, count: usize, visible: Visible<'_>) -> Vec<Hit> {
        let order = |a: &Hit, b: &Hit| b.score.total_cmp(&a.score).then(a.operation.cmp(&b.operation));
        let (mut best, mut rest, mut batch) = (Vec::new(), &mut hits[..], count);
        while best.len() < count && !rest.is_empty() {
            let size = batch.min(rest.len());
            rest.select_nth_unstable_by(size - 1, order);
            let (next, later) = rest.split_at_mut(size);
            next.sort_unstable_by(order);
            best.extend(next.iter().filter(|hit| visible(self.entry(hit.operation))).take(count - best.len()));
            (rest, batch) = (later, batch.saturating_mul(4));
        }
        best
    }

    /// The reads that the leading hits depend on, the likeliest first.
    fn supporting(&self, index: &Index, clauses: &[Clause], leading: &[Hit], visible: Visible<'_>) -> Vec<usize> {
        let has_name = clauses.iter().flat_map(|clause| &clause.words).any(|word| index.is_value(word));
        let mut votes = IndexMap::<usize, f32>::new();
        for (hit, place) in leading.iter().zip(1u8..) {
            let operation = self.entry(hit.operation).operation();
            let search = index.suppliers.search_for(operation).filter(|_| has_name);
            for read in search.into_iter().chain(index.suppliers.of(operation)) {
                *votes.entry(read).or_default() += 1.0 / f32::from(place);
            }
        }
        for reference in clauses.iter().flat_map(Clause::references).take(MOST_REFERENCES) {
            let mut hits = index.score_all(&[reference]);
            hits.retain(|hit| index.traits[hit.operation].deeds.reads());
            for hit in self.best(hits, 1, visible) {
                *votes.entry(hit.operation).or_default() += REFERRED;
            }
        }
        votes.sort_by(|_, a, _, b| b.total_cmp(a));
        votes.into_keys().collect()
    }
}

impl Index {
    /// Each operation's score for the clause that it answers best. The best answers to all clauses score alike.
    fn score_all(&self, clauses: &[Clause]) -> Vec<Hit> {
        let concepts: Vec<_> = clauses.iter().map(|clause| self.concepts(&clause.words)).collect();
        let score = |(at, clause): (usize, &Clause)| {
            let mut own = concepts[at].clone();
            // The other clauses say what the "it" of "rename it" is.
            for (_, other) in concepts.iter().enumerate().filter(|(other, _)| *other != at) {
                let nouns = other.iter().filter(|concept| concept.role != Role::Verb);
                own.extend(nouns.map(|concept| concept.clone().scaled(weight::OTHER_CLAUSE)));
            }
            senses::deduplicate(&mut own);
            self.score(clause, &own)
        };
        let mut answers: Vec<_> = clauses.iter().enumerate().map(score).collect();
        if answers.len() == 1 {
            return answers.swap_remove(0);
        }
        let top = |hits: &[Hit]| hits.iter().map(|hit| hit.score).fold(f32::MIN, f32::max);
        let overall = answers.iter().map(|hits| top(hits)).fold(f32::MIN, f32::max);
        let mut scores = vec![None::<f32>; self.traits.len()];
        for hits in &answers {
            let lift = overall - top(hits);
            for hit in hits {
                scores[hit.operation] = Some(scores[hit.operation].unwrap_or(f32::MIN).max(hit.score + lift));
            }
        }
        scores.into_iter().enumerate().filter_map(|(operation, score)| Some(Hit { score: score?, operation })).collect()
    }
}
