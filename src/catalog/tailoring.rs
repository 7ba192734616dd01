//! A policy's rules for arguments and replies, taken together for each operation that has any.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use super::{Entry, binding::Binder, effects::GROUPS};
use crate::manifest::{NameRule, Policy, ReplyRule};

#[derive(Default)]
pub struct Tailoring {
    pub defaults: BTreeMap<String, Value>,
    pub names: BTreeMap<String, NameRule>,
    pub reply: Option<ReplyRule>,
}

/// Adds a policy's rules. Its defaults replace those that were bound before.
pub fn bind(tailorings: &mut HashMap<usize, Tailoring>, policy: &Policy, field: &str, binder: &mut Binder<'_>) {
    for (at, rule) in policy.arguments.iter().enumerate() {
        let field = |name: &str| format!("{field}.arguments[{at}].{name}");
        rule.defaults.keys().for_each(|place| check_place(place, &field("defaults"), binder));
        for list in rule.names.values().map(|names| &names.list) {
            binder.name_exactly(&field("names"), std::slice::from_ref(&list.operation));
        }
        for index in binder.indexes(&field("operations"), &rule.operations) {
            let tailoring = tailorings.entry(index).or_default();
            tailoring.defaults.extend(rule.defaults.clone());
            tailoring.names.extend(rule.names.clone());
        }
    }
    for (at, rule) in policy.replies.iter().enumerate() {
        let field = |name: &str| format!("{field}.replies[{at}].{name}");
        if rule.bounds.values().any(|most| *most == 0) {
            binder.fault(&field("bounds"), "each must be at least 1; `hide` and `mask` leave a field out");
        }
        for index in binder.indexes(&field("operations"), &rule.operations) {
            tailorings.entry(index).or_default().reply.get_or_insert_default().narrow(rule);
        }
    }
}

pub fn check_place(place: &str, field: &str, binder: &mut Binder<'_>) {
    if !place.split_once('.').is_some_and(|(group, name)| GROUPS.contains(&group) && !name.is_empty()) {
        binder.fault(field, format_args!("`{place}` must be a group and a name, such as `query.page`"));
    }
}

impl<'a> Entry<'a> {
    pub fn tailoring(self) -> Option<&'a Tailoring> {
        self.catalog.tailoring.get(&self.index)
    }

    pub fn reply_rule(self) -> Option<&'a ReplyRule> {
        self.tailoring()?.reply.as_ref()
    }
}
