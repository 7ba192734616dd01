//! A loaded description, and what it remembers of the parts that have been asked for.

use std::{
    collections::HashSet,
    sync::{
        OnceLock,
        atomic::{AtomicUsize, Ordering},
    },
};

use foldhash::HashMap;
use indexmap::IndexSet;
use serde_json::Value;
use url::Url;

use super::{
    Dialect, Documents, Keywords, LoadError, Operation, Reach, SecurityScheme, Signature, clip,
    definitions::references,
    documents::{first, scalar_text, values_of},
    identifiers,
    normalise::subschemas,
    operations::{self, Address, Written},
    pattern::Patterns,
    security,
    signature::Reader,
};

/// The bytes of shared parameters, bodies and responses that all signatures together may copy.
const MOST_COPIED: usize = 256 << 20;

/// A loaded description.
#[derive(Debug)]
pub struct Description {
    pub title: String,
    pub version: String,
    /// The first server with its variables' defaults filled in. It may be relative, or a bare path.
    pub server: Option<String>,
    pub security_schemes: Vec<SecurityScheme>,
    pub operations: Vec<Operation>,
    /// What is wrong outside any one operation.
    pub problems: Vec<String>,
    pub(super) documents: Documents,
    pub(super) dialect: Dialect,
    pub(super) patterns: Patterns,
    details: Vec<Details>,
    copied: AtomicUsize,
    marks_secrets: OnceLock<bool>,
}

#[derive(Debug)]
struct Details {
    address: Address,
    signature: OnceLock<Box<Signature>>,
    secret_fields: OnceLock<Box<[String]>>,
}

impl Description {
    /// Loads a description that is one document and refers to no other.
    pub fn parse(bytes: Vec<u8>) -> Result<Self, LoadError> {
        Self::new(Documents::new(Url::parse("inline:/").expect("a valid URL"), bytes)?)
    }

    pub fn new(mut documents: Documents) -> Result<Self, LoadError> {
        let dialect = dialect(&documents)?;
        if dialect >= Dialect::V3_1 {
            identifiers::resolve(&mut documents);
        }
        let root = documents.root(0).ok_or(LoadError::NotOpenApi)?;
        let info = root.get("info").map(|info| documents.layers(info).0).unwrap_or_default();
        let mut problems = Vec::new();
        let (operations, details) = operations::list(&documents, root, &mut problems)
            .into_iter()
            .map(|(operation, address)| {
                (operation, Details { address, signature: OnceLock::new(), secret_fields: OnceLock::new() })
            })
            .unzip();
        Ok(Self {
            title: documents.text(first(&info, "title")).unwrap_or_default(),
            version: documents.text(first(&info, "version")).unwrap_or_default(),
            server: if dialect == Dialect::Swagger {
                security::swagger_server(root)
            } else {
                security::first_server(&root.member("servers"))
            },
            security_schemes: security::schemes(&documents, root, &mut problems),
            operations,
            problems,
            documents,
            dialect,
            patterns: Patterns::default(),
            details,
            copied: AtomicUsize::new(0),
            marks_secrets: OnceLock::new(),
        })
    }

    /// Whether a base type's `discriminator` holds a value to its subtype. From OpenAPI 3 on it is a hint.
    pub fn enforces_subtypes(&self) -> bool {
        self.dialect == Dialect::Swagger
    }

