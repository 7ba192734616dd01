//! Rules about writes: what may change, what must exist, and how a change is seen and undone.

use std::{borrow::Cow, collections::BTreeMap};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{AnyObject, Split, Task};

/// Rules for some write operations. Of several that match, every restriction holds.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct WriteRule {
    /// Selectors of the operations.
    pub operations: Vec<String>,
    /// The rule holds only for calls with all of these values, such as `body.method: remove_tag`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(with = "AnyObject")]
    pub when: BTreeMap<String, Value>,
    /// The only fields of the body that may be written.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub writable: Option<Vec<String>>,
    /// Fields that change on their own. They make no plan stale, and are not restored.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub volatile: Vec<String>,
    /// Fields, at any depth, whose values are kept out of diffs and the journal. A change to one
    /// cannot be undone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub private: Vec<String>,
    /// Rules for single fields of the body, by name. A dot leads into an object.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub fields: BTreeMap<String, FieldRule>,
    /// Values that a call may not have, such as `path.id: [1, 2]`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(with = "AnyObject")]
    pub protected_arguments: BTreeMap<String, Value>,
    /// The read that shows what the operation changes or creates, where it is not the GET at the
    /// same path or needs further arguments.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub read: Option<RuleCall>,
    /// Whether success means that a new object was made. By default only status 201 does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub creates: Option<bool>,
    /// The call that undoes the operation, such as one that restores from a trash.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub restore: Option<RuleCall>,
    /// Plans a bulk call as one change for each of its ids.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub split: Option<Split>,
    /// Follows the task that the operation starts, to the object that it makes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task: Option<Task>,
}

/// Rules for one field.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct FieldRule {
    /// Values that the field must never lose. With `refers`, a name stands for its id.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Vec<AnyValue>")]
    pub protected: Vec<Value>,
    /// The field holds ids of objects that must exist. A name may be given in place of an id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refers: Option<Reference>,
    /// Where a read has the value as it is written, such as `labels.id` for the ids in a list of
    /// objects.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub read_as: Option<String>,
    /// What to write to make the field read as null again, such as `0` or `[]`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<AnyValue>")]
    pub unset: Option<Value>,
    /// In a list of objects, the member that tells them apart, for `$add` and `$remove`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
}

/// Where the objects that a field refers to are found: by `list`, `read` or both.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Reference {
    /// Lists them all, page by page. Needed for names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub list: Option<RuleCall>,
    /// Lists further ones, such as those of a repository's owner. It may be refused, or answer 404.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub also_list: Option<RuleCall>,
    /// Reads one. The id is the last variable of its path.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub read: Option<RuleCall>,
    /// The field of such an object that holds its id. The default is `id`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// The field that holds its name. The default is `name`, or else `title`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The field that holds its parent's id, where a list must hold the ancestors of its members.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
}

/// A call that the gateway makes on behalf of a write.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RuleCall {
    /// Its key or operationId.
    pub operation: String,
    /// Its argument groups. A text such as `$path.id`, `$body.name` or, after a create, `$reply.id`
    /// stands for that value of the write. Path variables that the write has too need not be given.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    #[schemars(with = "AnyObject")]
    pub arguments: Map<String, Value>,
}

impl WriteRule {
    /// The calls that it names, each with its place in the rule.
    pub fn calls(&self) -> impl Iterator<Item = (String, &RuleCall)> {
        let references = self.fields.iter().filter_map(|(name, field)| Some((name, field.refers.as_ref()?)));
        let lookups = references.flat_map(|(name, refers)| {
            [("list", &refers.list), ("alsoList", &refers.also_list), ("read", &refers.read)]
                .map(|(key, call)| (format!("fields.{name}.refers.{key}"), call))
        });
        let own = [("read".to_owned(), &self.read), ("restore".to_owned(), &self.restore)];
        let split = self.split.iter().map(|split| ("split.into".to_owned(), &split.into));
        let task = self.task.iter().map(|task| ("task.read".to_owned(), &task.read));
        own.into_iter()
            .chain(lookups)
            .filter_map(|(place, call)| Some((place, call.as_ref()?)))
            .chain(split)
            .chain(task)
    }
}

/// The schema of any JSON value, in the form that a CRD accepts.
pub struct AnyValue;

impl JsonSchema for AnyValue {
    fn schema_name() -> Cow<'static, str> {
        "AnyValue".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"x-kubernetes-preserve-unknown-fields": true})
    }
}
