//! What a call's arguments say about its effect.

use serde_json::Value;

use super::acts::DESTROYING;
use crate::catalog::words::{Vocabulary, words};

pub const GROUPS: [&str; 6] = ["path", "query", "header", "cookie", "body", "multipart"];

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
        // A server reads a form's fields alike, however they were sent.
        let groups = match &*self.place[0] {
            "body" | "multipart" => &["body", "multipart"][..],
            group => &[group],
        };
        groups.iter().any(|group| self.is_within(&arguments[group], &self.place[1..]))
    }

    fn is_within(&self, given: &Value, place: &[String]) -> bool {
        match (given, place) {
            (Value::Array(items), _) => items.iter().any(|item| self.is_within(item, place)),
            (_, []) => self.values.iter().any(|wanted| resembles(given, wanted)),
            (Value::Object(fields), _) => fields.iter().any(|(key, value)| {
                // A key may itself hold dots, as `filter.state` does.
                let parts = key.split('.').count();
                let fits = key.split('.').zip(place).all(|(part, wanted)| part.eq_ignore_ascii_case(wanted));
                fits && place.get(parts..).is_some_and(|rest| self.is_within(value, rest))
            }),
            (Value::String(text), _) => embedded(text).is_some_and(|value| self.is_within(&value, place)),
            _ => false,
        }
    }
}

/// JSON that was sent as a string.
fn embedded(text: &str) -> Option<Value> {
    text.trim_start().starts_with(['{', '[']).then(|| serde_json::from_str(text).ok())?
}

fn resembles(given: &Value, wanted: &Value) -> bool {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned).to_lowercase();
    let meaning = |text: &str| match text {
        "true" | "yes" | "on" | "t" | "y" => Some(1.0),
        "false" | "no" | "off" | "f" | "n" => Some(0.0),
        number => number.parse::<f64>().ok(),
    };
    let (given, wanted) = (text(given), text(wanted));
    let is_same = |given: &str| given == wanted.trim() || meaning(given).is_some_and(|m| Some(m) == meaning(&wanted));
    given.split(',').chain([&*given]).map(str::trim).any(is_same)
}

/// Whether a field that chooses what to do, at any depth, chooses to destroy.
pub fn ask_to_destroy(arguments: &Value) -> bool {
    GROUPS.iter().any(|group| match &arguments[group] {
        Value::String(text) => embedded(text).is_some_and(|value| chooses_to_destroy(&value)),
        value => chooses_to_destroy(value),
    })
}

fn chooses_to_destroy(value: &Value) -> bool {
    const CHOOSERS: Vocabulary =
        Vocabulary("method action actions operation operations op command cmd verb do override");
    let is_chooser = |key: &str| match &words(key)[..] {
        [.., chooser, last] if last == "type" || last == "name" => CHOOSERS.has(chooser),
        [.., last] => CHOOSERS.has(last),
        [] => false,
    };
    match value {
        Value::Array(items) => items.iter().any(chooses_to_destroy),
        Value::Object(fields) => fields.iter().any(|(key, value)| {
            let is_json_patch = key == "op" && fields.contains_key("path") && value == "remove";
            let choices = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            let mut choices = choices.iter().filter_map(Value::as_str);
            (!is_json_patch && is_chooser(key) && choices.any(names_destruction)) || chooses_to_destroy(value)
        }),
        _ => false,
    }
}

fn names_destruction(choice: &str) -> bool {
    const ALONE: Vocabulary = Vocabulary("remove empty clear reset drop flush trash revoke discard del");
    const LONGEST_VERB: usize = 64;
    let choice = choice.trim();
    // `remove_tag` edits a field, whereas `remove` and `empty_trash` take things away.
    choice.len() <= LONGEST_VERB
        && match &words(choice)[..] {
            [verb] if ALONE.has(verb) => true,
            [verb, object] if ALONE.has(verb) && (verb == "empty" || verb == "drop" || object == "all") => true,
            words => DESTROYING.any(words),
        }
}
