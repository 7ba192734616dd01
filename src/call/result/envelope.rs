//! What a result says around the body: the status, the type and the headers.

use http::{Method, header};
use serde::Serialize;
use serde_json::{Map, Value};

use super::{Exchange, Media, Output, fit::Truncated, shrink};
use crate::call::{SecretFields, is_secret_name, media};

/// Few envelopes take more bytes, without their body.
const USUAL_SIZE: usize = 384;

#[derive(Clone, Default, Serialize)]
pub(super) struct Envelope {
    pub status: u16,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub content_type: String,
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub headers: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encoding: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<usize>,
    /// The fields of private text that the body holds.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub private: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub truncated: Option<Truncated>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub more: Option<&'static str>,
}

impl Envelope {
    pub fn into_output(self, media: Option<Media>) -> Output {
        Output { text: serde_json::to_string(&self).expect("JSON values serialize"), media }
    }

    /// The result with this JSON as its body, if that fits.
    pub fn around(&self, json: &str, limit: usize) -> Option<Output> {
        if json.len() >= limit {
            return None;
        }
        let mut own = Vec::with_capacity(json.len() + USUAL_SIZE);
        serde_json::to_writer(&mut own, self).ok()?;
        own.pop();
        let mut text = String::from_utf8(own).ok()?;
        text.extend([r#","body":"#, json, "}"]);
        (text.len() <= limit).then_some(Output { text, media: None })
    }
}

impl Exchange<'_> {
    pub(super) fn envelope(&self) -> Envelope {
        let mut content_type = media::essence(&self.masker.text(self.reply.content_type())).into_owned();
        content_type.truncate(content_type.floor_char_boundary(100));
        Envelope { status: self.reply.status.as_u16(), content_type, headers: self.headers(), ..Envelope::default() }
    }

    /// The headers that tell an agent something. For HEAD and OPTIONS they are the whole answer.
    fn headers(&self) -> Map<String, Value> {
        let all = matches!(self.request.method, Method::HEAD | Method::OPTIONS);
        let telling = |name: &str| {
            matches!(name, "location" | "etag" | "content-disposition" | "content-range" | "retry-after")
                || ["x-total", "x-pagination", "x-page"].iter().any(|start| name.starts_with(start))
        };
        let shown = self.reply.headers.iter().filter(|(name, _)| {
            (all || telling(name.as_str())) && *name != header::SET_COOKIE && !is_secret_name(name.as_str())
        });
        let shown = shown.map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into()));
        let mut headers = Value::Object(shown.collect());
        self.masker.value(&mut headers, SecretFields::Shown);
        shrink(&mut headers, self.limits.result_bytes / 8);
        if let Value::Object(headers) = headers { headers } else { Map::new() }
    }
}
