//! Rules about an API that its description does not state.

use std::{collections::BTreeMap, path::PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{ArgumentRule, KeyRef, Origin, ReplyRule, WriteRule};

/// Rules about an API's operations and fields: written here, or in the one file or ConfigMap key
/// that this names.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Policy {
    /// A key of a ConfigMap that holds the rules.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub config_map_key_ref: Option<KeyRef>,
    /// A file that holds the rules, relative to the manifest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(extend("x-local-only" = true))]
    pub file: Option<PathBuf>,
    /// Effects that replace the gateway's own verdict. Of several that match, the strongest counts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub effects: Vec<EffectRule>,
    /// Rules about writes: what may change, what must exist, and how a change is seen and undone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub writes: Vec<WriteRule>,
    /// Default arguments, and filters whose names must exist.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub arguments: Vec<ArgumentRule>,
    /// Fields of replies that are hidden, masked or bounded.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub replies: Vec<ReplyRule>,
}

impl Policy {
    /// Where the rules are, unless they are written in place.
    pub fn origin(&self) -> Option<Origin<'_>> {
        let config_map = self.config_map_key_ref.as_ref().map(Origin::ConfigMap);
        config_map.or(self.file.as_deref().map(Origin::File))
    }

    /// Whether a source is given together with anything else, which would then be ignored.
    pub(super) fn is_ambiguous(&self) -> bool {
        let rules = Self { config_map_key_ref: None, file: None, ..self.clone() };
        let parts = [self.config_map_key_ref.is_some(), self.file.is_some(), rules != Self::default()];
        parts.into_iter().filter(|given| *given).count() > 1
    }
}

/// Declares the effect of some operations.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct EffectRule {
    /// Selectors of the operations.
    pub operations: Vec<String>,
    /// One of read, write, destructive and sensitive.
    pub effect: Effect,
    /// The rule holds only for calls with all of these values, such as `body.method: delete`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(with = "AnyObject")]
    pub when: BTreeMap<String, Value>,
}

// Ordered from the mildest to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    Read,
    Write,
    Destructive,
    Sensitive,
}

/// The schema of an object with any keys and values, in the form that a CRD accepts.
pub struct AnyObject;

impl JsonSchema for AnyObject {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "AnyObject".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"type": "object", "x-kubernetes-preserve-unknown-fields": true})
    }
}
