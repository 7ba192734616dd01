//! A rule's `when`, held against a call's arguments.

use serde_json::Value;

use super::{
    arguments::{GROUPS, members},
    opaque::{as_json, terms, text_of, unescaped},
};
use crate::{manifest::percent_decoded, openapi::is_file};

/// One entry of a rule's `when`, such as `body.method: delete`.
pub struct Condition {
    place: Vec<String>,
    /// Any of these will do.
    values: Vec<Value>,
}

#[derive(Debug, thiserror::Error)]
#[error("`{0}` must start with one of {groups}", groups = GROUPS.join(", "))]
pub struct UnknownGroup(String);

impl Condition {
    pub fn new(place: &str, value: &Value) -> Result<Self, UnknownGroup> {
        let values = value.as_array().cloned().unwrap_or_else(|| vec![value.clone()]);
        let condition = Self { place: place.split('.').map(str::to_owned).collect(), values };
        if GROUPS.contains(&&*condition.place[0]) { Ok(condition) } else { Err(UnknownGroup(place.into())) }
    }

    /// Whether the call has exactly this value.
    pub fn holds(&self, arguments: &Value) -> bool {
        let given = self.place.iter().try_fold(arguments, |value, key| value.get(key));
        given.is_some_and(|given| self.values.contains(given))
    }

    /// Whether a lenient server could read the call as having this value.
    pub fn may_hold(&self, arguments: &Value) -> bool {
        let place: Vec<_> = self.place[1..].iter().flat_map(|key| steps(key)).collect();
        let is_within = |given: &Value| self.is_within(given, &place);
        match &*self.place[0] {
            // A server reads a form's fields alike, however they were sent.
            "body" | "multipart" => {
                is_compressed(arguments) || is_within(&arguments["body"]) || is_within(&arguments["multipart"])
            }
            // The keys of an exploded object arrive as names of their own.
            group @ ("query" | "cookie") => {
                let objects = members(&arguments[group]).filter(|member| member.is_object());
                objects.chain([&arguments[group]]).any(is_within)
            }
            group => is_within(&arguments[group]),
        }
    }

    fn is_within(&self, given: &Value, place: &[&str]) -> bool {
        let in_fields = || {
            given.as_object().into_iter().flatten().any(|(key, value)| {
                let fits = steps(key).zip(place).all(|(step, wanted)| step.eq_ignore_ascii_case(wanted));
                fits && place.get(steps(key).count()..).is_some_and(|rest| self.is_within(value, rest))
            })
        };
        match (given, place) {
            (Value::Array(items), _) => items.iter().any(|item| self.is_within(item, place)),
            (_, []) => {
                let given = written(given);
                // With `allowReserved`, the server decodes what the caller has encoded.
                let decoded = percent_decoded(&given).to_lowercase();
                self.values.iter().map(written).any(|wanted| resembles(&given, &wanted) || resembles(&decoded, &wanted))
            }
            _ => in_fields() || text_of(given).is_some_and(|text| self.is_in_text(&text, place)),
        }
    }

    /// What is not plain JSON may hold the value if it has both the name and the value anywhere.
    fn is_in_text(&self, text: &str, place: &[&str]) -> bool {
        if let Some(value) = as_json(text) {
            return self.is_within(&value, place);
        }
        let text = unescaped(text).to_lowercase();
        let has = |wanted: &str| terms(wanted).all(|wanted| terms(&text).any(|term| resembles(term, wanted)));
        place.last().is_some_and(|name| has(&name.to_lowercase()))
            && self.values.iter().any(|value| has(&written(value)))
    }
}

/// A key may itself be a way down, as `filter.state` and `filter[state]` are.
fn steps(key: &str) -> impl Iterator<Item = &str> {
    key.split(['.', '[', ']']).filter(|step| !step.is_empty())
}

/// Such a body cannot be read, so it may hold anything.
fn is_compressed(arguments: &Value) -> bool {
    let mut names = arguments["header"].as_object().into_iter().flat_map(serde_json::Map::keys);
    is_file(&arguments["body"]) && names.any(|name| name.eq_ignore_ascii_case("content-encoding"))
}

/// A value as a server gets it, in lower case.
fn written(value: &Value) -> String {
    text_of(value).unwrap_or_else(|| value.to_string().into()).to_lowercase()
}

fn resembles(given: &str, wanted: &str) -> bool {
    let meaning = |text: &str| match text {
        "true" | "yes" | "on" | "t" | "y" => Some(1.0),
        "false" | "no" | "off" | "f" | "n" => Some(0.0),
        number => number.parse::<f64>().ok(),
    };
    let is_same = |given: &str| given == wanted.trim() || meaning(given).is_some_and(|m| Some(m) == meaning(wanted));
    given.split(',').chain([given]).map(str::trim).any(is_same)
}
