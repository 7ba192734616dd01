//! A body held against what a read showed, field by field.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{
    Watch,
    values::{is_empty, is_hidden, same},
};
use crate::{
    call::{even_null, folded},
    openapi::{Description, Flat, Types},
};

/// What a request does with the fields that its body leaves out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Style {
    /// It drops them, as a PUT does.
    Replace,
    /// It keeps them, though it may replace a nested object whole.
    Merge,
    /// RFC 7396: it keeps them at any depth, and null removes one.
    MergePatch,
    /// RFC 6902: the body is a list of steps.
    JsonPatch,
}

/// Why a field cannot be restored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum Gap {
    #[error("its old value cannot be read")]
    Unreadable,
    #[error("its value is masked or not kept")]
    Hidden,
    #[error("it is written in one shape and read in another")]
    TwoShapes,
    #[error("its old value is one that the operation does not accept")]
    NotAccepted,
    #[error("it changes on its own")]
    Volatile,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Field {
    /// Empty where the body is one value and not an object.
    pub path: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "even_null")]
    pub before: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "even_null")]
    pub after: Option<Value>,
    /// The request does not mention it, and may drop it.
    pub left_out: bool,
    pub gap: Option<Gap>,
}

impl Field {
    pub fn name(&self) -> String {
        if self.path.is_empty() { "body".into() } else { self.path.join(".") }
    }

    /// Whether `before` is the real value, in the shape of `after`.
    pub fn is_comparable(&self) -> bool {
        !matches!(self.gap, Some(Gap::Unreadable | Gap::Hidden | Gap::TwoShapes))
    }

    /// Whether it changes, or may.
    pub fn changes(&self) -> bool {
        match (&self.before, &self.after) {
            (None, None) if self.left_out => self.gap == Some(Gap::Unreadable),
            (Some(before), None) if self.left_out => !is_empty(before),
            (before, after) => !self.is_comparable() || !same(before.as_ref(), after.as_ref()),
        }
    }
}

/// The schemas of one value: as it is written, and as it is read.
#[derive(Clone)]
pub struct Schemas<'a> {
    pub description: &'a Description,
    pub written: Flat<'a>,
    pub read: Flat<'a>,
}

impl Schemas<'_> {
    pub fn member(&self, key: &str) -> Self {
        let of = |object| member(self.description, object, key);
        Self { description: self.description, written: of(&self.written), read: of(&self.read) }
    }

    /// Whether a field that a read shows is one that the operation writes.
    pub fn writes(&self, key: &str) -> bool {
        let Self { written, read, .. } = self.member(key);
        let is_offered = !written.parts.is_empty() || is_open(&self.written);
        is_offered && written.get("readOnly").is_none() && (!written.parts.is_empty() || read.get("readOnly").is_none())
    }

    /// Whether the description says that a read shows the value wherever it is set.
    pub fn is_promised(&self) -> bool {
        !self.read.parts.is_empty() && self.read.get("writeOnly").is_none()
    }

    /// Whether a field that is missing from `read` may be set all the same.
    fn may_hide(&self, key: &str, read: &Map<String, Value>) -> bool {
        let (member, name) = (self.member(key), folded(key));
        let stem = name.strip_suffix("id").or(name.strip_suffix("ids"));
        let is_renamed = || stem.is_some_and(|stem| read.keys().any(|shown| folded(shown) == stem));
        member.written.is("writeOnly")
            || !member.is_promised() && (self.read.get("properties").is_some() || is_renamed())
    }

    pub fn requires(&self, key: &str) -> bool {
        self.written.all("required").filter_map(Value::as_array).flatten().any(|name| name == key)
    }

    /// A value that was read, as the operation accepts it, if it does.
    pub fn accepted(&self, value: &Value) -> Option<Value> {
        accepted(self.description, &self.written, value)
    }
}

pub(super) fn member<'a>(description: &'a Description, object: &Flat<'a>, key: &str) -> Flat<'a> {
    description.flatten_all(object.all("properties").filter_map(|properties| properties.get(key)))
}

/// Whether an object takes keys that its schema does not list.
fn is_open(object: &Flat<'_>) -> bool {
    let lists_none = object.all("properties").filter_map(Value::as_object).all(Map::is_empty);
    lists_none || object.get("additionalProperties").is_some_and(|others| others != false)
}

fn accepted(description: &Description, schema: &Flat<'_>, value: &Value) -> Option<Value> {
    let breaks_a_rule = || schema.parts.iter().any(|part| description.violation(part, value).is_some());
    if !schema.types().admits(value) || (!value.is_null() && breaks_a_rule()) {
        return None;
    }
    if !schema.choices.is_empty() {
        let fits = |choice: &&Value| accepted(description, &description.flatten(choice), value).is_some();
        // A choice that leads back to itself would never end.
        let is_plain = |choice: &&&Value| description.flatten(choice).choices.is_empty();
        let is_met = schema.choices.iter().all(|choices| choices.iter().filter(is_plain).any(fits));
        return (is_met || value.is_null() && schema.is_nullable()).then(|| value.clone());
    }
    match value {
        Value::Array(items) => {
            let schema = schema.items();
            items.iter().map(|item| accepted(description, &schema, item)).collect()
        }
        Value::Object(members) => {
            let mut kept = Map::new();
            for (key, value) in members {
                let field = member(description, schema, key);
                if field.parts.is_empty() && !is_open(schema) {
                    return None;
                } else if field.get("readOnly").is_none() {
                    kept.insert(key.clone(), accepted(description, &field, value)?);
                }
            }
            Some(kept.into())
        }
        _ => Some(value.clone()),
    }
}

