//! Applies a [`ReplyRule`]: leaves fields out, masks them and bounds them.

use serde_json::{Map, Value};

use super::{
    fit::{CUT, Chunk, named_list},
    select,
};
use crate::{call::MASK, manifest::ReplyRule};

/// The bound on a reply that is a list.
const WHOLE: &str = ".";

/// Calls `visit` with each object that holds the field, at any depth, and the field's own name.
fn each_holder(value: &mut Value, dotted: &str, visit: &mut dyn FnMut(&mut Map<String, Value>, &str)) {
    fn walk(value: &mut Value, path: &str, anywhere: bool, visit: &mut dyn FnMut(&mut Map<String, Value>, &str)) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| walk(item, path, anywhere, visit)),
            Value::Object(members) => {
                if members.contains_key(path) {
                    visit(members, path);
                } else if let Some((first, rest)) = path.split_once('.')
                    && let Some(inner) = members.get_mut(first)
                {
                    walk(inner, rest, false, visit);
                }
                if anywhere {
                    members.values_mut().for_each(|member| walk(member, path, true, visit));
                }
            }
            _ => {}
        }
    }
    walk(value, dotted, true, visit);
}

/// An object keeps its keys, which say what is set.
pub(super) fn mask(body: &mut Value, rule: &ReplyRule) {
    for field in &rule.mask {
        each_holder(body, field, &mut |holder, name| match &mut holder[name] {
            Value::Null => {}
            Value::Object(members) => members.values_mut().for_each(|member| *member = MASK.into()),
            other => *other = MASK.into(),
        });
    }
}

fn names(selected: &[String], field: &str) -> bool {
    let last = field.rsplit('.').next().unwrap_or(field);
    selected.iter().any(|path| path.split(['.', '[']).any(|part| part.trim() == last))
}

/// Takes out what was not asked for and cuts what is too long. A field of the reply itself that was
/// asked for is left whole, to be given in the chunks that this returns.
pub(super) fn apply(body: &mut Value, rule: &ReplyRule, selected: &[String]) -> Option<Chunk> {
    for field in rule.hide.iter().filter(|field| !names(selected, field)) {
        each_holder(body, field, &mut |holder, name| drop(holder.shift_remove(name)));
    }
    let shown = rule.show.as_deref().filter(|_| selected.is_empty());
    if let Some(shown) = shown {
        // An object with an id is a thing, whatever its lists are called.
        let list = body.as_object().filter(|page| !page.contains_key("id")).and_then(named_list).cloned();
        let items = match list {
            Some(list) => &mut body[list],
            None => &mut *body,
        };
        select::prune(items, &shown.iter().map(String::as_str).collect::<Vec<_>>());
    }
    let chunk = chunk(body, rule, shown.unwrap_or(selected));
    for (field, most) in &rule.bounds {
        let whole = chunk.as_ref().filter(|chunk| chunk.keys == [field.as_str()]).map(|_| body[field].take());
        each_holder(body, field, &mut |holder, name| cut(&mut holder[name], *most));
        whole.into_iter().for_each(|whole| body[field] = whole);
    }
    chunk
}

fn chunk(body: &Value, rule: &ReplyRule, asked: &[String]) -> Option<Chunk> {
    if body.is_array() {
        return rule.bounds.get(WHOLE).map(|most| Chunk { keys: Vec::new(), most: *most });
    }
    let bounded = rule.bounds.iter().filter(|(field, _)| names(asked, field));
    let long = bounded.filter(|(field, _)| body[*field].is_string() || body[*field].is_array());
    let (field, most) = long.max_by_key(|(field, _)| super::json_size(&body[*field]))?;
    Some(Chunk { keys: vec![field.clone()], most: *most })
}

fn cut(value: &mut Value, most: usize) {
    match value {
        Value::String(text) => {
            if let Some((end, _)) = text.char_indices().nth(most) {
                *text = format!("{}{CUT} {} more characters]", &text[..end], text[end..].chars().count());
            }
        }
        Value::Array(items) if items.len() > most => {
            let more = items.split_off(most).len();
            items.push(format!("{CUT} {more} more items]").into());
        }
        _ => {}
    }
}

/// The private fields that the body holds.
pub(super) fn private(body: &mut Value, rule: &ReplyRule) -> Vec<String> {
    let mut held = Vec::new();
    for field in &rule.private {
        each_holder(body, field, &mut |holder, name| {
            if !held.contains(field) && holder[name].as_str().is_some_and(|text| !text.is_empty() && text != MASK) {
                held.push(field.clone());
            }
        });
    }
    held
}

/// The most bytes that an item of a list takes in a result.
pub fn shown_size(item: &Value, rule: &ReplyRule, selected: &[String]) -> usize {
    let mut list = Value::Array(vec![item.clone()]);
    apply(&mut list, rule, selected);
    super::json_size(&list)
}

/// The fields of the items that the upstream must send for this selection.
pub fn needed_fields(shown: &[String], selected: &[String]) -> Vec<String> {
    let own_name = |path: &String| {
        let mut parts = path.split(['.', '[', ']', '*', '$', ' ']).filter(|part| !part.is_empty());
        parts.find(|part| path == part || !super::fit::is_list_name(part)).map(String::from)
    };
    shown.iter().chain(selected).filter_map(own_name).collect::<indexmap::IndexSet<_>>().into_iter().collect()
}
