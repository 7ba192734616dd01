//! The `McpGateway` resource as the API server holds it, and its status.
//!
//! Doc comments on the status types become `kubectl explain`.

use k8s_openapi::NamespaceResourceScope;
use kube::api::ObjectMeta;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::manifest::{API_VERSION, KIND};

pub const GROUP: &str = "gatewright.dev";
pub const VERSION: &str = "v1alpha1";
pub const PLURAL: &str = "mcpgateways";

#[derive(Clone, Debug, Default, Deserialize)]
pub struct McpGateway {
    pub metadata: ObjectMeta,
    /// Untyped, so that one spec that cannot be read does not break the watch of all.
    #[serde(default)]
    pub spec: Value,
    #[serde(default)]
    pub status: Status,
}

impl k8s_openapi::Resource for McpGateway {
    const API_VERSION: &'static str = API_VERSION;
    const GROUP: &'static str = GROUP;
    const KIND: &'static str = KIND;
    const VERSION: &'static str = VERSION;
    const URL_PATH_SEGMENT: &'static str = PLURAL;
    type Scope = NamespaceResourceScope;
}

impl k8s_openapi::Metadata for McpGateway {
    type Ty = ObjectMeta;

    fn metadata(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn metadata_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}

impl McpGateway {
    pub fn name(&self) -> &str {
        self.metadata.name.as_deref().unwrap_or_default()
    }

    pub fn namespace(&self) -> &str {
        self.metadata.namespace.as_deref().unwrap_or_default()
    }
}

/// What the operator last saw of the gateway.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Status {
    /// The generation of the spec that this status is about.
    pub observed_generation: i64,
    /// Ready, Reconciling, Stalled, Available and Degraded. Each message gives the cause and its cure.
    pub conditions: Vec<Condition>,
    /// The MCP endpoint to give to clients.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// The host that is routed to this gateway, which no other can then take.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    /// How many pods there are.
    pub replicas: i32,
    /// How many of them serve.
    pub ready_replicas: i32,
    /// The label selector of the pods, for autoscalers.
    pub selector: String,
    /// The upstream APIs, as the pods report them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<TargetReport>,
}

impl Status {
    pub fn condition(&self, kind: &str) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.kind == kind)
    }
}

/// One aspect of an object's state.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Condition {
    /// The aspect.
    #[serde(rename = "type")]
    pub kind: String,
    /// True, False or Unknown.
    pub status: String,
    /// The cause, in one word.
    pub reason: String,
    /// The cause and its cure.
    pub message: String,
    /// The generation of the spec that it is about.
    pub observed_generation: i64,
    /// When the status last changed.
    #[schemars(extend("format" = "date-time"))]
    pub last_transition_time: Option<String>,
}

impl Condition {
    pub fn holds(&self) -> bool {
        self.status == "True"
    }
}

/// One upstream API.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct TargetReport {
    /// The target's name.
    pub name: String,
    /// How many operations it offers.
    pub operations: usize,
    /// Ok, or the reason why calls to it fail.
    pub state: String,
}
