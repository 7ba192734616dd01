//! What is known of an operation whatever the request.

use super::{intent::Deeds, weight};
use crate::{
    catalog::{
        template::Outline,
        words::{Vocabulary, singular},
    },
    openapi::Operation,
};

#[derive(Clone, Copy, Default)]
pub struct Traits {
    pub deeds: Deeds,
    pub is_many: bool,

    /// Whether it is about the caller's own things.
    pub is_own: bool,
    pub is_about_people: bool,
    /// What it scores before any request: more if it is short, current and has many parts.
    pub standing: f32,
}

impl Traits {
    pub fn new(operation: &Operation, path: &Outline<'_>, id: &[String], summary: &[String]) -> Self {
        let method = operation.method.as_str();
        let last = path.steps.last();
        let says_list = Vocabulary("list search all").any(id.iter().chain(summary.first()));
        let is_marginal = operation.deprecated || matches!(method, "HEAD" | "OPTIONS");
        Self {
            deeds: Deeds::of_operation(method, path, id, summary),
            is_many: says_list || last.is_some_and(|step| !step.is_item() && step.is_plural()),
            is_own: is_own(path, summary),
            is_about_people: last.is_some_and(|step| names_people(step.head())),
            standing: -(weight::PER_VARIABLE * operation.path.matches('{').count() as f32
                + weight::PER_STEP * path.steps.len() as f32
                + weight::DEPRECATED * f32::from(is_marginal)),
        }
    }
}

fn is_own(path: &Outline<'_>, summary: &[String]) -> bool {
    let is_caller = |pair: &[String]| matches!(&*pair[0], "current" | "authenticated") && pair[1] == "user";
    Vocabulary("me my self myself whoami").any(path.words()) || summary.windows(2).any(is_caller)
}

/// By a list, and by the endings of `follower`, `contributor` and `assignee`.
fn names_people(noun: &str) -> bool {
    let noun = singular(noun);
    Vocabulary("me myself person participant admin contact session").has(&noun)
        || ["er", "or", "ee"].iter().any(|ending| noun.ends_with(ending))
}
