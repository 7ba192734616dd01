//! The manifest's top level.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::{
    AnyObject, Approvals, Auth, Expose, Limits, NetworkPolicy, Resources, Secret, ServiceMonitor, State, Target,
    Tracing, WriteMode, Writes,
};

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

impl Metadata {
    /// `NAMESPACE/NAME`, or the name alone.
    pub fn full_name(&self) -> String {
        self.namespace.as_ref().map_or_else(|| self.name.clone(), |namespace| format!("{namespace}/{}", self.name))
    }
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
    /// How people hear of plans that wait for their approval.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approvals: Option<Approvals>,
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
    /// CPU and memory for each pod. Without it, 10m and 64Mi are requested and memory is limited to 512Mi.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resources: Option<Resources>,
    /// Labels that a pod's node must have.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub node_selector: BTreeMap<String, String>,
    /// As a Pod's tolerations.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Vec<AnyObject>")]
    pub tolerations: Vec<Value>,
    /// As a Pod's affinity.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<AnyObject>")]
    pub affinity: Option<Value>,
    /// As a Pod's topologySpreadConstraints. One with no labelSelector selects this gateway's pods.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Vec<AnyObject>")]
    pub topology_spread_constraints: Vec<Value>,
    /// The pods' PriorityClass.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub priority_class_name: Option<String>,
    /// Labels for the pods, of those that the operator's `allowed.podLabels` admits.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub pod_labels: BTreeMap<String, String>,
    /// Annotations for the pods, of those that the operator's `allowed.podAnnotations` admits.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub pod_annotations: BTreeMap<String, String>,
    /// Closes the pods to all but some peers. `{}` admits the gateway's own namespace.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub network_policy: Option<NetworkPolicy>,
    /// Has the Prometheus Operator scrape the pods. `{}` is enough.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub service_monitor: Option<ServiceMonitor>,
    /// Where the pods send traces. Outside a cluster, set OTEL_EXPORTER_OTLP_ENDPOINT.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tracing: Option<Tracing>,
}

impl Spec {
    /// Whether some or all writes to this target wait for a person.
    pub fn asks_approval(&self, target: &Target) -> bool {
        let mode = self.writes.narrowed(target.writes).mode;
        mode == WriteMode::Approved || (mode != WriteMode::Disabled && !target.require_approval.is_empty())
    }

    pub fn uses_approvals(&self) -> bool {
        self.targets.iter().any(|target| self.asks_approval(target))
    }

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
