//! Which of an operation's bodies a call gives.

use serde_json::Value;

use crate::{
    call::{Arguments, media},
    openapi::{Body, BodyKind, Signature, essence, holds_file, is_file},
};

/// The declared body that the arguments are for: by `content_type`, or else by what they hold.
pub fn body_for<'a>(signature: &'a Signature, arguments: &Arguments) -> Option<&'a Body> {
    use BodyKind::{Binary, Form, Json, Multipart, Text};
    let suited = || signature.bodies.iter().filter(|body| arguments.multipart.is_none() || body.kind == Multipart);
    let of_kind = |kinds: &[BodyKind]| kinds.iter().find_map(|kind| suited().find(|body| body.kind == *kind));
    if let Some(wanted) = &arguments.content_type {
        return named(suited, wanted);
    }
    let by_content = match &arguments.body {
        Some(file) if is_file(file) => {
            let wanted = file["media_type"].as_str().unwrap_or_default();
            named(|| suited().filter(|body| matches!(body.kind, Binary | Text)), wanted)
                .or_else(|| of_kind(&[Binary, Text]))
        }
        Some(Value::Object(fields)) if fields.values().any(holds_file) => of_kind(&[Multipart]),
        // Of the patches, only RFC 6902's is a list.
        Some(Value::Array(_)) if suited().next().is_some_and(|body| body.media_type.contains("merge-patch")) => {
            suited().find(|body| body.media_type.contains("json-patch"))
        }
        Some(Value::Object(_)) => {
            suited().find(|body| matches!(body.kind, Json | Form | Multipart) && !is_list_of_steps(body))
        }
        Some(Value::String(text)) if !is_structure(text) && !signature.body_undeclared => {
            let takes_json_text = suited().any(|body| body.kind == Json && body.schema["type"] == "string");
            of_kind(&[Text]).filter(|_| !takes_json_text)
        }
        _ => None,
    };
    by_content.or_else(|| suited().next())
}

fn is_list_of_steps(body: &Body) -> bool {
    body.media_type.contains("json-patch") && body.schema["type"] == "array"
}

pub(super) fn is_structure(text: &str) -> bool {
    text.trim_start().starts_with(['{', '['])
}

/// The body of this media type, or else of a range that holds it and is written the same way.
fn named<'a, Bodies: Iterator<Item = &'a Body>>(bodies: impl Fn() -> Bodies, wanted: &str) -> Option<&'a Body> {
    let (kind, wanted) = (BodyKind::of(wanted), media::essence(wanted));
    let in_range = |body: &&Body| {
        let range = essence(&body.media_type).split_once('*');
        range.is_some_and(|(start, end)| wanted.starts_with(start) && (end == "/*" || wanted.ends_with(end)))
    };
    let is_raw = |kind| matches!(kind, BodyKind::Text | BodyKind::Binary);
    let is_fields = matches!(kind, BodyKind::Form | BodyKind::Multipart);
    bodies()
        .find(|body| essence(&body.media_type).eq_ignore_ascii_case(&wanted))
        .or_else(|| bodies().filter(in_range).find(|body| body.kind == kind))
        .or_else(|| {
            // JSON that `*/*` admits is still checked as JSON, where the operation takes that.
            let raw = bodies().filter(in_range).find(|body| is_raw(body.kind) && !is_fields)?;
            bodies().find(|body| kind == BodyKind::Json && body.kind == kind).or(Some(raw))
        })
}
