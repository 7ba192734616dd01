//! What of a write is masked where it is shown, and what more is kept out of the journal.

use serde_json::{Map, Value};

use super::{json_patch, values::conceal};
use crate::{
    call::{Arguments, MASK, Masker, SecretFields, body_for, is_secret_name},
    openapi::{Description, Flat, Operation, Types},
};

/// It holds for a sensitive operation too, whose reply only the caller is shown whole.
pub struct Discretion {
    masker: Masker,
    secret: Vec<String>,
    private: Vec<String>,
}

impl Discretion {
    pub(super) fn new(
        description: &Description,
        operation: &Operation,
        arguments: &Arguments,
        private: Vec<String>,
        masker: Masker,
    ) -> Self {
        let mut secret = description.secret_fields(operation).to_vec();
        if let Some((schema, body)) = body_for(description.signature(operation), arguments).zip(body_of(arguments)) {
            find_secrets(&description.flatten(&schema.schema), &body, &mut secret);
        }
        Self { masker, secret, private }
    }

    /// Masks secrets.
    pub fn mask(&self, value: &mut Value) {
        self.masker.value(value, SecretFields::Masked(&self.secret));
        mask_steps(value, &|name| is_secret_name(name) || self.secret.iter().any(|field| field == name));
    }

    /// Masks secrets, and conceals private fields too.
    pub fn for_journal(&self, value: &mut Value) {
        self.mask(value);
        mask_steps(value, &|name| self.private.iter().any(|field| field == name));
        conceal(value, &self.private);
    }

    /// The arguments as they are compared and journaled, with a form's parts as the body.
    pub(super) fn arguments(&self, arguments: &Arguments) -> Arguments {
        let mut body = body_of(arguments);
        if let Some(body) = &mut body {
            drop_uploads(body);
            self.for_journal(body);
        }
        let [query, header, cookie] = [&arguments.query, &arguments.header, &arguments.cookie].map(|group| {
            let mut group = Value::Object(group.clone());
            self.mask(&mut group);
            if let Value::Object(group) = group { group } else { Map::new() }
        });
        let (path, content_type) = (arguments.path.clone(), arguments.content_type.clone());
        Arguments { path, query, header, cookie, body, multipart: None, content_type }
    }
}

fn body_of(arguments: &Arguments) -> Option<Value> {
    arguments.body.clone().or_else(|| arguments.multipart.clone().map(Value::Object))
}

/// Adds the fields of a value that its schema marks as passwords, or as free text that is never read.
fn find_secrets(schema: &Flat<'_>, value: &Value, secret: &mut Vec<String>) {
    match value {
        Value::Array(items) => {
            let schema = schema.items();
            items.iter().for_each(|item| find_secrets(&schema, item, secret));
        }
        Value::Object(members) => {
            for (name, field) in schema.fields() {
                let Some(member) = members.get(name) else { continue };
                let field = field.flatten();
                let is_text = field.types().without(Types::NULL) == Types::STRING && field.values().is_none();
                let is_marked = field.all("format").any(|format| format == "password")
                    || (is_text && !field.is_binary() && member.is_string() && field.get("writeOnly").is_some());
                if is_marked && !secret.iter().any(|known| known == name) {
                    secret.push(name.into());
                }
                find_secrets(&field, member, secret);
            }
        }
        _ => {}
    }
}

/// A JSON patch names its fields in pointers, where a search by key does not look.
fn mask_steps(value: &mut Value, is_kept_out: &dyn Fn(&str) -> bool) {
    let body = if value.get("body").is_some() { &mut value["body"] } else { value };
    if json_patch::is_one(body) {
        for step in body.as_array_mut().into_iter().flatten().filter(|step| step.get("value").is_some()) {
            if step["path"].as_str().is_some_and(|path| path.split('/').any(is_kept_out)) {
                step["value"] = MASK.into();
            }
        }
    }
}

fn drop_uploads(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_uploads),
        Value::Object(members) => match members.get_mut("data_base64") {
            Some(data) => *data = "[not kept]".into(),
            None => members.values_mut().for_each(drop_uploads),
        },
        _ => {}
    }
}
