//! The operations that best answer a request's clauses.

use std::collections::HashSet;

use super::{
    index::Index,
    request::Clause,
    senses::{Concept, deduplicate},
    weight,
};

/// Whether the operation at this position may be a hit.
type Admits<'a> = &'a dyn Fn(usize) -> bool;

#[derive(Clone, Copy)]
pub struct Hit {
    pub score: f32,
    pub operation: usize,
}

/// The sum, over concepts, of what each was worth to an operation.
#[derive(Clone, Copy, Default)]
struct Tally {
    total: f32,
    /// A bit for each concept that it has.
    concepts: u32,
    /// What the best sense of the latest of them was worth.
    latest: f32,
}

impl Index {
    /// At least the best `count` answers, in order. The best answers to all clauses score alike.
    pub fn answers(&self, clauses: &[Clause], count: usize, admits: Admits<'_>) -> Vec<Hit> {
        let concepts: Vec<_> = clauses.iter().map(|clause| self.concepts(&clause.words)).collect();
        let answer = |(at, clause)| self.best(clause, &in_context(&concepts, at), count, admits);
        let mut answers: Vec<_> = clauses.iter().enumerate().map(answer).filter(|hits| !hits.is_empty()).collect();
        let top = answers.iter().map(|hits| hits[0].score).fold(f32::MIN, f32::max);
        for hits in &mut answers {
            let lift = top - hits[0].score;
            hits.iter_mut().for_each(|hit| hit.score += lift);
        }
        let mut hits = answers.concat();
        rank(&mut hits);
        let mut seen = HashSet::with_capacity(hits.len());
        hits.retain(|hit| seen.insert(hit.operation));
        hits
    }

    /// The best `count` of the operations that have any of the concepts, in order.
    fn best(&self, clause: &Clause, concepts: &[Concept], count: usize, admits: Admits<'_>) -> Vec<Hit> {
        let fits: Vec<_> = self.kinds.iter().map(|kind| kind.fit(clause)).collect();
        let keep_best = |hits: &mut Vec<Hit>| {
            rank(hits);
            hits.truncate(count);
        };
        let mut hits = Vec::new();
        let mut floor = f32::MIN;
        for (operation, (tally, traits)) in self.tally(concepts).iter().zip(&self.traits).enumerate() {
            if tally.concepts == 0 {
                continue;
            }
            let words = tally.total - weight::PER_WORD * tally.concepts.count_ones() as f32;
            let score = words + traits.standing + fits[usize::from(traits.kind)];
            if score > floor && admits(operation) {
                hits.push(Hit { score, operation });
                if hits.len() / 2 >= count {
                    keep_best(&mut hits);
                    floor = hits.last().map_or(floor, |last| last.score);
                }
            }
        }
        keep_best(&mut hits);
        hits
    }

    fn tally(&self, concepts: &[Concept]) -> Vec<Tally> {
        let mut tallies = vec![Tally::default(); self.traits.len()];
        for (concept, bit) in concepts.iter().zip((0..u32::BITS).map(|at| 1 << at)) {
            for &(term, closeness) in &concept.senses {
                for &(operation, worth) in &self.terms[term].worths {
                    let tally = &mut tallies[operation as usize];
                    let worth = closeness * worth;
                    let before = if tally.concepts & bit == 0 { 0.0 } else { tally.latest };
                    let best = worth.max(before);
                    let total = tally.total + best - before + weight::SECOND_SENSE * worth.min(before);
                    *tally = Tally { total, concepts: tally.concepts | bit, latest: best };
                }
            }
        }
        tallies
    }
}

/// One clause's concepts, and more faintly the other clauses' nouns, which say what the "it" of "rename it" is.
fn in_context(concepts: &[Vec<Concept>], at: usize) -> Vec<Concept> {
    let others = concepts[..at].iter().chain(&concepts[at + 1..]).flatten().filter(|concept| !concept.is_verb);
    let mut all = concepts[at].clone();
    all.extend(others.map(|concept| concept.clone().scaled(weight::OTHER_CLAUSE)));
    deduplicate(&mut all);
    all
}

/// The best first, and equals in the order that they had.
fn rank(hits: &mut [Hit]) {
    hits.sort_by(|a, b| b.score.total_cmp(&a.score));
}
