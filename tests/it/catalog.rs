//! What a catalog makes of a description: reach, names, effects and search.

mod effects;
mod names;
mod reach;
mod search;

use std::sync::Arc;

use gatewright::{
    catalog::{Catalog, Entry, Lookup, Mismatch},
    manifest::{Dispatcher, Target},
    openapi::Description,
};
use serde_json::{Value, json};

/// A description from lines of `METHOD /path | summary | tag | operationId`, of which only the key is needed.
fn describe(lines: &str) -> Arc<Description> {
    let mut paths = json!({});
    for line in lines.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let mut columns = line.split('|').map(str::trim);
        let (method, path) = columns.next().unwrap().split_once(' ').unwrap();
        let mut operation = json!({});
        for (name, text) in ["summary", "tags", "operationId"].into_iter().zip(columns).filter(|(_, t)| !t.is_empty()) {
            operation[name] = if name == "tags" { json!([text]) } else { json!(text) };
        }
        paths[path][method.to_lowercase()] = operation;
    }
    Arc::new(Description::parse(json!({"openapi": "3.1.0", "paths": paths}).to_string().into_bytes()).unwrap())
}

/// `target` and `dispatchers` are as in a manifest.
fn bind(lines: &str, mut target: Value, dispatchers: Value) -> Result<Catalog, Mismatch> {
    target["name"] = json!("api");
    target["openapi"] = json!({"file": "unused"});
    let target: Target = serde_json::from_value(target).unwrap();
    let dispatchers: Vec<Dispatcher> = serde_json::from_value(dispatchers).unwrap();
    Catalog::new(
        describe(lines),
        &target,
        &target.policy.clone().unwrap_or_default(),
        &dispatchers.iter().collect::<Vec<_>>(),
    )
}

fn catalog(lines: &str) -> Catalog {
    bind(lines, json!({}), json!([])).unwrap()
}

fn entry<'a>(catalog: &'a Catalog, key: &str) -> Entry<'a> {
    match catalog.find(key) {
        Lookup::Found(entry) => entry,
        other => panic!("{key} is {other:?}"),
    }
}

fn keys<'a>(entries: impl IntoIterator<Item = Entry<'a>>) -> Vec<&'a str> {
    entries.into_iter().map(|entry| &*entry.operation().key).collect()
}