    pub(super) fn written(&self, operation: &Operation) -> Written<'_> {
        self.details[operation.index].address.find(&self.documents).unwrap_or_default()
    }

    pub fn signature(&self, operation: &Operation) -> &Signature {
        self.details[operation.index].signature.get_or_init(|| {
            let room = MOST_COPIED.saturating_sub(self.copied.load(Ordering::Relaxed));
            let mut reader = Reader::new(self, self.written(operation), room);
            let room = reader.room;
            let signature = reader.signature(operation);
            self.copied.fetch_add(room - reader.room, Ordering::Relaxed);
            Box::new(signature)
        })
    }

    /// The operation's long description, read without its signature and not kept.
    pub fn prose(&self, operation: &Operation) -> String {
        self.documents.text(first(&self.written(operation).operation, "description")).unwrap_or_default()
    }

    /// Each tag that the description explains, with the opening of what it says.
    pub fn tag_prose(&self) -> HashMap<String, String> {
        const OPENING: usize = 200;
        let tags = self.documents.root(0).map(|root| root.member("tags")).unwrap_or_default();
        let explained =
            |tag: &Value| Some((tag["name"].as_str()?.into(), super::one_line(tag["description"].as_str()?, OPENING)));
        tags.as_array().into_iter().flatten().filter_map(explained).collect()
    }

    /// What an overlay wants said of the operation wherever it is listed.
    pub fn note(&self, operation: &Operation) -> Option<String> {
        let note = self.documents.text(first(&self.written(operation).operation, "x-gatewright-note"))?;
        Some(super::one_line(&note, 120))
    }

    /// Everything wrong with an operation, in its signature or in any schema that it leads to. The
    /// schemas in `seen` are passed over, and the others are added to it.
    pub fn problems_of<'a>(&'a self, operation: &Operation, seen: &mut HashSet<&'a str>) -> Vec<String> {
        let signature = self.signature(operation);
        let parameters = signature.parameters.iter().map(|parameter| &parameter.schema);
        let roots = parameters.chain(signature.bodies.iter().map(|body| &body.schema)).chain(&signature.reply);
        let mut problems: IndexSet<&String> = signature.problems.iter().collect();
        let mut waiting: Vec<&str> = roots.flat_map(references).collect();
        while let Some(reference) = waiting.pop() {
            if let Some(definition) = seen.insert(reference).then(|| self.defined(reference)).flatten() {
                problems.extend(&definition.problems);
                waiting.extend(references(&definition.schema));
            }
        }
        problems.into_iter().cloned().collect()
    }

    /// The names of the fields that the operation's reply schemas mark `writeOnly` or
    /// `format: password`, at any depth.
    pub fn secret_fields(&self, operation: &Operation) -> &[String] {
        let marks = |text| {
            values_of(text, "\"writeOnly\"").any(|rest| rest.trim_start_matches('"').starts_with("true"))
                || values_of(text, "\"format\"").any(|rest| rest.starts_with("\"password\""))
        };
        if !self.marks_secrets.get_or_init(|| self.documents.texts().any(marks)) {
            return &[];
        }
        let marked = || self.reply_fields(operation, &|_, schema| self.is_secret(schema)).into();
        self.details[operation.index].secret_fields.get_or_init(marked)
    }

    /// The names of those fields of the operation's replies, at any depth, whose name and schema fit.
    pub fn reply_fields(&self, operation: &Operation, fits: &dyn Fn(&str, &Value) -> bool) -> Vec<String> {
        let schemas = Reader::new(self, self.written(operation), usize::MAX).replies().schemas;
        let mut names = IndexSet::new();
        let mut seen = HashSet::new();
        let mut waiting: Vec<&Keywords> = schemas.iter().filter_map(Value::as_object).collect();
        while let Some(schema) = waiting.pop() {
            let properties = schema.get("properties").and_then(Value::as_object).into_iter().flatten();
            names.extend(properties.filter(|(name, property)| fits(name, property)).map(|(name, _)| name));
            let reference = schema.get("$ref").and_then(Value::as_str).filter(|reference| seen.insert(*reference));
            let target = reference.and_then(|reference| self.definition(reference));
            waiting.extend(subschemas(schema).chain(target).filter_map(Value::as_object));
        }
        names.into_iter().cloned().collect()
    }

    /// Whether a field is a secret, or a list or map of them.
    fn is_secret(&self, schema: &Value) -> bool {
        let mut parts = Vec::new();
        self.gather(schema, Reach::Possible, &mut parts);
        let held: Vec<_> =
            parts.iter().flat_map(|part| [part.get("items"), part.get("additionalProperties")]).collect();
        held.into_iter().flatten().for_each(|schema| self.gather(schema, Reach::Possible, &mut parts));
        parts.iter().any(|part| part.contains_key("writeOnly") || part.get("format").is_some_and(|f| f == "password"))
    }
}

fn dialect(documents: &Documents) -> Result<Dialect, LoadError> {
    let root = documents.root(0).ok_or(LoadError::NotOpenApi)?;
    let stated = ["openapi", "swagger", "swaggerVersion"].into_iter().find_map(|key| scalar_text(root.member(key)));
    let stated = stated.ok_or(LoadError::NotOpenApi)?;
    let mut numbers = stated.trim().split('.');
    match (numbers.next(), numbers.next()) {
        (Some("2"), _) => Ok(Dialect::Swagger),
        (Some("3"), None | Some("0")) => Ok(Dialect::V3_0),
        (Some("3"), Some("1")) => Ok(Dialect::V3_1),
        (Some("3"), _) => Ok(Dialect::V3_2),
        _ => Err(LoadError::Version(clip(&stated, 40).into())),
    }
}