/// Whether one is an object or a list where the other is not, at the top or among their items.
fn differ_in_shape(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Null, _) | (_, Value::Null) => false,
        (Value::Array(a), Value::Array(b)) => a.first().zip(b.first()).is_some_and(|(a, b)| differ_in_shape(a, b)),
        _ => a.is_object() != b.is_object() || a.is_array() != b.is_array(),
    }
}

/// Whether the description says that a read gives objects where this value has none.
fn is_read_as_objects(read: &Flat<'_>, sent: &Value) -> bool {
    match sent {
        Value::Array(items) => items.first().is_some_and(|item| is_read_as_objects(&read.items(), item)),
        Value::Null | Value::Object(_) => false,
        _ => read.types().without(Types::NULL) == Types::OBJECT,
    }
}

fn is_one_list(members: &Map<String, Value>) -> bool {
    members.len() == 1 && members.values().all(Value::is_array)
}

/// Whether the upstream plainly sets this field itself, whatever a PUT says.
fn is_assigned(path: &[String]) -> bool {
    matches!(path, [name] if matches!(&*folded(name), "id" | "createdat" | "url" | "self" | "href"))
}

pub struct Comparison<'a> {
    pub style: Style,
    pub watch: &'a Watch,
    /// That of the envelope which the read and the body share.
    pub depth: usize,
    pub fields: Vec<Field>,
}

impl Comparison<'_> {
    /// Adds the fields at and under `path`.
    pub fn walk(&mut self, path: &[String], sent: &Value, before: Option<&Value>, schemas: &Schemas<'_>) {
        let nothing = Map::new();
        let (members, old) = match (sent, before) {
            (Value::Object(members), Some(Value::Object(old))) => (members, old),
            // A list that is read bare and written inside an object. It is shown, though never restored.
            (Value::Object(members), Some(list @ Value::Array(_))) if path.is_empty() && is_one_list(members) => {
                return self.fields.extend(members.iter().map(|(key, sent)| Field {
                    path: vec![key.clone()],
                    before: Some(list.clone()),
                    after: Some(sent.clone()),
                    left_out: false,
                    gap: Some(Gap::TwoShapes),
                }));
            }
            (Value::Object(members), _) if path.is_empty() => (members, &nothing),
            _ => return self.leaf(path, Some(sent), before, schemas),
        };
        let within = |key: &String| [path, std::slice::from_ref(key)].concat();
        for (key, value) in members {
            self.walk(&within(key), value, old.get(key), &schemas.member(key));
        }
        let may_drop = match self.style {
            Style::Replace => true,
            Style::Merge | Style::JsonPatch => path.len() > self.depth,
            Style::MergePatch => false,
        };
        for (key, value) in old.iter().filter(|(key, _)| may_drop && !members.contains_key(*key)) {
            let path = within(key);
            if schemas.writes(key) && self.is_droppable(&path) {
                self.leaf(&path, None, Some(value), &schemas.member(key));
            }
        }
        if self.style == Style::Replace && !old.is_empty() {
            for key in schemas.written.fields().into_keys() {
                let (path, is_unseen) = (within(&key.to_owned()), !members.contains_key(key) && !old.contains_key(key));
                if is_unseen && schemas.writes(key) && self.is_droppable(&path) && schemas.may_hide(key, old) {
                    self.fields.push(Field { path, left_out: true, gap: Some(Gap::Unreadable), ..Field::default() });
                }
            }
        }
    }

    fn is_droppable(&self, path: &[String]) -> bool {
        !is_assigned(path.get(self.depth..).unwrap_or_default()) && !self.watch.is_volatile(path)
    }

    pub fn leaf(&mut self, path: &[String], sent: Option<&Value>, before: Option<&Value>, schemas: &Schemas<'_>) {
        let is_mapped = self.watch.shapes.iter().any(|shape| shape.field == path.join("."));
        let can_remove = self.style != Style::Merge;
        let gap = match before {
            _ if before.into_iter().chain(sent).any(is_hidden) => Some(Gap::Hidden),
            // A read that promises the field and lacks it shows that it is not set.
            None if can_remove && schemas.is_promised() => None,
            None => Some(Gap::Unreadable),
            Some(old) if sent.is_some_and(|sent| differ_in_shape(sent, old)) => Some(Gap::TwoShapes),
            Some(old)
                if is_empty(old) && !is_mapped && sent.is_some_and(|sent| is_read_as_objects(&schemas.read, sent)) =>
            {
                Some(Gap::TwoShapes)
            }
            Some(_) if self.watch.is_volatile(path) => Some(Gap::Volatile),
            Some(Value::Null) if can_remove && !path.is_empty() => None,
            Some(old) => schemas.accepted(old).is_none().then_some(Gap::NotAccepted),
        };
        let (before, after) = (before.cloned(), sent.cloned());
        self.fields.push(Field { path: path.into(), before, after, left_out: sent.is_none(), gap });
    }
}
