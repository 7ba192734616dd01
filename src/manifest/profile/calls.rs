//! Named calls: an operation with a few plain arguments.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct NamedCall {
    /// Its key for `call_operation`.
    pub name: String,
    /// Its action within the resource of its operation. The default is its name.
    pub action: Option<String>,
    pub summary: String,
    #[serde(default)]
    pub description: String,
    pub operation: String,
    /// A JSON Schema for each. They go in `query` for a GET, and else in `body`.
    #[serde(default)]
    pub arguments: Map<String, Value>,
    #[serde(default)]
    pub required: Vec<String>,
    /// The operation's arguments by place. One that needs a missing `$query.name` is left out.
    #[serde(default)]
    pub sends: BTreeMap<String, Value>,
    #[serde(default)]
    pub select: Vec<String>,
    #[serde(default)]
    pub cases: Vec<Case>,
    /// The argument that shortens the bounds on the reply's fields.
    pub length: Option<String>,
    pub keyset: Option<Keyset>,
    pub analysis: Option<Analysis>,
}

/// What a call adds where its own arguments have these values.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub when: Map<String, Value>,
    #[serde(default)]
    pub sends: BTreeMap<String, Value>,
    #[serde(default)]
    pub select: Vec<String>,
}

/// Paging by the last item's value, which skips nothing when earlier items leave the list.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Keyset {
    /// The field that the list is sorted by.
    pub field: String,
    /// The place of the filter that starts the list at a value of that field, the value included.
    pub from: String,
    /// The place of the page size.
    pub size: String,
}

/// A report on all pages of a list.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub enum Analysis {
    /// The items by the count in this field.
    Usage(String),
    /// The items that may be one and the same, by the name in this field.
    Duplicates(String),
}

impl NamedCall {
    pub fn action(&self) -> &str {
        self.action.as_deref().unwrap_or(&self.name)
    }
}

impl Keyset {
    pub const USUAL_PAGE: usize = 25;
    pub const LARGEST_PAGE: usize = 100;
}
