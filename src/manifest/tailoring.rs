//! Rules that fit an operation to agents: its arguments, and what is shown of its replies.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{AnyObject, RuleCall, Span};

/// Rules for the arguments of some operations.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ArgumentRule {
    /// Selectors of the operations.
    pub operations: Vec<String>,
    /// Values for the arguments that a call leaves out, such as `query.page_size: 25`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(with = "AnyObject")]
    pub defaults: BTreeMap<String, Value>,
    /// Query parameters of a read that name other objects. A name that nothing has is refused.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub names: BTreeMap<String, NameRule>,
}

/// Where the objects that a query parameter names are listed.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct NameRule {
    /// Lists them all, page by page.
    pub list: RuleCall,
    /// The parameter takes names, joined by commas. By default it takes one id, which the gateway
    /// puts in place of a name.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sends_names: bool,
}

/// What is shown of the JSON replies of some operations. Of several rules that match, all hold.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ReplyRule {
    /// Selectors of the operations.
    pub operations: Vec<String>,
    /// The fields of the object, or of each item of a list, that a call without `select` gives.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub show: Option<Vec<String>>,
    /// The query parameter by which the upstream itself selects fields. With `show`, only those
    /// that are needed are fetched.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fields_parameter: Option<String>,
    /// Fields, at any depth, that are left out unless `select` names them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hide: Vec<String>,
    /// Fields, at any depth, whose values are never shown.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mask: Vec<String>,
    /// The most characters or items of a field, at any depth. `.` is a reply that is a list.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub bounds: BTreeMap<String, usize>,
    /// Fields of private text. A result that holds one says so, and the command line warns.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub private: Vec<String>,
}

impl ReplyRule {
    /// Adds the restrictions of another rule.
    pub fn narrow(&mut self, other: &Self) {
        match (&mut self.show, &other.show) {
            (Some(own), Some(others)) => own.retain(|field| others.contains(field)),
            (own @ None, others) => own.clone_from(others),
            _ => {}
        }
        self.fields_parameter = self.fields_parameter.take().or_else(|| other.fields_parameter.clone());
        self.hide.extend_from_slice(&other.hide);
        self.mask.extend_from_slice(&other.mask);
        self.private.extend_from_slice(&other.private);
        for (field, most) in &other.bounds {
            self.bounds.entry(field.clone()).and_modify(|own| *own = (*own).min(*most)).or_insert(*most);
        }
    }
}

/// Plans a bulk call as one change for each of its ids, each with its own diff, rules and undo.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Split {
    /// The field of the body that lists the ids.
    pub each: String,
    /// The change for one of them. The id is the last variable of its path.
    pub into: RuleCall,
}

/// Follows a write that the upstream carries out later, and gives its reply as `{id, task}`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Task {
    /// Reads the task, as an object or as a list of one. `$reply` is the write's reply.
    pub read: RuleCall,
    /// The field of the task that holds its state.
    pub state: String,
    /// The states in which it has succeeded.
    pub succeeded: Vec<String>,
    /// The states in which it has failed.
    pub failed: Vec<String>,
    /// The field that holds the id of what it made. A dot leads into an object.
    pub id: String,
    /// How long to wait for it. The default is 5m.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Span>,
}
