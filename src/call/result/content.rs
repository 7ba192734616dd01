//! Reads a reply's bytes as its own content type says.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use serde_json::{Map, Value};

use super::json::{Json, values_in};
use crate::call::{Code, Failure, Reply, media};

/// As a tree a value takes a hundred bytes, however few it takes as text.
const MOST_VALUES: usize = 2_000_000;

pub(super) enum Content<'a> {
    Empty,
    Json(Json<'a>),
    /// The lines of JSON Lines, or the events of a stream.
    Items(Vec<Value>),
    Text(&'a str),
    /// Declared as JSON, and plainly cut short or replaced by a page.
    Broken(&'a str),
    /// JSON of more than [`MOST_VALUES`].
    TooDense,
    Binary(&'a [u8]),
}

pub(super) fn too_dense() -> Failure {
    Failure::new(Code::TooLarge, format!("the upstream's reply holds over {MOST_VALUES} JSON keys and values"))
        .hint("Ask for a smaller page or add filters.")
}

/// What a content type says of a body.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Json,
    JsonLines,
    Events,
    Text,
    Binary,
    Unstated,
}

impl Form {
    fn of(reply: &Reply) -> Self {
        match &*media::essence(reply.content_type()) {
            "application/json" => Self::Json,
            "" => Self::Unstated,
            _ if reply.is_event_stream() => Self::Events,
            name if media::is_json_lines(name) => Self::JsonLines,
            name if media::is_json(name) => Self::Json,
            name if media::is_text(name) => Self::Text,
            _ => Self::Binary,
        }
    }
}

/// Owns the text that a [`Content`] borrows.
pub(super) struct Decoded<'a> {
    reply: &'a Reply,
    form: Form,
    text: Option<Cow<'a, str>>,
}

pub(super) fn decode(reply: &Reply) -> Decoded<'_> {
    let form = Form::of(reply);
    let text = match form {
        Form::Binary => None,
        Form::Unstated => str::from_utf8(&reply.body).ok().map(Cow::from),
        Form::Json | Form::JsonLines | Form::Events | Form::Text => {
            let (text, _, is_malformed) = charset(reply.content_type()).unwrap_or(UTF_8).decode(&reply.body);
            // What is not the text that it claims to be is passed on as bytes, so that none is lost.
            (!is_malformed || form == Form::Events || text.starts_with(['{', '['])).then_some(text)
        }
    };
    Decoded { reply, form, text }
}

fn charset(content_type: &str) -> Option<&'static Encoding> {
    let mut parameters = content_type.split(';').skip(1).filter_map(|part| part.split_once('='));
    let (_, label) = parameters.find(|(name, _)| name.trim().eq_ignore_ascii_case("charset"))?;
    Encoding::for_label(label.trim().trim_matches('"').as_bytes())
}

impl Decoded<'_> {
    pub(super) fn content(&self) -> Content<'_> {
        match (self.text.as_deref(), self.form) {
            (Some(text), Form::Events) => Content::Items(events(text, self.reply.unfinished)),
            _ if self.reply.body.is_empty() => Content::Empty,
            (None, _) | (_, Form::Binary) => Content::Binary(&self.reply.body),
            (Some(text), Form::Text) => Content::Text(text),
            (Some(text), Form::JsonLines) => json_lines(text),
            (Some(text), Form::Json | Form::Unstated) => json(text, self.form),
        }
    }
}

fn json_lines(text: &str) -> Content<'_> {
    let lines = || text.split(['\n', '\u{1e}']).map(str::trim).filter(|line| !line.is_empty());
    if text.len() > MOST_VALUES && lines().map(|line| values_in(line).max(1)).sum::<usize>() > MOST_VALUES {
        return Content::TooDense;
    }
    Content::Items(lines().map(json_or_text).collect())
}

fn json(text: &str, form: Form) -> Content<'_> {
    let is_structured = text.trim_start().starts_with(['{', '[']);
    let is_too_dense = || text.len() > MOST_VALUES && is_structured && values_in(text) > MOST_VALUES;
    // Within one document each value follows one of these, which are far quicker to count.
    let punctuation = || b"[{,:".iter().map(|mark| memchr::memchr_iter(*mark, text.as_bytes()).count());
    if text.len() > MOST_VALUES && punctuation().sum::<usize>() >= MOST_VALUES && is_too_dense() {
        return Content::TooDense;
    }
    if let Some(json) = Json::read(text) {
        return Content::Json(json);
    }
    if form == Form::Unstated || !(is_structured || text.trim_start().starts_with('<')) {
        return Content::Text(text);
    }
    if is_too_dense() {
        return Content::TooDense;
    }
    // Progress streams send one document after another under the plain JSON type.
    let documents: Result<_, _> = serde_json::Deserializer::from_str(text).into_iter().collect();
    documents.map_or(Content::Broken(text), Content::Items)
}

fn json_or_text(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|_| text.into())
}

fn events(stream: &str, unfinished: bool) -> Vec<Value> {
    let stream = stream.replace("\r\n", "\n").replace('\r', "\n");
    let mut blocks: Vec<_> = stream.split("\n\n").collect();
    if unfinished {
        // What follows the last blank line is only part of an event.
        blocks.pop();
    }
    blocks.into_iter().filter_map(event).collect()
}

fn event(block: &str) -> Option<Value> {
    let mut event = Map::new();
    let mut data = Vec::new();
    for line in block.lines() {
        let (field, value) = line.split_once(':').unwrap_or((line, ""));
        let value = value.strip_prefix(' ').unwrap_or(value);
        match field {
            "data" => data.push(value),
            "event" | "id" => drop(event.insert(field.into(), value.into())),
            _ => {}
        }
    }
    (!data.is_empty()).then(|| {
        event.insert("data".into(), json_or_text(&data.join("\n")));
        event.into()
    })
}
