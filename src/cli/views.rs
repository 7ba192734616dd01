//! The tools' results as a person reads them.

#[cfg(test)]
mod tests;

use indexmap::IndexSet;
use serde_json::{Map, Value};

use super::output::{one_line, shell_word, table};

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

/// A value in the room of one cell.
pub fn cell(value: &Value) -> String {
    match value {
        Value::Null => "-".into(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(cell).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}

fn is_flat(value: &Value) -> bool {
    !value.is_object() && items(value).all(|item| !item.is_object() && !item.is_array())
}

/// A table of those of the fields that any row has.
fn columns(rows: &Value, fields: &[&str]) -> String {
    let fields: Vec<_> =
        fields.iter().copied().filter(|field| items(rows).any(|row| row.get(field).is_some())).collect();
    table(&fields, items(rows).map(|row| fields.iter().map(|field| cell(&row[field]))))
}

/// Any value, indented by its structure.
pub fn outline(value: &Value) -> String {
    fn entry(label: &str, value: &Value, indent: &str, lines: &mut String) {
        if is_flat(value) || value.as_object().is_some_and(Map::is_empty) {
            let text = if value.is_string() { cell(value) } else { value.to_string() };
            let text = text.trim_end().replace("\r\n", "\n").replace('\n', &format!("\n{indent}    "));
            *lines += &format!("{indent}{label} {text}\n");
        } else {
            *lines += &format!("{indent}{label}\n");
            entries(value, &format!("{indent}  "), lines);
        }
    }
    fn entries(value: &Value, indent: &str, lines: &mut String) {
        members(value).for_each(|(name, member)| entry(&format!("{}:", one_line(name)), member, indent, lines));
        items(value).for_each(|item| entry("-", item, indent, lines));
    }
    let mut lines = String::new();
    entries(value, "", &mut lines);
    lines
}

pub fn search(result: &Value) -> String {
    let mut text = if let Some(targets) = result.get("resources") {
        let rows = members(targets).flat_map(|(target, resources)| {
            members(resources).map(|(resource, actions)| [target.clone(), resource.clone(), cell(actions)])
        });
        table(&["target", "resource", "actions"], rows)
    } else if items(&result["operations"]).next().is_none() {
        "No operation matches.\n".into()
    } else {
        columns(&result["operations"], &["target", "operation", "effect", "summary"])
    };
    text += &rest(result, &["resources", "operations", "next"]);
    if let Some(cursor) = result["next"].get("cursor") {
        text += &format!("\nFor more, add --cursor {}\n", shell_word(&cell(cursor)));
    }
    text
}

pub fn health(result: &Value) -> String {
    let mut targets = result["targets"].clone();
    for target in targets.as_array_mut().into_iter().flatten() {
        if let Some(message) = target["error"].get("message").cloned() {
            target["error"] = message;
        }
    }
    columns(&targets, &["name", "reachable", "signed_in", "version", "operations", "error"])
}

/// A reply with a list as a table; any other result as an outline.
pub fn call(result: &Value) -> String {
    let body = &result["body"];
    let is_rows = |list: &Value| items(list).next().is_some() && items(list).all(Value::is_object);
    let mut lists = members(body).filter(|(_, member)| is_rows(member));
    // An object with an id is a thing that has a list, not a page of one.
    let page = lists.next().filter(|_| lists.next().is_none() && body.get("id").is_none());
    let mut text = match page {
        Some((name, rows)) => list(rows) + &rest(body, &[name]) + &rest(result, &["body", "content_type", "next"]),
        None if is_rows(body) => list(body) + &rest(result, &["body", "content_type", "next"]),
        None => rest(result, &["next"]).trim_start().into(),
    };
    if let Some(next) = result.get("next") {
        text += &format!("\nFor more, add --args {}\n", shell_word(&next.to_string()));
    }
    text
}

fn list(rows: &Value) -> String {
    const MOST_COLUMNS: usize = 7;
    let fields: IndexSet<_> = items(rows).flat_map(members).map(|(name, _)| name.as_str()).collect();
    let nested: IndexSet<_> =
        items(rows).flat_map(members).filter(|(_, value)| !is_flat(value)).map(|(name, _)| name.as_str()).collect();
    // Where all fields fit, as after --select, nested ones are shown too.
    let fits = |field: &&str| fields.len() <= MOST_COLUMNS || fields.len() == nested.len() || !nested.contains(field);
    let shown: Vec<_> = fields.iter().copied().filter(fits).take(MOST_COLUMNS).collect();
    match fields.len() - shown.len() {
        0 => columns(rows, &shown),
        _ => {
            let left_out: Vec<_> = fields.iter().copied().filter(|field| !shown.contains(field)).collect();
            format!("{}\nShown with --select or --json: {}\n", columns(rows, &shown), one_line(&left_out.join(", ")))
        }
    }
}

/// The members that a view has not shown in its own way, so that none is lost.
fn rest(object: &Value, shown: &[&str]) -> String {
    let others = members(object).filter(|(name, _)| !shown.contains(&name.as_str()));
    let text = outline(&others.map(|(name, value)| (name.clone(), value.clone())).collect());
    if text.is_empty() { text } else { format!("\n{text}") }
}
