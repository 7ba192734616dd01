//! An HTTP exchange as plain data, with no credential.

use std::time::{Duration, SystemTime};

use bytes::Bytes;
use http::{HeaderMap, Method, StatusCode, header};
use url::Url;

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub method: Method,
    /// In place of the target's, for an operation that has its own base path on the same origin.
    pub base_url: Option<Url>,
    /// Percent-encoded, and relative to the base URL.
    pub path: String,
    /// Percent-encoded, without the `?`.
    pub query: String,
    pub headers: HeaderMap,
    pub payload: Payload,
}

impl Request {
    /// The base URL that it goes to, with no slash at its end.
    pub fn base_url_or<'a>(&'a self, of_target: &'a str) -> &'a str {
        self.base_url.as_ref().map_or(of_target, |own| own.as_str().trim_end_matches('/'))
    }
}

#[derive(Clone, Debug, Default)]
pub enum Payload {
    #[default]
    None,
    /// Its type is in the request's headers.
    Bytes(Bytes),
    Multipart(Vec<Part>),
}

#[derive(Clone, Debug)]
pub struct Part {
    pub name: String,
    pub filename: Option<String>,
    pub media_type: Option<String>,
    pub data: Bytes,
}

/// What the upstream answered, whatever the status. It is not yet masked.
#[derive(Clone, Debug, Default)]
pub struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
    /// An event stream that was still open when the gateway stopped listening.
    pub unfinished: bool,
}

impl Reply {
    /// A reply that the gateway has put together from the upstream's.
    pub fn json(body: &serde_json::Value) -> Self {
        let headers =
            HeaderMap::from_iter([(header::CONTENT_TYPE, http::HeaderValue::from_static("application/json"))]);
        Self { headers, body: body.to_string().into(), ..Self::default() }
    }

    /// The `Content-Type` header, or nothing.
    pub fn content_type(&self) -> &str {
        self.headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }

    pub fn is_event_stream(&self) -> bool {
        self.content_type().get(..17).is_some_and(|name| name.eq_ignore_ascii_case("text/event-stream"))
    }

    /// How long `Retry-After` asks to wait, given in seconds or as a date.
    pub fn retry_after(&self) -> Option<Duration> {
        let text = |name| self.headers.get(name)?.to_str().ok();
        let date = |name| httpdate::parse_http_date(text(name)?).ok();
        text(header::RETRY_AFTER)?.trim().parse().ok().map(Duration::from_secs).or_else(|| {
            // The upstream's own clock, where it gives one, since ours may differ.
            let now = date(header::DATE).unwrap_or_else(SystemTime::now);
            Some(date(header::RETRY_AFTER)?.duration_since(now).unwrap_or_default())
        })
    }
}
