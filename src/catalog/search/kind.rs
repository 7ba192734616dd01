//! What an operation is apart from its words, and how well that suits a request.

use super::{intent::Deeds, names::Names, request::Clause, weight};
use crate::{
    catalog::words::{Vocabulary, singular},
    openapi::Operation,
};

const USERS: Vocabulary = Vocabulary("user users member members");

/// There are few kinds, so a request is fitted to each only once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Kind {
    pub deeds: Deeds,
    is_many: bool,
    /// Whether its path ends in a variable.
    is_item: bool,
    /// Whether it is about the caller's own things.
    is_own: bool,
    /// Whether it is about the things of a user whom its path names.
    is_of_user: bool,
    is_about_people: bool,
}

impl Kind {
    pub fn new(operation: &Operation, names: &Names<'_>) -> Self {
        let last = names.path.steps.last();
        let says_list = Vocabulary("list search all").any(names.id.iter().chain(names.summary.first()));
        Self {
            deeds: Deeds::of_operation(operation.method.as_str(), names),
            is_many: says_list || last.is_some_and(|step| !step.is_item() && step.is_plural()),
            is_item: last.is_some_and(|step| step.is_item()),
            is_own: is_own(names),
            is_of_user: matches!(&names.path.steps[..], [owner, _] if owner.is_item() && USERS.has(owner.head())),
            is_about_people: last.is_some_and(|step| names_people(step.head())),
        }
    }

    pub fn fit(&self, clause: &Clause) -> f32 {
        // Bare keywords in the plural lean towards reads.
        let lean = weight::PLURAL_KEYWORDS * f32::from(clause.wants_many);
        let deeds = clause.deeds.map_or(lean * f32::from(self.deeds.reads()), |wanted| wanted.suit(self.deeds));
        // One thing is created in a collection, so there the number says nothing.
        let minds_number = self.deeds.reads() || clause.deeds.is_some_and(Deeds::changes_existing);
        let by_id = if clause.wants_one { weight::READ_OF_ONE } else { -weight::READ_BY_ID };
        deeds
            + weight::SAME_NUMBER * f32::from(minds_number && clause.wants_many == self.is_many)
            + by_id * f32::from(self.is_item && self.deeds.reads())
            + weight::OWN * f32::from(clause.wants_own && self.is_own)
            + weight::MAYBE_OWN * f32::from(clause.wants_own && self.is_of_user)
            + weight::PEOPLE * f32::from(clause.wants_people && self.is_about_people)
    }
}

fn is_own(names: &Names<'_>) -> bool {
    let is_caller = |pair: &[String]| matches!(&*pair[0], "current" | "authenticated") && pair[1] == "user";
    Vocabulary("me my self myself whoami").any(names.path.words()) || names.summary.windows(2).any(is_caller)
}

/// By a list, and by the endings of `follower`, `contributor` and `assignee`.
fn names_people(noun: &str) -> bool {
    let noun = singular(noun);
    Vocabulary("me myself person participant admin contact session").has(&noun)
        || ["er", "or", "ee"].iter().any(|ending| noun.ends_with(ending))
}
