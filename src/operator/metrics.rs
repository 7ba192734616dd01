//! The operator's own metrics and probes.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use axum::{Router, extract::State, routing::get};
use http::header::CONTENT_TYPE;
use kube::runtime::reflector::Store;
use prometheus::{
    Histogram, IntCounterVec, IntGauge, IntGaugeVec, Registry, TEXT_FORMAT, TextEncoder, histogram_opts, opts,
};

use super::resource::McpGateway;

pub struct Metrics {
    registry: Registry,
    leader: IntGauge,
    reconciles: IntCounterVec,
    duration: Histogram,
    ready: IntGaugeVec,
    gateways: OnceLock<Vec<Store<McpGateway>>>,
}

impl Metrics {
    pub fn new() -> prometheus::Result<Self> {
        let metrics = Self {
            registry: Registry::new(),
            leader: IntGauge::new("gatewright_operator_leader", "Whether this replica leads")?,
            reconciles: IntCounterVec::new(
                opts!("gatewright_operator_reconciles_total", "Passes over a gateway"),
                &["outcome"],
            )?,
            duration: Histogram::with_opts(histogram_opts!(
                "gatewright_operator_reconcile_duration_seconds",
                "How long a pass takes"
            ))?,
            ready: IntGaugeVec::new(
                opts!("gatewright_operator_gateway_ready", "Whether a gateway's Ready condition holds"),
                &["gateway_namespace", "gateway"],
            )?,
            gateways: OnceLock::new(),
        };
        metrics.registry.register(Box::new(metrics.leader.clone()))?;
        metrics.registry.register(Box::new(metrics.reconciles.clone()))?;
        metrics.registry.register(Box::new(metrics.duration.clone()))?;
        metrics.registry.register(Box::new(metrics.ready.clone()))?;
        #[cfg(target_os = "linux")]
        metrics.registry.register(Box::new(prometheus::process_collector::ProcessCollector::for_self()))?;
        // A rate needs a zero before the first error.
        metrics.reconciles.with_label_values(&["error"]);
        Ok(metrics)
    }

    pub fn lead(&self) {
        self.leader.set(1);
    }

    pub fn report_on(&self, gateways: Vec<Store<McpGateway>>) {
        self.gateways.get_or_init(|| gateways);
    }

    pub fn reconciled(&self, outcome: &str, took: Duration) {
        self.reconciles.with_label_values(&[outcome]).inc();
        self.duration.observe(took.as_secs_f64());
    }

    fn render(&self) -> String {
        self.ready.reset();
        for gateway in self.gateways.get().into_iter().flatten().flat_map(Store::state) {
            let ready = gateway.status.condition("Ready").is_some_and(|ready| ready.holds());
            self.ready.with_label_values(&[gateway.namespace(), gateway.name()]).set(ready.into());
        }
        TextEncoder::new().encode_to_string(&self.registry.gather()).unwrap_or_default()
    }
}

/// A replica that stands by is ready too, or a rollout of the operator could never finish.
pub fn routes(metrics: Arc<Metrics>) -> Router {
    let render = async |State(metrics): State<Arc<Metrics>>| ([(CONTENT_TYPE, TEXT_FORMAT)], metrics.render());
    Router::new()
        .route("/healthz", get(async || "ok"))
        .route("/readyz", get(async || "ok"))
        .route("/metrics", get(render))
        .with_state(metrics)
}
