//! A call's arguments, grouped by where they go.

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use crate::openapi::Location;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Arguments {
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub path: Map<String, Value>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub query: Map<String, Value>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub header: Map<String, Value>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub cookie: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "even_null")]
    pub body: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub multipart: Option<Map<String, Value>>,
    /// Chooses among the operation's body types.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content_type: Option<String>,
}

/// Reads a field that is there as `Some`, even if it is null.
pub fn even_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

impl Arguments {
    pub fn group(&self, location: Location) -> &Map<String, Value> {
        match location {
            Location::Path => &self.path,
            Location::Query => &self.query,
            Location::Header => &self.header,
            Location::Cookie => &self.cookie,
        }
    }
}
