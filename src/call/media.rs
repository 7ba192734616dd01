//! What a media type's name says about its content.

use std::borrow::Cow;

use crate::{manifest::lowered, openapi::BodyKind};

pub(super) const FORM: &str = "application/x-www-form-urlencoded";

/// The name without its parameters, in lower case.
pub(super) fn essence(name: &str) -> Cow<'_, str> {
    lowered(crate::openapi::essence(name))
}

pub fn is_json(name: &str) -> bool {
    BodyKind::of(name) == BodyKind::Json
}

pub(super) fn is_form(name: &str) -> bool {
    essence(name) == FORM
}

pub(super) fn is_json_lines(essence: &str) -> bool {
    ["ndjson", "jsonl", "jsonlines", "json-lines", "json-seq", "stream+json"].iter().any(|end| essence.ends_with(end))
}

pub(super) fn is_text(essence: &str) -> bool {
    let endings = ["xml", "yaml", "toml", "javascript", "csv", "sql", "graphql", "x-sh", "x-www-form-urlencoded"];
    essence.starts_with("text/") || essence.starts_with("message/") || endings.iter().any(|end| essence.ends_with(end))
}

/// The image types that MCP clients show to a model.
pub(super) fn is_image(essence: &str) -> bool {
    matches!(essence, "image/png" | "image/jpeg" | "image/gif" | "image/webp")
}
