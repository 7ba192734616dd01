//! A request as a person or an agent reads it before it is sent.

use serde_json::{Map, Value, json};

use super::{Arguments, MASK, Masker, Payload, Request, SecretFields, is_secret_name};
use crate::openapi::is_file;

/// The exact request, with secrets masked and uploads given by their size.
pub fn preview(
    base_url: &str,
    request: &Request,
    arguments: &Arguments,
    masker: &Masker,
    fields: SecretFields<'_>,
) -> Value {
    let mut shown = json!({"method": request.method.as_str(), "url": url(base_url, request)});
    let chooses_reply = arguments.header.contains_key("Accept");
    let headers = request.headers.iter().filter(|(name, _)| chooses_reply || *name != http::header::ACCEPT);
    let headers: Map<_, _> =
        headers.map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into())).collect();
    if !headers.is_empty() {
        shown["headers"] = headers.into();
    }
    match (&request.payload, &arguments.body) {
        (Payload::Bytes(data), Some(body)) if is_file(body) && data.first() != Some(&b'{') => {
            shown["body"] = json!({"bytes": data.len()});
        }
        (Payload::Bytes(_), Some(body)) => shown["body"] = body.clone(),
        (Payload::Multipart(parts), _) => {
            let parts = parts.iter().map(|part| match &part.filename {
                Some(filename) => {
                    json!({&part.name: {"filename": filename, "media_type": part.media_type, "bytes": part.data.len()}})
                }
                None => json!({&part.name: String::from_utf8_lossy(&part.data)}),
            });
            shown["multipart"] = parts.collect();
        }
        _ => {}
    }
    masker.value(&mut shown, fields);
    shown
}

fn url(base_url: &str, request: &Request) -> String {
    let pairs = request.query.split('&').map(|pair| match pair.split_once('=') {
        Some((name, _)) if is_secret_name(name.trim_end_matches("%5D")) => format!("{name}={MASK}"),
        _ => pair.into(),
    });
    let base_url = request.base_url_or(base_url);
    let separator = if request.query.is_empty() { "" } else { "?" };
    format!("{base_url}{}{separator}{}", request.path, pairs.collect::<Vec<_>>().join("&"))
}
