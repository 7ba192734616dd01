//! Lists a description's operations, reading no more of each than its name.

use std::collections::HashSet;

use http::Method;
use serde_json::Value;

use super::{
    Documents, Operation, clip,
    documents::{Cursor, first, scalar_text},
    one_line,
    prose::first_sentence,
};

const METHODS: [&str; 9] = ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];
const ADDITIONAL: &str = "additionalOperations";
const LONGEST_SUMMARY: usize = 200;
/// Path items can be shared by reference, so a document's size does not bound this.
const MOST_OPERATIONS: usize = 200_000;

pub(super) fn is_method(key: &str) -> bool {
    METHODS.iter().any(|method| method.eq_ignore_ascii_case(key))
}

/// Where an operation is written: its keys under `paths`.
#[derive(Debug)]
pub(super) struct Address {
    path: Box<str>,
    method: Box<str>,
    additional: bool,
}

/// An operation and its path item, each with what it refers to.
#[derive(Default)]
pub(super) struct Written<'a> {
    pub item: Vec<Cursor<'a>>,
    pub operation: Vec<Cursor<'a>>,
    pub problem: Option<String>,
}

impl Address {
    pub fn find<'a>(&self, documents: &'a Documents) -> Option<Written<'a>> {
        let (paths, _) = documents.layers(documents.root(0)?.get("paths")?);
        let (item, _) = documents.layers(first(&paths, &self.path)?);
        let start =
            if self.additional { first(&item, ADDITIONAL)?.get(&self.method) } else { first(&item, &self.method) };
        let (operation, problem) = documents.layers(start?);
        Some(Written { item, operation, problem })
    }
}

pub(super) fn list(documents: &Documents, root: Cursor<'_>, problems: &mut Vec<String>) -> Vec<(Operation, Address)> {
    let Some(paths) = root.get("paths") else { return Vec::new() };
    let (paths, problem) = documents.layers(paths);
    problems.extend(problem.map(|problem| format!("paths: {problem}")));
    let mut listed = Vec::new();
    let mut keys = HashSet::new();
    for (path, item) in paths.iter().flat_map(|layer| layer.members()) {
        if path == "$ref" || path.starts_with("x-") {
            continue;
        }
        if listed.len() >= MOST_OPERATIONS {
            problems.push(format!("the operations past the limit of {MOST_OPERATIONS} are left out"));
            break;
        }
        let mut report = |problem: &str| problems.push(format!("{}: {problem}", clip(path, 200)));
        if !item.is_object() {
            report("the path is not an object");
            continue;
        }
        let (item, problem) = documents.layers(item);
        problem.inspect(|problem| report(problem));
        let usual = item.iter().flat_map(|layer| layer.members()).filter(|(key, _)| is_method(key));
        let additional = first(&item, ADDITIONAL).into_iter().flat_map(Cursor::members);
        for ((name, start), additional) in usual.map(|m| (m, false)).chain(additional.map(|m| (m, true))) {
            let Some(method) = method(name).filter(|_| start.is_object()) else {
                report(&format!("`{}` is not an operation", clip(name, 40)));
                continue;
            };
            let operation = outline(documents, listed.len(), method, path, start);
            if keys.insert(operation.key.clone()) {
                listed.push((operation, Address { path: path.into(), method: name.into(), additional }));
            } else {
                report(&format!("{} is given twice, and the first is used", operation.method));
            }
        }
    }
    listed
}

fn method(name: &str) -> Option<Method> {
    // Policy knows the usual methods by their capitals, and servers often ignore case.
    let name = if is_method(name) { name.to_ascii_uppercase() } else { name.to_owned() };
    name.parse().ok().filter(|_| !name.eq_ignore_ascii_case("connect"))
}

fn outline(documents: &Documents, index: usize, method: Method, path: &str, start: Cursor<'_>) -> Operation {
    let (layers, _) = documents.layers(start);
    let text = |key| documents.text(first(&layers, key)).filter(|text| !text.trim().is_empty());
    let value = |key| first(&layers, key).and_then(|member| member.value().ok()).unwrap_or_default();
    // Without its slash, a path would run on from the host's name.
    let path = if path.starts_with('/') { path.to_owned() } else { format!("/{path}") };
    let summary = text("summary").map(|summary| one_line(&summary, LONGEST_SUMMARY));
    Operation {
        index,
        key: format!("{method} {path}"),
        method,
        path,
        id: text("operationId"),
        summary: summary.or_else(|| Some(first_sentence(&text("description")?, LONGEST_SUMMARY))).unwrap_or_default(),
        tags: match value("tags") {
            Value::Array(tags) => tags.into_iter().filter_map(scalar_text).collect(),
            tag => scalar_text(tag).into_iter().collect(),
        },
        deprecated: value("deprecated") == true,
    }
}
