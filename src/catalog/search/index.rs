//! What each word is worth to each operation that has it.

use std::collections::BTreeMap;

use foldhash::HashMap;
use indexmap::IndexSet;

use super::{
    kind::Kind,
    names::Names,
    suppliers::Suppliers,
    survey::{Mention, Survey, TermId, place},
    weight,
};
use crate::{catalog::Catalog, openapi::Operation};

/// A word that more operations than this have only in their schemas does not tell them apart.
const CROWD: usize = 1000;
const USUAL_TERMS: f32 = 50.0;

#[derive(Default)]
pub struct Index {
    pub stems: HashMap<String, TermId>,
    /// Each word as it is written, in order, to find those that are spelt nearly alike.
    pub spellings: BTreeMap<String, TermId>,
    /// The words that a compound or initials are written for.
    pub expansions: HashMap<String, Vec<String>>,
    pub terms: Vec<Term>,
    /// By [`Operation::index`].
    pub traits: Vec<Traits>,
    pub kinds: IndexSet<Kind>,
    pub suppliers: Suppliers,
}

pub struct Term {
    /// Each operation that has it, with what it adds to that operation's score.
    pub worths: Box<[(u32, f32)]>,
    /// From nearly 0 for a term that all operations have, to 1 for a term that one has.
    pub rarity: f32,
    /// Every place that some operation has it in.
    places: u8,
}

impl Term {
    pub fn is_in(&self, places: u8) -> bool {
        self.places & places != 0
    }
}

/// What is known of an operation whatever the request.
#[derive(Clone, Copy, Default)]
pub struct Traits {
    /// What it scores before any request: more if it is short and current.
    pub standing: f32,
    /// Its position in [`Index::kinds`].
    pub kind: u16,
}

/// How much an operation says.
#[derive(Clone, Copy, Default)]
struct Mass {
    /// The sums of the rarities of the words in these places.
    path: f32,
    last_step: f32,
    summary: f32,
    /// How many terms it has in its last step, and in all.
    last_terms: f32,
    terms: f32,
}

impl Index {
    pub fn new(catalog: &Catalog) -> Self {
        let operations: Vec<_> = catalog.entries().map(|entry| entry.operation()).collect();
        let mut index = Self { traits: vec![Traits::default(); catalog.reach.len()], ..Self::default() };
        let (mut survey, tag_prose) = (Survey::default(), catalog.description.tag_prose());
        for operation in &operations {
            let names = Names::of(operation);
            let kind = Kind::new(operation, &names);
            survey.add(&catalog.description, &tag_prose, operation, &names);
            index.suppliers.add(operation, &names.path, kind.deeds);
            index.traits[operation.index] =
                Traits { standing: standing(operation), kind: index.kinds.insert_full(kind).0 as u16 };
        }
        survey.drop_fillers();
        index.expansions = survey.expansions();
        index.stems = survey.stems;
        index.spellings = survey.spellings.into_iter().collect();
        index.weigh(survey.mentions, operations.len());
        index
    }

    fn weigh(&mut self, mentions: Vec<Vec<Mention>>, operations: usize) {
        let information = |holders: f32| (1.0 + operations as f32 / holders.max(1.0)).ln();
        let rarity = |holders: f32| information(holders) / information(1.0);
        // A word that many merely take as an argument is still rare as a name.
        let holders = |all: &[Mention]| {
            all.iter().map(|one| one.within(place::TEXT, 1.0).max(one.within(place::ARGUMENT, 0.1)).max(0.05)).sum()
        };
        let rarities: Vec<_> = mentions.iter().map(|all| rarity(holders(all))).collect();

        let mut masses = vec![Mass::default(); self.traits.len()];
        for (all, rarity) in mentions.iter().zip(&rarities) {
            for mention in all {
                let mass = &mut masses[mention.operation as usize];
                mass.path += mention.within(place::PATH, *rarity);
                mass.last_step += mention.within(place::LAST_STEP, *rarity);
                mass.terms += 1.0;
                mass.last_terms += mention.within(place::LAST_STEP, 1.0);
                mass.summary += mention.within(place::SUMMARY, *rarity);
            }
        }
        let term = |(all, in_text): (Vec<Mention>, f32)| {
            let anywhere = rarity(all.iter().map(|one| one.within(!place::DETAIL, 1.0).max(0.5)).sum());
            let telling = all.iter().filter(|one| all.len() <= CROWD || one.places & place::TEXT != 0);
            let worth = |one: &Mention| (one.operation, worth(*one, in_text, anywhere, masses[one.operation as usize]));
            let places = all.iter().fold(0, |places, one| places | one.places);
            Term { worths: telling.map(worth).collect(), rarity: in_text, places }
        };
        self.terms = mentions.into_iter().zip(rarities).map(term).collect();
        // Each word of a path costs the operation something, which a request that has the word gives back.
        // One word of the last step is free, or a rare name would hide an operation from every other wording.
        for (traits, mass) in self.traits.iter_mut().zip(masses) {
            traits.standing -= weight::UNASKED_PATH * (mass.path - mass.last_step / mass.last_terms.max(1.0));
        }
    }
}

fn standing(operation: &Operation) -> f32 {
    let is_marginal = operation.deprecated || matches!(operation.method.as_str(), "HEAD" | "OPTIONS");
    -weight::PER_VARIABLE * operation.path.matches('{').count() as f32 - weight::DEPRECATED * f32::from(is_marginal)
}

/// The two rarities are the term's in the text of operations, and with their schemas counted too.
fn worth(mention: Mention, in_text: f32, anywhere: f32, mass: Mass) -> f32 {
    let within = |places, weight| mention.within(places, weight);
    let text = within(place::NAME, weight::IN_NAME).max(within(place::TAG | place::PROSE, weight::IN_PROSE));
    // An operation with hundreds of fields has nearly every word somewhere.
    let brevity = (USUAL_TERMS / mass.terms).sqrt().sqrt();
    let schema = brevity * within(place::ARGUMENT, weight::IN_ARGUMENT).max(within(place::DETAIL, weight::IN_DETAIL));
    let besides = within(place::PATH, weight::ALSO_PATH + weight::UNASKED_PATH + weight::PATH_SHARE / mass.path)
        + within(place::SUMMARY, weight::SUMMARY_SHARE / mass.summary)
        + within(place::TAG, weight::ALSO_TAG)
        + within(place::PROSE, weight::ALSO_PROSE)
        + within(place::ARGUMENT, weight::ALSO_ARGUMENT);
    f32::max(text * (weight::MATCH + in_text), schema * (weight::MATCH + anywhere)) + besides * in_text
}
