//! What the platform team decides, for all gateways.

use std::net::SocketAddr;

#[derive(Clone, Debug, clap::Args)]
pub struct Settings {
    /// The image that gateways run
    #[arg(long, env = "GATEWRIGHT_IMAGE")]
    pub image: String,
    /// When a node pulls that image
    #[arg(long, value_name = "POLICY", env = "GATEWRIGHT_IMAGE_PULL_POLICY", default_value = "IfNotPresent")]
    #[arg(value_parser = ["Always", "IfNotPresent", "Never"])]
    pub image_pull_policy: String,
    /// A Secret in each gateway's namespace to pull the image with; repeatable
    #[arg(long, value_name = "NAME", env = "GATEWRIGHT_IMAGE_PULL_SECRET", value_delimiter = ',')]
    pub image_pull_secret: Vec<String>,
    /// Serve only this namespace, and not the whole cluster; repeatable
    #[arg(long, value_name = "NAME", env = "GATEWRIGHT_WATCH_NAMESPACE", value_delimiter = ',')]
    pub watch_namespace: Vec<String>,
    /// The operator's own namespace [default: that of its pod or kubeconfig]
    #[arg(long, value_name = "NAME", env = "GATEWRIGHT_NAMESPACE", default_value = "", hide_default_value = true)]
    pub namespace: String,
    /// The Lease by which replicas elect their leader
    #[arg(long, value_name = "NAME", env = "GATEWRIGHT_LEASE", default_value = "gatewright")]
    pub lease: String,
    /// Serve /metrics, /healthz and /readyz at this address
    #[arg(long, value_name = "ADDR", env = "GATEWRIGHT_LISTEN", default_value = "127.0.0.1:9090")]
    pub listen: SocketAddr,
    /// Have gateways listen on IPv6 as well as IPv4
    #[arg(long, env = "GATEWRIGHT_IPV6")]
    pub ipv6: bool,
    /// A key that spec.podLabels may hold, or a prefix and `*`; repeatable
    #[arg(long, value_name = "KEY", env = "GATEWRIGHT_ALLOW_POD_LABEL", value_delimiter = ',')]
    pub allow_pod_label: Vec<String>,
    /// Likewise for spec.podAnnotations
    #[arg(long, value_name = "KEY", env = "GATEWRIGHT_ALLOW_POD_ANNOTATION", value_delimiter = ',')]
    pub allow_pod_annotation: Vec<String>,
    /// Likewise for the labels of an Ingress or HTTPRoute
    #[arg(long, value_name = "KEY", env = "GATEWRIGHT_ALLOW_ROUTE_LABEL", value_delimiter = ',')]
    pub allow_route_label: Vec<String>,
    /// Likewise for their annotations
    #[arg(long, value_name = "KEY", env = "GATEWRIGHT_ALLOW_ROUTE_ANNOTATION", value_delimiter = ',')]
    pub allow_route_annotation: Vec<String>,
}

impl Settings {
    pub(super) fn at_home_in(mut self, namespace: &str) -> Self {
        if self.namespace.is_empty() {
            self.namespace = namespace.into();
        }
        self
    }

    /// The namespaces to watch, where `None` is the whole cluster.
    pub(super) fn scopes(&self) -> Vec<Option<&str>> {
        let mut listed: Vec<_> = self.watch_namespace.iter().map(|name| Some(name.as_str())).collect();
        listed.sort_unstable();
        listed.dedup();
        if listed.is_empty() { vec![None] } else { listed }
    }
}
