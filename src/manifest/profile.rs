//! A profile: what is known of one API, as data.

mod adopt;
mod calls;

use std::{collections::BTreeMap, path::PathBuf};

pub use adopt::Adopted;
pub use calls::{Analysis, Case, Keyset, NamedCall};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Dispatcher, KeyRef, Origin, Policy, Undeclared, source::exactly_one};

/// The profiles that are built in: each one's name and text.
pub const PROFILES: &[(&str, &str)] = &include!("../../profiles/index.in");

/// Where a profile of your own is: exactly one of these.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ProfileSource {
    /// A key of a ConfigMap. Outside a cluster, the file NAME/KEY under --config-dir.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub config_map_key_ref: Option<KeyRef>,
    /// A file, relative to the manifest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(extend("x-local-only" = true))]
    pub file: Option<PathBuf>,
}

impl ProfileSource {
    /// `None` unless exactly one source is given.
    pub fn origin(&self) -> Option<Origin<'_>> {
        exactly_one([self.config_map_key_ref.as_ref().map(Origin::ConfigMap), self.file.as_deref().map(Origin::File)])
    }
}

/// The format is described in docs/profiles.md.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct Profile {
    /// The path at which the upstream serves its description.
    pub openapi: Option<String>,
    /// The path of the API below the upstream's root, where the description's paths leave it out.
    pub base_path: Option<String>,
    pub sign_in: SignInRule,
    pub headers: BTreeMap<String, String>,
    pub health_check: Option<String>,
    pub undeclared_arguments: Option<Undeclared>,
    pub exclude: Vec<String>,
    pub dispatchers: Vec<Dispatcher>,
    /// Better names, as `ACTION` or `RESOURCE.ACTION`, by the key or operationId of each operation.
    pub actions: BTreeMap<String, String>,
    pub switches: BTreeMap<String, Switch>,
    /// An OpenAPI Overlay, or just its actions.
    pub overlay: Option<Value>,
    pub policy: Policy,
    pub calls: Vec<NamedCall>,
    pub guidance: String,
    pub prompts: Vec<Prompt>,
}

/// How the credential is sent, unless the manifest says.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct SignInRule {
    pub header: Option<String>,
    pub prefix: Option<String>,
    pub query: Option<String>,
    pub cookie: Option<String>,
}

/// Operations that are offered only where the target turns them on.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Switch {
    pub operations: Vec<String>,
}

/// An MCP prompt.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Prompt {
    pub name: String,
    pub title: String,
    pub description: String,
    pub text: String,
}

impl Profile {
    /// The text of a built-in profile.
    pub fn built_in(name: &str) -> Option<&'static str> {
        PROFILES.iter().find(|(known, _)| *known == name).map(|(_, text)| *text)
    }
}
