//! The manifest's top level.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use super::{Auth, Expose, Limits, Secret, State, Target, Writes};

pub const API_VERSION: &str = "gatewright.dev/v1alpha1";
pub const KIND: &str = "McpGateway";

/// An MCP server for one or more HTTP APIs.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Manifest {
    /// `gatewright.dev/v1alpha1`
    pub api_version: String,
    /// `McpGateway`
    pub kind: String,
    pub metadata: Metadata,
    pub spec: Spec,
    // Present in what `kubectl get -o yaml` prints.
    #[serde(default, skip_serializing)]
    #[schemars(skip)]
    status: Option<serde::de::IgnoredAny>,
}

impl Manifest {
    pub fn new(name: impl Into<String>, spec: Spec) -> Self {
        let metadata = Metadata { name: name.into(), namespace: None };
        Self { api_version: API_VERSION.into(), kind: KIND.into(), metadata, spec, status: None }
    }
}

/// Kubernetes metadata. Only the name and namespace matter to the gateway.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct Metadata {
    /// Names the gateway in the journal, and its Service in a cluster.
    pub name: String,
    /// The namespace in a cluster.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
}

/// The APIs that a gateway serves, to whom, and how it runs.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Spec {
    /// The upstream APIs.
    pub targets: Vec<Target>,
    /// Tools that each hold some of a target's resources. Where a target has any, no tool reaches
    /// an operation that none of them holds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dispatchers: Vec<Dispatcher>,
    /// What agents may change. By default nothing: writes are only previewed.
    #[serde(default)]
    pub writes: Writes,
    /// Bounds on sizes, on rates and on work in progress.
    #[serde(default)]
    pub limits: Limits,
    /// Who may call the gateway. Required in a cluster, and on any address but loopback.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub auth: Option<Auth>,
    /// Where plans and the journal are kept.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<State>,
    /// The key ring that seals the journal, as `gatewright keys` makes it. Required with PostgreSQL.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub keys: Option<Secret>,
    /// The address at which clients reach the gateway, without /mcp. Defaults from expose.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub public_url: Option<Url>,
    /// The number of pods. Leave it out for one, or to let an autoscaler decide.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0))]
    pub replicas: Option<i32>,
    /// A route to the gateway from outside the cluster.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expose: Option<Expose>,
}

impl Spec {
    /// `publicUrl`, or else the exposed host over HTTPS.
    pub fn effective_public_url(&self) -> Option<Url> {
        let exposed = || Url::parse(&format!("https://{}", self.expose.as_ref()?.host)).ok();
        self.public_url.clone().or_else(exposed)
    }
}

/// One tool for a group of resources, called with a resource and an action.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Dispatcher {
    /// The tool's name: up to 40 letters, digits, `_` and `-`.
    pub name: String,
    /// The target that it calls. Needed where there are several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// Tells the agent what the tool is for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The resources that it holds, as `gatewright search` lists them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub resources: Vec<String>,
    /// Selectors of further operations that it holds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub include: Vec<String>,
}

impl Dispatcher {
    /// Whether it calls this target. Validation leaves `target` out only where there is just one.
    pub fn serves(&self, target: &Target) -> bool {
        self.target.as_ref().is_none_or(|name| *name == target.name)
    }
}
