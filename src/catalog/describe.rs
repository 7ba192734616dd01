//! An operation as an agent reads it: in a line, in full, or as a direct tool's schema.
//!
//! `hidden` is always the parameters that the gateway supplies, which agents never see.

mod arguments;
mod example;
mod line;
mod pointer;
mod render;
mod sample;
mod shape;
#[cfg(test)]
mod tests;

pub use line::signature_line;
pub use pointer::NoSuchSchema;
use serde_json::{Map, Value, json};

use self::{
    pointer::Place,
    render::{Audience, render},
};
use crate::openapi::{Description, Location, Operation, json_size, one_line};

/// Clients trim a schema of over 5,000 bytes, and the gateway adds arguments of its own.
const LARGEST_INPUT_SCHEMA: usize = 4400;
const LONGEST_PROSE: usize = 600;

/// The operation in at most `budget` bytes, or the one schema in it that `pointer` leads to. What is
/// left out is marked `more`, with the pointer that gives it.
pub fn describe(
    description: &Description,
    operation: &Operation,
    hidden: &[(Location, String)],
    pointer: Option<&str>,
    budget: usize,
) -> Result<Map<String, Value>, NoSuchSchema> {
    let signature = description.signature(operation);
    let arguments = arguments::schema(description, operation, hidden);
    let mut described = Map::from_iter([("operation".into(), operation.key.as_str().into())]);
    let room = |described: &Map<String, Value>| budget.saturating_sub(json_size(described) + r#","arguments":"#.len());
    if pointer.is_some_and(|pointer| pointer.trim_matches('/') == "description") {
        // As JSON, a byte of this text takes at most two.
        described.insert(
            "description".into(),
            one_line(&signature.description, room(&described).saturating_sub(8) / 2).into(),
        );
        return Ok(described);
    }
    if let Some(pointer) = pointer.filter(|pointer| !matches!(pointer.trim(), "" | "/" | "#")) {
        let place = Place::find(description, signature, &arguments, pointer)?;
        described.insert("schema".into(), render(description, &place, Audience::Reader, room(&described)));
        return Ok(described);
    }

    let prose = one_line(&signature.description, LONGEST_PROSE.min(budget / 8));
    if !operation.summary.is_empty() && !prose.starts_with(&operation.summary) {
        described.insert("summary".into(), one_line(&operation.summary, budget / 8).into());
    }
    if !prose.is_empty() {
        described.insert("description".into(), prose.into());
    }
    if operation.deprecated {
        described.insert("deprecated".into(), true.into());
    }
    described.insert("arguments".into(), Value::Null);
    let example = example::call(description, operation, &arguments);
    described
        .extend(example.filter(|example| json_size(example) < budget / 4).map(|example| ("example".into(), example)));
    described.extend(shape::reply(description, signature, budget / 4).map(|reply| ("reply".into(), reply)));
    let is_cut = |part: &&str| described.get(*part).is_some_and(|shown| shown.to_string().contains('…'));
    let more: Vec<_> = ["description", "reply"].into_iter().filter(is_cut).map(|part| format!("/{part}")).collect();
    described.extend((!more.is_empty()).then(|| ("more".into(), more.into())));
    let whole = Place::root(description, &arguments);
    described["arguments"] = render(description, &whole, Audience::Reader, room(&described));
    Ok(described)
}

/// The JSON Schema of the operation's direct tool, within the limits of MCP clients.
pub fn input_schema(
    description: &Description,
    operation: &Operation,
    hidden: &[(Location, String)],
) -> Map<String, Value> {
    let arguments = arguments::schema(description, operation, hidden);
    let rendered = render(description, &Place::root(description, &arguments), Audience::Client, LARGEST_INPUT_SCHEMA);
    let mut schema = if let Value::Object(schema) = rendered { schema } else { Map::new() };
    schema.entry("properties").or_insert_with(|| json!({}));
    schema
}
