//! A change as a caller asks for it.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::call::Arguments;

/// An operation of some target, with its arguments.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Address {
    pub operation: String,
    pub arguments: Arguments,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Change {
    /// Needed only where the operation is ambiguous. A planned change always has it.
    pub target: Option<String>,
    pub address: Address,
    pub reason: Option<String>,
    pub confidence: Option<Value>,
    /// Values, by dotted field name, that the object must have.
    pub expect: Map<String, Value>,
}

/// Rewrites a value through its JSON form. It stays as it was if the edit leaves no valid one.
pub(super) fn rewrite<T: Serialize + for<'de> Deserialize<'de>>(value: &mut T, edit: impl FnOnce(&mut Value)) {
    let mut json = serde_json::json!(value);
    edit(&mut json);
    if let Ok(edited) = T::deserialize(json) {
        *value = edited;
    }
}
