//! How well each operation answers one clause.

use super::{
    index::{Index, Posting, Traits, field},
    intent::Deeds,
    request::Clause,
    senses::Concept,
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
        let mut totals = vec![0.0; self.traits.len()];
        // For each operation, the last concept that it had and what that has added so far.
        let mut latest = vec![(u16::MAX, 0.0); self.traits.len()];
        for (concept, number) in concepts.iter().zip(0..) {
            for &(term, closeness) in &concept.senses {
                for posting in &self.postings[term] {
                    let at = posting.operation as usize;
                    let worth = closeness * evidence(posting, self.rarities[term], &self.traits[at], concept.is_object);
                    let before = if latest[at].0 == number { latest[at].1 } else { 0.0 };
                    if worth > before {
                        totals[at] += worth - before;
                        latest[at] = (number, worth);
                    }
                }
            }
        }
        let matched = totals.into_iter().enumerate().filter(|(_, total)| *total > 0.0);
        matched
            .map(|(operation, total)| Hit { score: total + fit(clause, &self.traits[operation]), operation })
            .collect()
    }
}

fn evidence(posting: &Posting, rarity: f32, traits: &Traits, is_object: bool) -> f32 {
    let within = |fields: u8, weight: f32| if posting.fields & fields == 0 { 0.0 } else { weight };
    let per_rarity = weight::ANYWHERE
        + within(field::PATH | field::SUMMARY | field::ID, weight::IN_NAME)
        + within(field::PATH, weight::IN_PATH + weight::UNASKED_PATH + weight::PATH_SHARE / traits.path_mass)
        + within(field::SUMMARY, weight::IN_SUMMARY + weight::SUMMARY_SHARE / traits.summary_mass)
        + within(field::TAG, weight::IN_TAG)
        + within(field::PROSE, weight::IN_PROSE)
        + within(field::ARGUMENT, weight::IN_ARGUMENT);
    rarity * per_rarity + within(field::SUBJECT, weight::SUBJECT + weight::OBJECT_IS_SUBJECT * f32::from(is_object))
}

/// What speaks for an operation apart from its words.
fn fit(clause: &Clause, traits: &Traits) -> f32 {
    // Bare keywords lean towards reads.
    let deeds = clause.deeds.map_or(Deeds::READ.suit(traits.deeds) / 3.0, |deeds| deeds.suit(traits.deeds));
    deeds
        + weight::SAME_NUMBER * f32::from(traits.deeds.reads() && clause.wants_many == traits.is_many)
        + weight::PROMINENCE * traits.prominence
        - weight::UNASKED_PATH * traits.path_mass
        - weight::PER_VARIABLE * traits.variables
        - weight::PER_STEP * traits.steps
        - weight::DEPRECATED * f32::from(traits.is_marginal)
}
