//! OpenAPI's parameter styles.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use super::plain;
use crate::{
    call::media,
    openapi::{Encoding, Style},
};

pub(super) const FORM: &Encoding =
    &Encoding { style: Style::Form, explode: true, allow_reserved: false, content_type: None };

const DATA: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// `allowReserved`, less the characters that would end the value or change it.
const RESERVED: &AsciiSet = &DATA
    .remove(b':')
    .remove(b'/')
    .remove(b'?')
    .remove(b'@')
    .remove(b'!')
    .remove(b'$')
    .remove(b'(')
    .remove(b')')
    .remove(b'*')
    .remove(b',')
    .remove(b'=')
    .remove(b'[')
    .remove(b']');
const COOKIE: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b',').add(b';').add(b'\\').add(b'%');

type Escape = fn(&str) -> Cow<'_, str>;

/// Text as data within a URL.
pub fn percent_encoded(text: &str) -> Cow<'_, str> {
    utf8_percent_encode(text, DATA).into()
}

fn verbatim(text: &str) -> Cow<'_, str> {
    text.into()
}

/// A parameter with `content` is one piece of text in that media type.
fn as_content<'a>(value: &'a Value, encoding: &Encoding) -> Cow<'a, Value> {
    match &encoding.content_type {
        Some(name) if media::is_json(name) => Cow::Owned(value.to_string().into()),
        Some(_) => Cow::Owned(plain(value).into()),
        None => Cow::Borrowed(value),
    }
}

/// Items with `between` them, and an object's keys bound to their values by `binds`.
fn joined(value: &Value, between: &str, binds: &str, escape: Escape) -> String {
    let item = |value| escape(&plain(value)).into_owned();
    match value {
        Value::Array(items) => items.iter().map(item).collect::<Vec<_>>().join(between),
        Value::Object(fields) => {
            let pairs = fields.iter().map(|(key, value)| format!("{}{binds}{}", escape(key), item(value)));
            pairs.collect::<Vec<_>>().join(between)
        }
        scalar => item(scalar),
    }
}

fn simple(value: &Value, explode: bool, escape: Escape) -> String {
    joined(value, ",", if explode { "=" } else { "," }, escape)
}

/// The `name=value` pairs of the form, matrix and delimited styles.
fn pairs(name: &str, value: &Value, explode: bool, between: &str, escape: Escape) -> Vec<String> {
    let pair = |name: &str, value| format!("{}={}", percent_encoded(name), escape(&plain(value)));
    match value {
        Value::Array(items) if explode || items.is_empty() => items.iter().map(|item| pair(name, item)).collect(),
        Value::Object(fields) if explode => fields.iter().map(|(key, value)| pair(key, value)).collect(),
        _ => vec![format!("{}={}", percent_encoded(name), joined(value, between, between, escape))],
    }
}

/// Brackets at every level, as the servers that use `deepObject` read them.
fn deep(name: &str, value: &Value, escape: Escape, out: &mut Vec<String>) {
    match value {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, value)| deep(&format!("{name}[{key}]"), value, escape, out));
        }
        Value::Array(items) => {
            for (position, item) in items.iter().enumerate() {
                let nested = item.is_object() || item.is_array();
                deep(&if nested { format!("{name}[{position}]") } else { format!("{name}[]") }, item, escape, out);
            }
        }
        scalar => out.push(format!("{}={}", percent_encoded(name), escape(&plain(scalar)))),
    }
}

pub(super) fn path(name: &str, value: &Value, encoding: &Encoding) -> String {
    let value = &*as_content(value, encoding);
    match encoding.style {
        Style::Label if encoding.explode => format!(".{}", joined(value, ".", "=", percent_encoded)),
        Style::Label => format!(".{}", simple(value, false, percent_encoded)),
        Style::Matrix if value == "" => format!(";{}", percent_encoded(name)),
        Style::Matrix => format!(";{}", pairs(name, value, encoding.explode, ",", percent_encoded).join(";")),
        Style::Delimited(by) => delimited(value, &percent_encoded(&by.to_string()), percent_encoded),
        _ => simple(value, encoding.explode, percent_encoded),
    }
}

fn delimited(value: &Value, by: &str, escape: Escape) -> String {
    joined(value, by, by, escape)
}

pub(super) fn header(value: &Value, encoding: &Encoding) -> String {
    let value = &*as_content(value, encoding);
    match encoding.style {
        Style::Delimited(by) => delimited(value, &by.to_string(), verbatim),
        _ => simple(value, encoding.explode, verbatim),
    }
}

pub(super) fn cookies(name: &str, value: &Value, encoding: &Encoding) -> Vec<String> {
    let escape: Escape = match encoding.style {
        Style::Cookie => verbatim,
        _ => |text| utf8_percent_encode(text, COOKIE).into(),
    };
    pairs(name, &as_content(value, encoding), encoding.explode, ",", escape)
}

/// Adds a value to a query string or a form body.
pub(super) fn append_pairs(query: &mut String, name: &str, value: &Value, encoding: &Encoding) {
    let escape: Escape =
        if encoding.allow_reserved { |text| utf8_percent_encode(text, RESERVED).into() } else { percent_encoded };
    let is_form = encoding.content_type.as_deref().is_none_or(media::is_form);
    let written = match (encoding.style, value) {
        (Style::WholeQuery, Value::Object(fields)) if is_form => {
            return fields.iter().for_each(|(name, value)| append_pairs(query, name, value, FORM));
        }
        (Style::WholeQuery, _) => vec![percent_encoded(&plain(&as_content(value, encoding))).into_owned()],
        (Style::DeepObject, _) => {
            let mut out = Vec::new();
            deep(name, value, escape, &mut out);
            out
        }
        (Style::Delimited(by), _) => pairs(name, value, encoding.explode, &percent_encoded(&by.to_string()), escape),
        _ => pairs(name, &as_content(value, encoding), encoding.explode, ",", escape),
    };
    for pair in written {
        if !query.is_empty() {
            query.push('&');
        }
        query.push_str(&pair);
    }
}
