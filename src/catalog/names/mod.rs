//! The names of resources, actions and direct tools.
//!
//! Manifests and agents rely on them, so each is derived from its own operation alone, in a way that
//! keeps different operations apart. Other operations matter only where two names still clash.

mod action;
mod resource;
mod verbs;

use std::collections::{HashMap, HashSet};

use super::{
    Catalog, Entry,
    template::{Outline, shape},
    words::words,
};
use crate::{manifest::BUILT_IN_TOOLS, openapi::Operation};

pub struct Name {
    pub resource: String,
    pub action: String,
    /// What else the action answers to where no other does, the closest first.
    pub short_forms: Vec<String>,
}

/// A name for each operation, no two alike.
pub fn assign(operations: &[Operation]) -> Vec<Name> {
    let mut names: Vec<_> = operations.iter().map(derive).collect();
    let mut order: Vec<_> = operations.iter().collect();
    order.sort_by_cached_key(|operation| precedence(operation));
    let mut holders = HashMap::with_capacity(names.len());
    // Gives the name to the operation if it is free, and says who holds it.
    let mut claim = |name: &Name, index| *holders.entry((name.resource.clone(), name.action.clone())).or_insert(index);
    let clashes = order.iter().map(|operation| (*operation, claim(&names[operation.index], operation.index)));
    let clashes: Vec<_> = clashes.filter(|(operation, holder)| operation.index != *holder).collect();
    for (operation, holder) in clashes {
        let name = &mut names[operation.index];
        let plain = name.action.clone();
        let counted = (2..).map(|count| format!("{}_{count}", digest(operation)));
        for mark in distinctions(operation, &operations[holder]).into_iter().chain(counted) {
            name.action = format!("{plain}_{mark}");
            if claim(name, operation.index) == operation.index {
                break;
            }
        }
    }
    names
}

fn derive(operation: &Operation) -> Name {
    let mut outline = Outline::of(&operation.path);
    // `/containers/json` is the list of containers.
    if outline.steps.len() > 1 {
        outline.steps.pop_if(|step| step.words == ["json"] && !step.is_item());
    }
    let anchor = resource::anchor(operation, &outline);
    let mut short_forms = action::forms(operation, &outline, anchor);
    // A dispatcher answers `help` itself.
    let action = Some(short_forms.remove(0)).filter(|action| action != "help").unwrap_or_else(|| "get_help".into());
    Name { resource: resource::name(operation, &outline, anchor), action, short_forms }
}

/// Of operations whose names clash, the first in this order keeps the name: the one that is likely
/// to have been there first.
fn precedence(operation: &Operation) -> (bool, usize, &str) {
    let shape = shape(&operation.path);
    (!shape.ends_with('}'), shape.len(), &operation.key)
}

/// What may tell an operation from one of the same name, the most telling first.
fn distinctions(operation: &Operation, holder: &Operation) -> Vec<String> {
    let outline = Outline::of(&operation.path);
    let variables = outline.steps.last().map_or(&outline.leading, |step| &step.variables);
    let version = outline.version.filter(|version| version.starts_with('v') && *version != "v1");
    let marks = [
        version.map(|version| words(version).join("_")),
        variables.last().map(|variable| format!("by_{}", words(variable).join("_"))),
        (operation.method != holder.method).then(|| format!("by_{}", words(operation.method.as_str()).join("_"))),
        Some(digest(operation)),
    ];
    marks.into_iter().flatten().collect()
}

fn digest(operation: &Operation) -> String {
    hex::encode(&ring::digest::digest(&ring::digest::SHA256, operation.key.as_bytes()).as_ref()[..3])
}

/// Names the selected operations as tools: by operationId, or else by resource and action.
pub fn tools(catalog: &Catalog, prefix: &str, selected: impl Fn(usize) -> bool) -> Vec<(String, usize)> {
    const LONGEST: usize = 40;
    let plain = |entry: Entry<'_>| {
        let id = entry.operation().id.as_ref().filter(|id| id.contains(|c: char| c.is_ascii_alphabetic()));
        let name = id.cloned().unwrap_or_else(|| format!("{}_{}", entry.resource(), entry.action()));
        format!("{prefix}{name}").replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
    };
    // Operations that are not selected take their names too, so that selecting one renames no other.
    let mut order: Vec<_> = catalog.all().collect();
    order.sort_by_cached_key(|entry| precedence(entry.operation()));
    let mut taken: HashSet<_> = BUILT_IN_TOOLS.map(String::from).into();
    let mut tools = Vec::new();
    for entry in order {
        let mut name = plain(entry);
        let mut attempt = 0;
        while name.len() > LONGEST || !taken.insert(name.clone()) {
            attempt += 1;
            let count = if attempt > 1 { attempt.to_string() } else { String::new() };
            let mark = format!("_{}{count}", digest(entry.operation()));
            name = plain(entry);
            name.truncate(LONGEST - mark.len());
            name += &mark;
        }
        if selected(entry.index) {
            tools.push((name, entry.index));
        }
    }
    tools.sort_unstable_by_key(|(_, index)| *index);
    tools
}
