//! Corrects a description by its profile, and writes each named call into it as an operation.
//!
//! A named call is then found, described and checked like any other operation. Its path is that of
//! the operation which it calls, with its action as a fragment: `GET /documents#search`.

use serde_json::{Map, Value, json};

use crate::{
    manifest::{Keyset, NamedCall, Profile},
    openapi::{Description, Location, Operation, Overlay},
};

/// The corrected description, and the overlay's targets that matched nothing.
pub fn amended(description: &Description, profile: &Profile) -> Result<(Description, Vec<String>), String> {
    let written = profile.overlay.as_ref().map(|overlay| overlay.get("actions").unwrap_or(overlay));
    let mut actions = match written {
        None => Vec::new(),
        Some(Value::Array(actions)) => actions.clone(),
        Some(_) => return Err("the overlay has no list of `actions`".into()),
    };
    for call in &profile.calls {
        if let Some(called) = called_by(description, call) {
            let item = json!({called.method.as_str().to_lowercase(): operation(description, called, call)});
            actions.push(json!({"target": "$.paths", "update": {path_of(called, call): item}}));
        }
    }
    let overlay = Overlay::new(&actions.into()).map_err(|cause| cause.to_string())?;
    description.bundle().load_with(Some(&overlay)).map_err(|cause| cause.to_string())
}

pub fn called_by<'a>(description: &'a Description, call: &NamedCall) -> Option<&'a Operation> {
    description.operations.iter().find(|each| each.key == call.operation || each.id.as_ref() == Some(&call.operation))
}

pub fn path_of(called: &Operation, call: &NamedCall) -> String {
    format!("{}#{}", called.path, call.action())
}

fn operation(description: &Description, called: &Operation, call: &NamedCall) -> Value {
    let in_path = description.signature(called).parameters.iter().filter(|each| each.location == Location::Path);
    let in_path = in_path.map(|each| {
        let schema = json!({"type": description.flatten(&each.schema).get("type").unwrap_or(&json!("string"))});
        json!({"name": each.name, "in": "path", "required": true, "schema": schema})
    });
    let mut parameters: Vec<_> = in_path.collect();
    let mut operation = json!({"operationId": call.name, "summary": call.summary, "description": call.description, "tags": called.tags});
    if called.method.is_safe() {
        let own = call.arguments.clone().into_iter().chain(call.keyset.iter().flat_map(|_| paging()));
        parameters.extend(own.map(|(name, schema)| {
            json!({"name": name, "in": "query", "required": call.required.contains(&name), "schema": schema})
        }));
    } else {
        let schema = json!({"type": "object", "properties": call.arguments, "required": call.required, "additionalProperties": false});
        let content = json!({"application/json": {"schema": schema}});
        operation["requestBody"] = json!({"required": !call.required.is_empty(), "content": content});
    }
    operation["parameters"] = parameters.into();
    operation
}

fn paging() -> Map<String, Value> {
    let limit =
        json!({"type": "integer", "minimum": 1, "maximum": Keyset::LARGEST_PAGE, "default": Keyset::USUAL_PAGE});
    let cursor = json!({"type": "string", "description": "As `next` gives it"});
    Map::from_iter([("limit".into(), limit), ("cursor".into(), cursor)])
}
