//! The bodies that an operation takes.

use serde_json::{Map, Value, json};

use super::{
    Body, BodyKind, Operation, Signature, Style, Types,
    documents::first,
    normalise::is_on,
    one_or_many,
    parameters::Declared,
    signature::{Reader, take},
};
use crate::manifest::lowered;

const JSON: &str = "application/json";
const JSON_PATCH: &str = "application/json-patch+json";
const FORM: &str = "application/x-www-form-urlencoded";
const MULTIPART: &str = "multipart/form-data";

/// A media type without its parameters.
pub fn essence(media_type: &str) -> &str {
    media_type[..media_type.bytes().position(|byte| byte == b';').unwrap_or(media_type.len())].trim()
}

impl BodyKind {
    /// The kind that a media type has by its name alone.
    pub fn of(media_type: &str) -> Self {
        let name = lowered(essence(media_type));
        let ends = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
        match &*name {
            FORM => Self::Form,
            MULTIPART => Self::Multipart,
            _ if ends(&["/json", "+json", "/x-json"]) || name.contains("/x-amz-json") => Self::Json,
            _ if name.starts_with("text/") => Self::Text,
            _ if ends(&["/xml", "+xml", "yaml", "ndjson", "jsonl", "jsonlines", "/graphql", "/sql", "/jwt"]) => {
                Self::Text
            }
            _ => Self::Binary,
        }
    }
}

/// Swagger's `consumes` or `produces`.
pub(super) fn media_types(listed: &Value) -> Vec<String> {
    one_or_many(listed).iter().filter_map(Value::as_str).map(String::from).collect()
}

fn body(media_type: &str, schema: Value) -> Body {
    Body { media_type: media_type.into(), kind: BodyKind::of(media_type), schema, encodings: Vec::new() }
}

impl Reader<'_> {
    pub fn bodies(&mut self, operation: &Operation, parameters: Vec<Declared>, signature: &mut Signature) {
        let (mut whole, fields): (Vec<_>, Vec<_>) = parameters.into_iter().partition(|one| one.place == "body");
        let request_body = first(&self.written.operation, "requestBody");
        let (mut bodies, required) = match (request_body.and_then(|at| self.read(at)), whole.pop()) {
            (Some((document, written)), _) => self.request_body(document, written),
            (None, Some(parameter)) => self.swagger_body(parameter),
            (None, None) => self.swagger_form(fields),
        };
        bodies.iter_mut().for_each(|body| self.settle(body));
        let takes_one = !operation.method.is_safe() || operation.method == "QUERY" || request_body.is_some();
        signature.body_undeclared = takes_one && bodies.is_empty();
        if takes_one && bodies.iter().all(|body| body.kind == BodyKind::Json && body.schema == json!({})) {
            let open = [JSON, "application/*+json", MULTIPART, FORM, "*/*"];
            bodies.extend(open.map(|media_type| body(media_type, json!({}))));
        } else {
            bodies.sort_by_key(preference);
        }
        signature.bodies = bodies;
        signature.body_required = required;
    }

    fn request_body(&mut self, document: usize, mut written: Value) -> (Vec<Body>, bool) {
        let mut bodies = Vec::new();
        for (media_type, document, mut media) in self.content(document, &mut written) {
            let mut body = body(&media_type, self.schema(document, take(&mut media, "schema")));
            body.encodings = self.field_encodings(&media_type, &media);
            bodies.push(body);
        }
        (bodies, is_on(&written["required"]))
    }

    fn swagger_body(&mut self, mut parameter: Declared) -> (Vec<Body>, bool) {
        /// Each gets a copy of the schema.
        const MOST_TYPES: usize = 32;
        let schema = self.schema(parameter.document, take(&mut parameter.written, "schema"));
        let mut consumes = media_types(&self.inherited("consumes"));
        if consumes.is_empty() {
            consumes.push(JSON.into());
        }
        let bodies = consumes.iter().take(MOST_TYPES).map(|media_type| body(media_type, schema.clone()));
        (bodies.collect(), parameter.is_required())
    }

    fn swagger_form(&mut self, fields: Vec<Declared>) -> (Vec<Body>, bool) {
        if fields.is_empty() {
            return (Vec::new(), false);
        }
        let (mut properties, mut required, mut encodings) = (Map::new(), Vec::new(), Vec::new());
        let mut has_file = false;
        for mut field in fields {
            if field.is_required() {
                required.push(field.name.clone());
            }
            let is_file = field.written["type"] == "file" || field.written["items"]["type"] == "file";
            has_file |= is_file;
            if field.written["type"] == "array" && !is_file {
                encodings.push((field.name.clone(), self.encoding(&field.written, Style::Form)));
            }
            let schema = self.declared_schema(&mut field);
            properties.insert(field.name, schema);
        }
        let schema = json!({"type": "object", "properties": properties, "required": required});
        let consumes = media_types(&self.inherited("consumes"));
        let lists = |kind| consumes.iter().any(|media_type| BodyKind::of(media_type) == kind);
        let multipart = has_file || lists(BodyKind::Multipart);
        let form = !has_file && (lists(BodyKind::Form) || !multipart);
        let offered = [(FORM, form), (MULTIPART, multipart)].into_iter().filter(|(_, offered)| *offered);
        let bodies = offered.map(|(name, _)| Body { encodings: encodings.clone(), ..body(name, schema.clone()) });
        (bodies.collect(), !required.is_empty())
    }

    /// Settles what the media type leaves open, or what its schema plainly has wrong.
    fn settle(&self, body: &mut Body) {
        let flat = self.description.flatten(&body.schema);
        let name = essence(&body.media_type);
        if matches!(name, "*/*" | "application/*") && !flat.is_binary() {
            body.kind = BodyKind::Json;
        } else if name.starts_with("multipart/") && flat.get("properties").is_some() {
            body.kind = BodyKind::Multipart;
        } else if body.kind == BodyKind::Text && flat.is_binary() {
            body.kind = BodyKind::Binary;
        } else if name == JSON_PATCH && flat.types() == Types::OBJECT && flat.get("properties").is_none() {
            // One schema often stands for every kind of patch, but RFC 6902's is a list.
            let step = json!({"type": "object", "required": ["op", "path"], "properties": {
                "op": {"enum": ["add", "remove", "replace", "move", "copy", "test"]},
                "path": {"type": "string"}, "from": {"type": "string"}, "value": {},
            }});
            body.schema = json!({"type": "array", "items": step});
        }
    }
}

fn preference(body: &Body) -> u8 {
    match (body.kind, essence(&body.media_type)) {
        (BodyKind::Json, JSON) => 0,
        (BodyKind::Json, JSON_PATCH) => 2,
        (BodyKind::Json, range) if range.contains('*') => 3,
        (BodyKind::Json, _) => 1,
        (BodyKind::Form, _) => 4,
        (BodyKind::Multipart, _) => 5,
        (BodyKind::Text, _) => 6,
        (BodyKind::Binary, _) => 7,
    }
}
