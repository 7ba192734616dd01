//! The kinds of object that the operator makes, and the labels that mark them.

use kube::api::ApiResource;

/// Holds the gateway's name, on everything made for it. Watches select by it.
pub const GATEWAY_LABEL: &str = "gatewright.dev/gateway";
/// Holds the hash of a pod's template, which tells the pods of the present spec from older ones.
pub const REVISION_ANNOTATION: &str = "gatewright.dev/revision";
pub const FIELD_MANAGER: &str = "gatewright";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Service,
    NetworkPolicy,
    PersistentVolumeClaim,
    ConfigMap,
    Deployment,
    PodDisruptionBudget,
    Ingress,
    HttpRoute,
    ServiceMonitor,
}

impl Kind {
    pub const ALL: [Self; 9] = [
        Self::Service,
        Self::NetworkPolicy,
        Self::PersistentVolumeClaim,
        Self::ConfigMap,
        Self::Deployment,
        Self::PodDisruptionBudget,
        Self::Ingress,
        Self::HttpRoute,
        Self::ServiceMonitor,
    ];

    pub fn resource(self) -> ApiResource {
        let (api_version, kind, plural) = match self {
            Self::Service => ("v1", "Service", "services"),
            Self::NetworkPolicy => ("networking.k8s.io/v1", "NetworkPolicy", "networkpolicies"),
            Self::PersistentVolumeClaim => ("v1", "PersistentVolumeClaim", "persistentvolumeclaims"),
            Self::ConfigMap => ("v1", "ConfigMap", "configmaps"),
            Self::Deployment => ("apps/v1", "Deployment", "deployments"),
            Self::PodDisruptionBudget => ("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets"),
            Self::Ingress => ("networking.k8s.io/v1", "Ingress", "ingresses"),
            Self::HttpRoute => ("gateway.networking.k8s.io/v1", "HTTPRoute", "httproutes"),
            Self::ServiceMonitor => ("monitoring.coreos.com/v1", "ServiceMonitor", "servicemonitors"),
        };
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        ApiResource {
            group: group.into(),
            version: version.into(),
            api_version: api_version.into(),
            kind: kind.into(),
            plural: plural.into(),
        }
    }

    /// The project whose CRD this is, where a plain cluster lacks the kind.
    pub fn add_on(self) -> Option<&'static str> {
        match self {
            Self::HttpRoute => Some("the Gateway API"),
            Self::ServiceMonitor => Some("the Prometheus Operator"),
            _ => None,
        }
    }

    /// Whether later objects rest on it. A route must not lead to a stranger's Service, nor a pod
    /// mount a stranger's volume.
    pub fn is_foundation(self) -> bool {
        use Kind::*;
        matches!(self, Service | NetworkPolicy | PersistentVolumeClaim | ConfigMap | Deployment)
    }

    pub fn is_route(self) -> bool {
        matches!(self, Self::Ingress | Self::HttpRoute)
    }
}
