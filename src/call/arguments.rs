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
    /// Sets the argument at a place such as `query.page` or `body.title`.
    pub fn set(&mut self, place: &str, value: Value) {
        if let Some((group, name)) = self.holder(place) {
            group.insert(name.into(), value);
        }
    }

    /// As [`Self::set`], unless it is given.
    pub fn set_default(&mut self, place: &str, value: &Value) {
        let is_parameter = !place.starts_with("body.");
        if let Some((group, name)) = self.holder(place)
            && group.get(name).is_none_or(|given| is_parameter && given.is_null())
        {
            group.insert(name.into(), value.clone());
        }
    }

    fn holder<'p>(&mut self, place: &'p str) -> Option<(&mut Map<String, Value>, &'p str)> {
        let (group, name) = place.split_once('.')?;
        let group = match group {
            "path" => &mut self.path,
            "query" => &mut self.query,
            "header" => &mut self.header,
            "cookie" => &mut self.cookie,
            "multipart" => self.multipart.get_or_insert_default(),
            _ => {
                // Some clients send a body as a string of JSON.
                let embedded =
                    self.body.as_ref().and_then(|body| serde_json::from_str::<Map<_, _>>(body.as_str()?).ok());
                self.body = embedded.map(Value::Object).or(self.body.take().filter(|body| !body.is_null()));
                self.body.get_or_insert_with(|| Map::new().into()).as_object_mut()?
            }
        };
        Some((group, name))
    }

    pub fn group(&self, location: Location) -> &Map<String, Value> {
        match location {
            Location::Path => &self.path,
            Location::Query => &self.query,
            Location::Header => &self.header,
            Location::Cookie => &self.cookie,
        }
    }
}
