//! Replies such as `{"success": true, "data": {…}}`, which hold their object one level down.

use serde_json::Value;

use crate::{call::folded, openapi::Flat};

/// Whether a member goes by a name that says nothing of what it holds.
pub fn is_generic(name: &str) -> bool {
    matches!(&*folded(name), "data" | "result" | "response" | "payload" | "item" | "record" | "entity")
}

/// Whether a member beside the object tells of the exchange.
fn is_remark(name: &str) -> bool {
    const REMARKS: &str = "success ok status statuscode code message messages msg error errors warnings meta links \
                           included jsonapi requestid resultinfo timestamp";
    let name = folded(name);
    REMARKS.split(' ').any(|remark| name == remark)
}

const IDENTIFIERS: [&str; 4] = ["id", "uuid", "uid", "gid"];

pub fn has_identifier(object: &Value) -> bool {
    IDENTIFIERS.iter().any(|key| object.get(key).is_some())
}

/// The one member that is no remark, and whether it stands alone.
fn sole<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> Option<(&'a str, bool)> {
    let is_alone = names.len() == 1;
    let mut others = names.filter(|name| !is_remark(name));
    Some((others.next()?, is_alone)).filter(|_| others.next().is_none())
}

/// The member in which an envelope holds its object.
pub fn key(value: &Value) -> Option<&str> {
    let (key, is_alone) = sole(value.as_object()?.keys().map(String::as_str))?;
    (has_identifier(&value[key]) || is_alone && is_generic(key) && value[key].is_object()).then_some(key)
}

/// As [`key`], by a reply's schema.
pub fn key_in<'a>(schema: &Flat<'a>) -> Option<&'a str> {
    let fields = schema.fields();
    let (key, is_alone) = sole(fields.keys().copied())?;
    let inner = fields.get(key)?.flatten().fields();
    let is_identified = IDENTIFIERS.iter().any(|name| inner.contains_key(name));
    (is_identified || is_alone && is_generic(key) && !inner.is_empty()).then_some(key)
}

pub fn unwrapped(value: &Value) -> &Value {
    key(value).map_or(value, |key| &value[key])
}

/// How many steps of a path lead to the object's own fields, where writes have the envelope too.
pub fn depth(value: &Value) -> usize {
    key(value).filter(|key| has_identifier(&value[*key])).map_or(0, |_| 1)
}
