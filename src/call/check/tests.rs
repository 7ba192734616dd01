mod agreement;
mod bodies;
mod parameters;

use serde_json::{Value, json};

use super::{CheckRules, check};
use crate::{call::Arguments, openapi::Description};

/// One operation at `/a`, written in YAML's flow style, with these named schemas.
fn api(method: &str, operation: &str, schemas: &str) -> Description {
    let text = format!("openapi: 3.1.0\npaths: {{/a: {{{method}: {operation}}}}}\ns: {schemas}");
    Description::parse(text.into()).unwrap()
}

/// The mended arguments, or the faults.
fn checked_by(rules: &CheckRules, description: &Description, arguments: Value) -> Result<Value, String> {
    let mut arguments: Arguments = serde_json::from_str(&arguments.to_string()).unwrap();
    check(description, &description.operations[0], &mut arguments, rules).map_err(|failure| failure.message)?;
    Ok(json!(arguments))
}

fn checked(description: &Description, arguments: Value) -> Result<Value, String> {
    checked_by(&CheckRules::default(), description, arguments)
}

#[track_caller]
fn assert_passes(description: &Description, arguments: Value) {
    assert_eq!(checked(description, arguments.clone()), Ok(arguments));
}

#[track_caller]
fn assert_refused(description: &Description, arguments: Value, fault: &str) {
    let faults = checked(description, arguments).unwrap_err();
    assert!(faults.contains(fault), "{faults}");
}
