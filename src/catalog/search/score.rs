//! How well each operation answers one clause.

use super::{
    index::{Index, field},
    intent::Deeds,
    request::{Clause, Role},
    senses::Concept,
    traits::Traits,
    weight,
};

#[derive(Clone, Copy)]
pub struct Hit {
    pub score: f32,
    pub operation: usize,
}

impl Index {
    /// The operations that have any of the concepts, in the description's order.
    pub fn score(&self, clause: &Clause, concepts: &[Concept]) -> Vec<Hit> {
        let mut tallies = vec![Tally::default(); self.traits.len()];
        for (concept, number) in concepts.iter().zip(1..) {
            let (in_path, as_subject) = match concept.role {
                Role::Object => (weight::OBJECT_IN_PATH, weight::OBJECT_IS_SUBJECT),
                Role::Verb => (0.0, weight::VERB_IS_SUBJECT),
                Role::Circumstance | Role::Name => (0.0, 0.0),
            };
            for &(term, closeness) in &concept.senses {
                for posting in &self.postings[term] {
                    let placed = posting.within(field::PATH, in_path) + posting.within(field::SUBJECT, as_subject);
                    tallies[posting.operation as usize].offer(number, closeness * (posting.worth + placed));
                }
            }
        }
        let mut hits = Vec::with_capacity(tallies.len());
        for (operation, (tally, traits)) in tallies.iter().zip(&self.traits).enumerate() {
            if tally.total > 0.0 {
                hits.push(Hit { score: tally.total + traits.standing + fit(clause, traits), operation });
            }
        }
        hits
    }
}

/// The sum, over concepts, of the best that each was worth to an operation.
#[derive(Clone, Copy, Default)]
struct Tally {
    total: f32,
    concept: u32,
    best: f32,
}

impl Tally {
    fn offer(&mut self, concept: u32, worth: f32) {
        let before = self.best * f32::from(self.concept == concept);
        (self.concept, self.best) = (concept, worth.max(before));
        self.total += self.best - before;
    }
}

/// How well an operation suits a clause apart from its words.
fn fit(clause: &Clause, traits: &Traits) -> f32 {
    // One thing is created in a collection, so there the number says nothing.
    let minds_number = traits.deeds.reads() || clause.deeds.is_some_and(Deeds::changes_existing);
    // Bare keywords lean towards reads.
    let deeds = clause.deeds.map_or_else(|| Deeds::READ.suit(traits.deeds) / 3.0, |deeds| deeds.suit(traits.deeds));
    deeds
        + weight::SAME_NUMBER * f32::from(minds_number && clause.wants_many == traits.is_many)
        + weight::OWN * f32::from(clause.wants_own && traits.is_own)
        + weight::PEOPLE * f32::from(clause.wants_people && traits.is_about_people)
}
