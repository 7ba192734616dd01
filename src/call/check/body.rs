//! Which of an operation's bodies a call gives, and whether it is sound.

use serde_json::Value;

use super::{
    Checker,
    findings::{Findings, listing},
    walk::{Manner, Walker, check_file, is_file, wrong_type},
};
use crate::{
    call::Arguments,
    openapi::{Body, BodyKind, Location, Signature, Style, Types, essence, overrides_method},
};

/// The declared body that the arguments are for: by `content_type`, or else by what they hold.
pub fn body_for<'a>(signature: &'a Signature, arguments: &Arguments) -> Option<&'a Body> {
    use BodyKind::{Binary, Form, Json, Multipart, Text};
    let suited = || signature.bodies.iter().filter(|body| arguments.multipart.is_none() || body.kind == Multipart);
    let of_kind = |kinds: &[BodyKind]| kinds.iter().find_map(|kind| suited().find(|body| body.kind == *kind));
    if let Some(wanted) = &arguments.content_type {
        return named(suited, wanted);
    }
    let holds_file = |value: &Value| is_file(value) || value.as_array().is_some_and(|items| items.iter().any(is_file));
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

fn is_structure(text: &str) -> bool {
    text.trim_start().starts_with(['{', '['])
}

/// The body of this media type, or else of a range that holds it and is written the same way.
fn named<'a, Bodies: Iterator<Item = &'a Body>>(bodies: impl Fn() -> Bodies, wanted: &str) -> Option<&'a Body> {
    let (kind, wanted) = (BodyKind::of(wanted), essence(wanted).to_ascii_lowercase());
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

impl Checker<'_> {
    pub(super) fn body(&self, arguments: &mut Arguments, findings: &mut Findings) {
        let signature = self.signature;
        // Clients that must fill every argument give these for "none".
        let is_blank = |value: &Value| value.as_object().is_some_and(serde_json::Map::is_empty);
        let takes_none = signature.bodies.is_empty() || arguments.multipart.as_ref().is_some_and(|all| !all.is_empty());
        arguments.body.take_if(|body| takes_none && (body.is_null() || is_blank(body)));
        let takes_parts = signature.bodies.iter().any(|body| body.kind == BodyKind::Multipart);
        arguments.multipart.take_if(|fields| fields.is_empty() && (!takes_parts || arguments.body.is_some()));
        arguments.body.take_if(|body| body.is_null() && !signature.body_required && !self.takes_null());

        let name = if arguments.multipart.is_some() { "multipart" } else { "body" };
        let is_given = arguments.body.is_some() || arguments.multipart.is_some();
        let body = match body_for(signature, arguments) {
            _ if arguments.body.is_some() && arguments.multipart.is_some() => {
                return findings.within("body", Findings::fault("cannot be given with `multipart`"));
            }
            Some(body) if is_given => body,
            Some(body) if signature.body_required => {
                let name = if body.kind == BodyKind::Multipart { "multipart" } else { "body" };
                return findings.within(name, Findings::fault("is required"));
            }
            _ if !is_given && !signature.body_required => return,
            _ if signature.bodies.is_empty() => {
                return findings.within(name, Findings::fault("is not taken by this operation"));
            }
            _ => {
                let name = if arguments.content_type.is_some() { "content_type" } else { name };
                let offered = listing(signature.bodies.iter().map(|body| &body.media_type));
                return findings
                    .within(name, Findings::fault(format!("does not suit this operation, whose body is {offered}")));
            }
        };
        let mut value = arguments.multipart.take().map(Value::Object).or(arguments.body.take()).unwrap_or_default();
        findings.within(name, self.content(body, &mut value));
        match value {
            Value::Object(fields) if body.kind == BodyKind::Multipart => arguments.multipart = Some(fields),
            value => arguments.body = Some(value),
        }
        // Mending may have changed what the body looks like, but not the type it was checked as.
        if !body_for(signature, arguments).is_some_and(|chosen| std::ptr::eq(chosen, body)) {
            arguments.content_type = Some(body.media_type.clone());
        }
    }

    fn takes_null(&self) -> bool {
        let types = |body: &Body| self.description.flatten(&body.schema).types();
        self.signature.bodies.first().map(types).is_some_and(|types| types != Types::ANY && types.has(Types::NULL))
    }

    fn content(&self, body: &Body, value: &mut Value) -> Findings {
        let has_fields = matches!(body.kind, BodyKind::Form | BodyKind::Multipart);
        if !has_fields && body.kind != BodyKind::Json {
            return self.raw(body, value);
        }
        // A schema that takes anything would take JSON text as a string, which is never what is meant.
        if value.is_string() && (has_fields || body.schema.as_object().is_some_and(serde_json::Map::is_empty)) {
            *value = Types::OBJECT.or(Types::ARRAY).convert(value).unwrap_or_else(|| value.take());
        }
        if has_fields && !value.is_object() {
            return wrong_type(Types::OBJECT, value);
        }
        let manner = Manner {
            open: self.allows_undeclared(),
            in_pairs: has_fields,
            takes_files: body.kind == BodyKind::Multipart,
            merges: body.media_type.contains("merge-patch"),
        };
        let mut findings = Walker::new(self.description, manner).settle(&body.schema, value);
        for (key, member) in value.as_object().into_iter().flatten() {
            // Frameworks pool a form's fields with the query, and a form spreads an object's keys.
            let spreads =
                body.encodings.iter().any(|(name, how)| name == key && how.explode && how.style != Style::DeepObject);
            let inner = member.as_object().filter(|_| spreads).into_iter().flat_map(serde_json::Map::keys);
            let is_credential = || {
                has_fields
                    && self.description.is_reserved(Location::Query, key)
                    && !self.description.flatten(&body.schema).fields().contains_key(&**key)
            };
            if !findings.is_full() && (inner.chain([key]).any(|name| overrides_method(name)) || is_credential()) {
                findings
                    .within(&**key, Findings::fault("could change the request's method or credential; leave it out"));
            }
        }
        findings
    }

    /// Text or bytes, which are sent as they are.
    fn raw(&self, body: &Body, value: &Value) -> Findings {
        if is_file(value) {
            let mut findings = check_file(value);
            // Fields sent as a file would pass every check and rule unseen.
            let kind = value["media_type"].as_str().map_or(BodyKind::Binary, BodyKind::of);
            let is_offered = self.signature.bodies.iter().any(|body| body.kind == BodyKind::Json);
            if matches!(kind, BodyKind::Form | BodyKind::Multipart) || (kind == BodyKind::Json && is_offered) {
                findings.within("media_type", Findings::fault("names a body of fields; give those as they are"));
            }
            return findings;
        }
        // Many servers read a text as JSON whatever its type.
        let fields = value.as_str().filter(|text| is_structure(text)).and_then(|text| serde_json::from_str(text).ok());
        let fields: serde_json::Map<_, _> = fields.unwrap_or_default();
        if fields.keys().any(|name| overrides_method(name)) {
            return Findings::fault("has a field that could change the request's method; leave it out");
        }
        // JSON is YAML too.
        let is_structured = value.is_object() || value.is_array();
        if value.is_null() || (is_structured && !essence(&body.media_type).ends_with("yaml")) {
            return Findings::fault(format!(
                "must be {} as text, or a file: {{media_type, data_base64}}",
                listing([&body.media_type])
            ));
        }
        Findings::default()
    }
}
