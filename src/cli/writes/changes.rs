//! A file of changes, as the arguments of `plan_changes`.

use std::path::Path;

use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::{
    call::Failure,
    cli::files,
    manifest::{decode_text, from_yaml},
    openapi::yaml_to_json,
};

/// The file holds a list of changes, one change, `changes` with a `label`, or what `plan` printed.
pub fn read(path: &Path, label: Option<String>) -> Result<Value, Failure> {
    let faulty = |cause: String| Failure::invalid(format!("{}: {cause}", path.display()));
    let bytes = files::read(path).map_err(|cause| Failure::invalid(format!("{cause:#}")))?;
    // That reading finds every fault, a repeated key among them, and the next keeps every digit.
    from_yaml::<IgnoredAny>(&bytes).map_err(|cause| faulty(cause.to_string()))?;
    let json = yaml_to_json(&decode_text(&bytes).unwrap_or_default()).map_err(faulty)?;
    let mut arguments = match serde_json::from_str(&json).map_err(|cause| faulty(cause.to_string()))? {
        Value::Array(changes) => json!({"changes": changes}),
        Value::Object(plan) if plan.contains_key("plan") => json!({"plan": plan["plan"]}),
        Value::Object(change) if change.contains_key("operation") => json!({"changes": [change]}),
        Value::Object(arguments) => arguments.into(),
        _ => return Err(faulty("it must hold a list of changes, each with an `operation`".into())),
    };
    // A dash with nothing after it is an empty row.
    if let Some(Value::Array(changes)) = arguments.get_mut("changes") {
        changes.retain(|change| !change.is_null());
    }
    if let Some(label) = label {
        arguments["label"] = label.into();
    }
    Ok(arguments)
}
