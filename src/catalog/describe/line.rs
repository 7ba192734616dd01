//! An operation's arguments in one line: `path {id: integer} query {state?: open|closed, +3 more}`.

use super::{
    arguments::{group, main_body, shown},
    shape::type_names,
};
use crate::openapi::{Body, BodyKind, Description, Flat, Location, Operation, Types, clip};

/// Bytes for one group: past the first, only required arguments are listed, and past the second none.
const ROOM_FOR_OPTIONAL: usize = 170;
const ROOM_FOR_REQUIRED: usize = 400;
const CROWD: usize = 16;
const LONGEST_VALUES: usize = 60;

/// Enough to call the operation. `?` marks what is optional, and a name with no type takes a string.
pub fn signature_line(description: &Description, operation: &Operation, hidden: &[(Location, String)]) -> String {
    let signature = description.signature(operation);
    let mut groups = Vec::new();
    for location in Location::ALL {
        let parameters = shown(signature, hidden, location);
        let members: Vec<_> =
            parameters.map(|one| (&*one.name, one.required, description.flatten(&one.schema))).collect();
        groups.extend((!members.is_empty()).then(|| format!("{} {}", location.name(), braced(members, false))));
    }
    if let Some(body) = main_body(description, operation) {
        groups.push(format!("{} {}", group(body), of_body(description, body)));
    }
    groups.join(" ")
}

fn of_body(description: &Description, body: &Body) -> String {
    let flat = description.flatten(&body.schema);
    match body.kind {
        BodyKind::Text => format!("{} text", clip(&body.media_type, LONGEST_VALUES)),
        BodyKind::Binary => "{media_type, data_base64}".into(),
        _ if flat.types() == Types::ARRAY => format!("[{}]", of_object(&flat.items(), false)),
        kind => of_object(&flat, kind == BodyKind::Multipart),
    }
}

fn of_object(flat: &Flat<'_>, takes_files: bool) -> String {
    let first = flat.alternatives().find(|alternative| alternative.get("properties").is_some());
    let fields = first.as_ref().unwrap_or(flat).fields();
    let members = fields.iter().map(|(name, field)| (*name, field.required, field.flatten()));
    let members: Vec<_> = members.filter(|(.., flat)| !flat.is("readOnly")).collect();
    match first {
        _ if members.is_empty() => type_names(flat),
        Some(_) => braced(members, takes_files) + "|…",
        None => braced(members, takes_files),
    }
}

fn braced(mut members: Vec<(&str, bool, Flat<'_>)>, takes_files: bool) -> String {
    // Where only some will fit, the short names are the general ones: `name` before `name__icontains`.
    let is_crowded = members.len() > CROWD;
    members.sort_by_key(|(name, required, flat)| {
        (!required).then(|| (flat.is("deprecated"), if is_crowded { name.len() } else { 0 }))
    });
    let mut listed = Vec::new();
    let mut length = 0;
    for (name, required, flat) in &members {
        if length > if *required { ROOM_FOR_REQUIRED } else { ROOM_FOR_OPTIONAL } {
            listed.push(format!("+{} more", members.len() - listed.len()));
            break;
        }
        let name = format!("{}{}", clip(name, 80), if *required { "" } else { "?" });
        let kind = match flat.get("items") {
            Some(_) => format!("[{}]", kind(&flat.items(), takes_files)),
            None => kind(flat, takes_files),
        };
        let member = if kind == "string" { name } else { format!("{name}: {kind}") };
        length += member.len() + 2;
        listed.push(member);
    }
    format!("{{{}}}", listed.join(", "))
}

fn kind(flat: &Flat<'_>, takes_files: bool) -> String {
    let plain = |value: &serde_json::Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    match flat.values() {
        _ if takes_files && flat.is_binary() => "file".into(),
        Some(values) => {
            let first: Vec<_> = values.iter().take(LONGEST_VALUES).map(plain).collect();
            clip(&first.join("|"), LONGEST_VALUES).into()
        }
        None => type_names(flat).trim_end_matches("|null").into(),
    }
}
