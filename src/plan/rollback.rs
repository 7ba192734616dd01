//! From the settled accounts of earlier runs to what their rollback must do.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    Account, Action, Restore, Scope, Seen, Stale, Undo, Unplanned, Watch,
    guard::{Print, differences},
    values::{at, identity, is_hidden, members, same},
};

/// One change of one run.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct Origin {
    pub run: String,
    pub change: usize,
}

/// A change that the upstream carried out, or may have.
#[derive(Clone, Debug)]
pub struct Done {
    pub of: Origin,
    pub target: String,
    pub operation: String,
    /// The values of its path, by which it may depend on an object that an earlier change created.
    pub path: Vec<Value>,
    pub account: Account,
}

impl Done {
    pub fn left(&self, why: impl Into<String>) -> Unplanned {
        Unplanned { of: self.of.clone(), operation: self.operation.clone(), why: why.into() }
    }
}

/// The undo of one change.
#[derive(Clone, Debug)]
pub struct Reversal {
    pub done: Done,
    pub undo: Undo,
    /// Where the object is until this rollback starts: later changes may have renamed it.
    pub current: Option<Watch>,
    /// For a created object, how these runs left it.
    left_as: Option<Print>,
    /// Whether a later change of these runs refers to the created object.
    is_mentioned: bool,
}

/// The undos of these changes, last first, and what cannot be undone.
pub fn reversals(done: Vec<Done>) -> (Vec<Reversal>, Vec<Unplanned>) {
    let (mut reversals, mut unplanned) = (Vec::<Reversal>::new(), Vec::new());
    let mut of_object = HashMap::<String, Vec<usize>>::new();
    let mut known_as = HashMap::<String, Vec<usize>>::new();
    for done in done {
        let account = &done.account;
        let values = account.fields.iter().filter_map(|field| field.after.as_ref()).chain(&done.path);
        let mut mentions = HashSet::new();
        values.for_each(|value| scalars(value, &mut mentions));
        mentions.retain(|_| account.undo.is_some());
        for created in mentions.iter().filter_map(|value| known_as.remove(value)).flatten() {
            reversals[created].is_mentioned = true;
        }
        let was = account.formerly.as_ref().or(account.watch.as_ref()).map(|watch| watch.object(&done.target));
        let mut earlier = was.and_then(|was| of_object.remove(&was)).unwrap_or_default();
        if account.action == Action::Create {
            earlier.clear();
        }
        for reversal in &earlier {
            let reversal = &mut reversals[*reversal];
            reversal.current.clone_from(&account.watch);
            if let Some(print) = &mut reversal.left_as {
                print.extend(account.moved.clone());
                print.retain(|_, value| !value.is_null());
            }
        }
        let gaps: Vec<_> = account.gaps().iter().map(|(field, gap)| format!("{field}: {gap}")).collect();
        match &account.undo {
            None => unplanned.push(done.left(account.why_not.clone().unwrap_or_default())),
            Some(Undo::Remove { print: None, .. }) => unplanned.push(done.left("what it created is not known")),
            Some(undo) => {
                unplanned.extend((!gaps.is_empty()).then(|| done.left(gaps.join("; "))));
                let left_as = if let Undo::Remove { print, .. } = undo { print.clone() } else { None };
                let names = ["id", "number", "name", "title", "slug"].map(|key| left_as.as_ref()?.get(key));
                let address =
                    account.watch.iter().filter_map(|watch| watch.read.arguments.path.get(watch.last_variable()?));
                for name in names.into_iter().flatten().chain(address.filter(|_| left_as.is_some())) {
                    known_as.entry(identity(name)).or_default().push(reversals.len());
                }
                if !matches!(undo, Undo::Restore(restore) if restore.fields.is_empty()) {
                    earlier.push(reversals.len());
                    let (undo, current) = (undo.clone(), account.watch.clone());
                    reversals.push(Reversal { done: done.clone(), undo, current, left_as, is_mentioned: false });
                }
            }
        }
        of_object.extend(account.watch.as_ref().map(|watch| (watch.object(&done.target), earlier)));
    }
    reversals.reverse();
    (reversals, unplanned)
}

fn scalars(value: &Value, found: &mut HashSet<String>) {
    for item in members(value) {
        match item {
            Value::Object(members) => members.values().for_each(|member| scalars(member, found)),
            Value::Array(_) => scalars(item, found),
            scalar => drop(found.insert(identity(scalar))),
        }
    }
}

impl Reversal {
    /// How a created object differs from what these runs left. Counts that the rollback's earlier
    /// steps may yet bring back are given apart, with the values that they must reach.
    pub fn check_created(&self, watch: &Watch, object: &Value) -> (Vec<Stale>, Print) {
        let (Some(left_as), Undo::Remove { print: Some(created), .. }) = (&self.left_as, &self.undo) else {
            return Default::default();
        };
        let now = Scope::Whole.print(watch, object);
        let mut stale = differences(left_as, &now);
        // A value that is as it was created is nobody's work to lose.
        stale.retain(|stale| !same(created.get(&stale.field), now.get(&stale.field)));
        stale.retain(|stale| !(self.is_mentioned && stale.is_about_dependants()));
        let is_pending = |stale: &Stale| {
            let is_own_edit = !same(created.get(&stale.field), left_as.get(&stale.field));
            stale.is_about_dependants()
                && (self.account_counts(&stale.field)
                    || !is_own_edit
                    || !same(left_as.get(&stale.field), now.get(&stale.field)))
        };
        let pending = differences(created, &now).into_iter().filter(is_pending);
        (stale, pending.map(|stale| (stale.field, stale.expected)).collect())
    }

    fn account_counts(&self, field: &str) -> bool {
        self.done.account.counts.iter().any(|count| count == field)
    }
}

impl Restore {
    /// The fields that hold neither what the write left nor what is to be restored.
    pub fn check(&self, seen: &Seen) -> Vec<Stale> {
        let Some(object) = seen.value() else {
            return vec![Stale { field: "(exists)".into(), expected: true.into(), found: false.into() }];
        };
        let stale = self.fields.iter().filter_map(|field| {
            let found = at(object, &field.path);
            let holds =
                |value: &Option<Value>| same(value.as_ref().filter(|v| !v.is_null()), found.filter(|v| !v.is_null()));
            let (expected, now) = (field.after.clone().unwrap_or_default(), found.cloned().unwrap_or_default());
            (is_hidden(&now) || !holds(&field.after) && !holds(&field.before)).then(|| Stale {
                field: field.name(),
                expected,
                found: now,
            })
        });
        stale.collect()
    }

    /// Whether the object already has the old values.
    pub fn is_done(&self, object: &Value) -> bool {
        self.fields.iter().all(|field| same(field.before.as_ref(), at(object, &field.path)))
    }

    pub fn scope(&self) -> Scope {
        Scope::Fields(self.fields.iter().map(|field| field.path.clone()).collect())
    }

    /// The object once it is restored.
    pub fn restored(&self, object: &Value) -> Seen {
        let mut object = object.clone();
        self.fields.iter().for_each(|field| super::values::put(&mut object, &field.path, field.before.clone()));
        Seen::Present(object)
    }
}
