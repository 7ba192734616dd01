//! Which part of a path names the resource.

use crate::{
    catalog::{
        template::{Outline, Step},
        words::{Vocabulary, singular, words},
    },
    openapi::Operation,
};

/// Things that mostly stand in a path to say whose the next thing is.
const OWNERS: Vocabulary = Vocabulary(
    "namespace account tenant org organization organisation workspace realm company repo project location user me",
);

/// Owners that hold so much that each of their collections is a resource, whatever its tag.
const CONTAINERS: Vocabulary =
    Vocabulary("namespace tenant org organization organisation workspace realm company repo");

/// The position of the step that names the resource: the one that the operation's tag names, or
/// else the first that is not an owner. `None` if the path starts with what only a tag can name.
pub fn anchor(operation: &Operation, outline: &Outline<'_>) -> Option<usize> {
    let steps = &outline.steps;
    if outline.is_procedure {
        return Some(0);
    }
    let owns_next = |at: usize| {
        let is_owner = |step: &Step<'_>| {
            step.words == ["watch"] || (OWNERS.has(&singular(step.head())) && (step.is_item() || step.head() == "me"))
        };
        is_owner(&steps[at]) && steps.get(at + 1).is_some_and(|next| next.is_plural() || next.is_item())
    };
    // An id such as `mail.users.messages.list` names the resource more closely than its tag.
    let id_goes_on = |at: usize| {
        let nested = format!(".{}.{}.", steps[at].words.concat(), steps[at + 1].words.concat());
        operation.id.as_ref().is_some_and(|id| id.to_lowercase().contains(&nested))
    };
    let contains_next = |at: usize| CONTAINERS.has(&steps[at].noun(true)) && steps[at + 1].is_plural();
    match tagged(operation, steps) {
        Some(at) if owns_next(at) && (contains_next(at) || id_goes_on(at)) => Some(at + 1),
        Some(at) => Some(at),
        None => (0..steps.len()).find(|at| !owns_next(*at)),
    }
}

fn tagged(operation: &Operation, steps: &[Step<'_>]) -> Option<usize> {
    let tag: Vec<_> = words(operation.tags.first()?).iter().map(|word| singular(word)).collect();
    let spelled: Vec<String> =
        steps.iter().map(|step| step.words.iter().map(|word| singular(word)).collect()).collect();
    let position = |name: &str| {
        // `repos` for the tag `repository`, and `orgs` for `organization`.
        let abbreviates = |step: &String| step.len() >= 3 && name.len() >= step.len() + 5 && name.starts_with(&**step);
        let abbreviated = || spelled.iter().position(abbreviates).filter(|_| tag.len() == 1);
        spelled.iter().position(|step| step == name).or_else(abbreviated)
    };
    position(&tag.concat()).or_else(|| tag.iter().take(8).filter_map(|word| position(word)).min())
}

pub fn name(operation: &Operation, outline: &Outline<'_>, anchor: Option<usize>) -> String {
    let named = match (anchor, operation.tags.first(), outline.leading.last()) {
        // `/t/{id}` says less than its tag.
        (Some(at), Some(tag), _) if outline.steps[at].noun(false).len() == 1 => words(tag),
        (Some(at), ..) => outline.steps[at].words.clone(),
        (None, Some(tag), _) => words(tag),
        (None, None, Some(variable)) => words(variable),
        (None, None, None) => Vec::new(),
    };
    if named.is_empty() { "root".into() } else { named.join("_") }
}
