//! RFC 6902 patches, seen as the top-level fields that they change.

use indexmap::IndexSet;
use serde_json::{Value, json};

fn unescape(token: &str) -> String {
    token.replace("~1", "/").replace("~0", "~")
}

/// The top-level fields that the steps write to. `None` if one of them writes the whole document.
pub fn touched(steps: &[Value]) -> Option<IndexSet<String>> {
    let writing = steps.iter().filter(|step| step["op"] != "test");
    let pointers = writing.flat_map(|step| [Some(&step["path"]), (step["op"] == "move").then(|| &step["from"])]);
    pointers.flatten().map(|pointer| pointer.as_str()?.split('/').nth(1).map(unescape)).collect()
}

/// The document after the steps, if they all apply.
pub fn applied(steps: &[Value], mut document: Value) -> Option<Value> {
    for step in steps {
        let (path, from) = (step["path"].as_str()?, step["from"].as_str());
        let value = match step["op"].as_str()? {
            "test" => continue,
            "add" => step["value"].clone(),
            "replace" => remove(&mut document, path).map(|_| step["value"].clone())?,
            "copy" => document.pointer(from?)?.clone(),
            "move" => remove(&mut document, from?)?,
            _ => {
                remove(&mut document, path)?;
                continue;
            }
        };
        let (parent, key) = path.rsplit_once('/')?;
        match document.pointer_mut(parent)? {
            Value::Array(items) if key == "-" => items.push(value),
            Value::Array(items) => items.insert(key.parse().ok().filter(|at| *at <= items.len())?, value),
            other => drop(other.as_object_mut()?.insert(unescape(key), value)),
        }
    }
    Some(document)
}

fn remove(document: &mut Value, pointer: &str) -> Option<Value> {
    let (parent, key) = pointer.rsplit_once('/')?;
    match document.pointer_mut(parent)? {
        Value::Array(items) => Some(items.remove(key.parse().ok().filter(|at| *at < items.len())?)),
        other => other.as_object_mut()?.shift_remove(&unescape(key)),
    }
}

/// The step that gives a field this value, or removes it. `add` replaces a member that exists.
pub fn setting(path: &[String], value: Option<Value>) -> Value {
    let pointer: String = path.iter().map(|key| format!("/{}", key.replace('~', "~0").replace('/', "~1"))).collect();
    value
        .map_or(json!({"op": "remove", "path": pointer}), |value| json!({"op": "add", "path": pointer, "value": value}))
}

pub fn is_one(body: &Value) -> bool {
    let is_step = |step: &Value| step["op"].is_string() && step["path"].is_string();
    body.as_array().is_some_and(|steps| !steps.is_empty() && steps.iter().all(is_step))
}
