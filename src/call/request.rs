//! An HTTP exchange as plain data, with no host and no credential.

use bytes::Bytes;
use http::{HeaderMap, Method, StatusCode};

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub method: Method,
    /// Percent-encoded, and relative to the target's base URL.
    pub path: String,
    /// Percent-encoded, without the `?`.
    pub query: String,
    pub headers: HeaderMap,
    pub payload: Payload,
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
