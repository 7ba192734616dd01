//! What a call's arguments say about its effect, where no rule speaks.

use serde_json::Value;

use super::{
    acts::DESTROYING,
    opaque::{as_json, may_be_json, opens_like_json, terms, text_of, unescaped},
};
use crate::{
    catalog::words::{Vocabulary, words},
    manifest::percent_decoded,
    openapi::one_or_many,
};

pub const GROUPS: [&str; 6] = ["path", "query", "header", "cookie", "body", "multipart"];

/// Whether a field that chooses what to do, at any depth, chooses to destroy.
pub fn ask_to_destroy(arguments: &Value) -> bool {
    let parts = members(&arguments["multipart"]).flat_map(one_or_many).chain([&arguments["body"]]);
    GROUPS.iter().any(|group| chooses_to_destroy(&arguments[group]))
        || parts.filter(|part| may_be_json(part)).filter_map(text_of).any(|text| text_chooses_to_destroy(&text))
}

pub fn members(group: &Value) -> impl Iterator<Item = &Value> {
    group.as_object().into_iter().flat_map(serde_json::Map::values)
}

fn text_chooses_to_destroy(text: &str) -> bool {
    match as_json(text) {
        Some(value) => chooses_to_destroy(&value),
        None if opens_like_json(text) => {
            let text = unescaped(text);
            terms(&text).zip(terms(&text).skip(1)).any(|(key, choice)| is_chooser(key) && names_destruction(choice))
        }
        None => false,
    }
}

fn is_chooser(key: &str) -> bool {
    const CHOOSERS: Vocabulary =
        Vocabulary("method action actions operation operations op command cmd verb do override");
    match &words(key)[..] {
        [.., chooser, last] if last == "type" || last == "name" => CHOOSERS.has(chooser),
        [.., last] => CHOOSERS.has(last),
        [] => false,
    }
}

fn chooses_to_destroy(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(chooses_to_destroy),
        Value::Object(fields) => fields.iter().any(|(key, value)| {
            let is_json_patch = key == "op" && fields.contains_key("path") && value == "remove";
            let mut choices = one_or_many(value).iter().filter_map(Value::as_str);
            (!is_json_patch && is_chooser(key) && choices.any(names_destruction)) || chooses_to_destroy(value)
        }),
        _ => false,
    }
}

fn names_destruction(choice: &str) -> bool {
    const ALONE: Vocabulary = Vocabulary("remove empty clear reset drop flush trash revoke discard del");
    const LONGEST_VERB: usize = 64;
    let choice = percent_decoded(choice);
    let choice = choice.trim();
    // `remove_tag` edits a field, whereas `remove` and `empty_trash` take things away.
    choice.len() <= LONGEST_VERB
        && match &words(choice)[..] {
            [verb] if ALONE.has(verb) => true,
            [verb, object] if ALONE.has(verb) && (verb == "empty" || verb == "drop" || object == "all") => true,
            words => DESTROYING.any(words),
        }
}
