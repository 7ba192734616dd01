//! What must still hold of an object for a planned change to be sent.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{
    Seen, Watch,
    values::{at, names_a_count, put, same, split},
};

/// The values that a guard covers, by dotted name. Nulls are left out.
pub type Print = Map<String, Value>;

/// The part of an object that a change depends on.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    Fields(Vec<Vec<String>>),
    /// All but what changes on its own.
    Whole,
}

impl Scope {
    pub fn print(&self, watch: &Watch, object: &Value) -> Print {
        let values: Vec<_> = match self {
            Self::Fields(_) if !object.is_object() => vec![("body".into(), outline(watch, object))],
            Self::Fields(paths) => {
                let steady = paths.iter().filter(|path| !watch.is_volatile(path));
                steady.filter_map(|path| Some((path.join("."), at(object, path)?.clone()))).collect()
            }
            Self::Whole => {
                let mut object = object.clone();
                watch.volatile.iter().for_each(|name| put(&mut object, &split(name), None));
                match outline(watch, &object) {
                    Value::Object(members) => members.into_iter().collect(),
                    other => vec![("body".into(), other)],
                }
            }
        };
        values.into_iter().filter(|(_, value)| !value.is_null()).collect()
    }
}

/// An object without its stamps, and with the other objects that it embeds cut down to their ids.
fn outline(watch: &Watch, value: &Value) -> Value {
    let as_reference = |object: &Value| Some(serde_json::json!({"id": object.get("id")?}));
    match value {
        Value::Object(members) => {
            let steady = members.iter().filter(|(key, _)| !watch.is_volatile(std::slice::from_ref(key)));
            let member = |value| as_reference(value).unwrap_or_else(|| outline(watch, value));
            steady.map(|(key, value)| (key.clone(), member(value))).collect()
        }
        // An item of a list is part of the object, unless it has an address of its own.
        Value::Array(items) => {
            let is_apart = |item: &Value| ["url", "html_url", "self", "href"].iter().any(|key| item[key].is_string());
            let item = |item| as_reference(item).filter(|_| is_apart(item)).unwrap_or_else(|| outline(watch, item));
            items.iter().map(item).collect()
        }
        scalar => scalar.clone(),
    }
}

/// A field that is not as a plan took it to be.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Stale {
    pub field: String,
    pub expected: Value,
    pub found: Value,
}

impl Stale {
    /// Whether it may differ only because other objects have come to depend on this one, or ceased to.
    pub fn is_about_dependants(&self) -> bool {
        (self.found.is_number() && names_a_count(&self.field)) || self.found.is_array() || self.expected.is_array()
    }
}

pub fn differences(expected: &Print, found: &Print) -> Vec<Stale> {
    let names = expected.keys().chain(found.keys().filter(|name| !expected.contains_key(*name)));
    let stale = names.filter(|name| !same(expected.get(*name), found.get(*name)));
    let of = |print: &Print, name| print.get(name).cloned().unwrap_or_default();
    stale
        .map(|name: &String| Stale { field: name.clone(), expected: of(expected, name), found: of(found, name) })
        .collect()
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Guard {
    pub scope: Scope,
    /// `None` where the object did not exist.
    pub print: Option<Print>,
}

impl Guard {
    /// `None` where the object could not be read, so that there is nothing to hold it to.
    pub fn new(scope: Scope, watch: &Watch, seen: &Seen) -> Option<Self> {
        let print = seen.value().map(|object| scope.print(watch, object));
        (!matches!(seen, Seen::Unreadable(_))).then_some(Self { scope, print })
    }

    /// How the object differs. One that cannot be read counts as gone.
    pub fn check(&self, watch: &Watch, seen: &Seen) -> Vec<Stale> {
        match (&self.print, seen.value()) {
            (Some(print), Some(object)) => differences(print, &self.scope.print(watch, object)),
            (None, None) => Vec::new(),
            (print, _) => {
                let (expected, found) = (print.is_some().into(), print.is_none().into());
                vec![Stale { field: "(exists)".into(), expected, found }]
            }
        }
    }
}
