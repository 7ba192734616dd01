//! A place in a sorted list that stays right when the items before it leave.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Failure;

/// The value that the last item was sorted by, and the ids of all items so far that have it.
#[derive(Default, Deserialize, Serialize)]
pub struct Cursor(Option<Value>, Vec<Value>);

impl Cursor {
    pub fn read(text: &str) -> Result<Self, Failure> {
        let cursor = BASE64_URL_SAFE_NO_PAD.decode(text).ok().and_then(|json| serde_json::from_slice(&json).ok());
        cursor.ok_or_else(|| {
            Failure::invalid("query.cursor is not as `next` gave it").hint("Leave it out to start again.")
        })
    }

    pub fn text(&self) -> String {
        BASE64_URL_SAFE_NO_PAD.encode(serde_json::json!(self).to_string())
    }

    /// Where the next page starts, this value included.
    pub fn start(&self) -> Option<&Value> {
        self.0.as_ref()
    }

    /// How many items the next page may repeat.
    pub fn repeats(&self) -> usize {
        self.1.len()
    }

    pub fn has_passed(&self, item: &Value) -> bool {
        self.1.contains(&item["id"])
    }

    pub fn pass(&mut self, item: &Value, field: &str) {
        if self.start() != item.get(field) {
            *self = Self(item.get(field).cloned(), Vec::new());
        }
        self.1.push(item["id"].clone());
    }
}
