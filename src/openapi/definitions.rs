//! The schemas that references lead to.
//!
//! A definition's name spells out where it is written, so resolving one needs no table and no lock.
//! One of the entry's own schemas keeps its name. Any other is the number of its document and the
//! steps to it, joined by `:`, with `!` escaping bytes as `%` does in a URL.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{
    Description, Dialect,
    documents::Cursor,
    normalise::{Normaliser, subschemas},
};
use crate::manifest::percent_decoded;

const PREFIX: &str = "#/$defs/";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'_').remove(b'-');

pub(super) struct Definition {
    pub schema: Value,
    pub problems: Vec<String>,
}

/// The references written anywhere in a schema.
pub(super) fn references(schema: &Value) -> Vec<&str> {
    let mut found = Vec::new();
    let mut waiting = vec![schema];
    while let Some(schema) = waiting.pop() {
        found.extend(schema["$ref"].as_str());
        waiting.extend(schema.as_object().into_iter().flat_map(subschemas));
    }
    found
}

fn unescape(step: &str) -> Cow<'_, str> {
    if !step.contains('!') {
        return step.into();
    }
    percent_decoded(&step.replace('!', "%")).into_owned().into()
}

impl Description {
    /// The schema that a `$ref` names.
    pub fn definition(&self, reference: &str) -> Option<&Value> {
        self.defined(reference).map(|definition| &definition.schema)
    }

    pub(super) fn defined(&self, reference: &str) -> Option<&Definition> {
        let at = self.place_of(reference.strip_prefix(PREFIX)?)?;
        Some(at.node.definition.get_or_init(|| {
            let mut problems = Vec::new();
            let read = at.value().and_then(|value| match value.get("$ref").and_then(|_| self.documents.layers(at).1) {
                Some(problem) => Err(problem),
                None => Ok(value),
            });
            let schema = match read {
                Ok(value) => {
                    Normaliser { description: self, document: at.document, problems: &mut problems }.schema(value)
                }
                Err(problem) => {
                    problems.push(problem);
                    json!({})
                }
            };
            Box::new(Definition { schema, problems })
        }))
    }

    /// The schema that a `discriminator` gives for a value of its property.
    pub(super) fn subtype(&self, discriminator: &Value, tag: &str) -> Option<&Value> {
        let mapped = discriminator["mapping"][tag].as_str();
        let by_name = format!("#/{}/{}", self.own_schemas().join("/"), mapped.unwrap_or(tag));
        let by_reference = || self.name_reference(discriminator["document"].as_u64()? as usize, mapped?).ok();
        self.definition(&self.name_reference(0, &by_name).ok().or_else(by_reference)?)
    }

    fn own_schemas(&self) -> &'static [&'static str] {
        if self.dialect == Dialect::Swagger { &["definitions"] } else { &["components", "schemas"] }
    }

    fn place_of(&self, name: &str) -> Option<Cursor<'_>> {
        let mut steps = name.split(':');
        let start = if name.contains(':') {
            self.documents.root(steps.next()?.parse().ok()?)?
        } else {
            self.own_schemas().iter().try_fold(self.documents.root(0)?, |at, step| at.get(step))?
        };
        steps.filter(|step| !step.is_empty()).try_fold(start, |at, step| at.get(&unescape(step)))
    }

    /// Rewrites a `$ref` of one of the documents as `#/$defs/NAME`.
    pub(super) fn name_reference(&self, document: usize, reference: &str) -> Result<String, String> {
        let (target, steps) = self.documents.locate(document, reference)?;
        let escape = |step: &String| utf8_percent_encode(step, ESCAPED).to_string().replace('%', "!");
        Ok(match steps.split_last() {
            Some((name, parents)) if target.document == 0 && parents == self.own_schemas() => {
                format!("{PREFIX}{}", escape(name))
            }
            _ => format!("{PREFIX}{}:{}", target.document, steps.iter().map(escape).collect::<Vec<_>>().join(":")),
        })
    }
}
