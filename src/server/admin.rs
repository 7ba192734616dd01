//! Probes, metrics and status.

use std::{sync::Arc, time::Duration};

use axum::{Json, Router, extract::State, response::IntoResponse, routing::get};
use http::{StatusCode, header};

use crate::{
    gateway::{Condition, Live, Status},
    telemetry::metrics::{self, TargetState},
};

/// Served on both listeners, to anyone.
pub(super) fn probes(live: Arc<Live>) -> Router {
    Router::new().route("/healthz", get(async || "ok\n")).route("/readyz", get(readiness)).with_state(live)
}

pub(super) fn routes(live: Arc<Live>) -> Router {
    Router::new()
        .route("/metrics", get(scrape))
        .route("/status", get(status))
        .with_state(live.clone())
        .merge(probes(live))
}

async fn readiness(State(live): State<Arc<Live>>) -> (StatusCode, &'static str) {
    match live.gateway().is_ready() {
        true => (StatusCode::OK, "ready\n"),
        false => (StatusCode::SERVICE_UNAVAILABLE, "no target's description has loaded\n"),
    }
}

async fn scrape(State(live): State<Arc<Live>>) -> impl IntoResponse {
    let targets = live.gateway().conditions(Duration::from_millis(500)).await;
    let states = targets.iter().map(|target| TargetState {
        name: &target.name,
        up: target.condition == Condition::Ok,
        operations: target.operations,
    });
    ([(header::CONTENT_TYPE, prometheus::TEXT_FORMAT)], metrics::render(states))
}

async fn status(State(live): State<Arc<Live>>) -> Json<Status> {
    let gateway = live.gateway();
    let (targets, store_fault) =
        tokio::join!(gateway.conditions(Duration::from_secs(1)), gateway.clone().store_fault(Duration::from_secs(3)));
    Json(Status { ready: gateway.is_ready(), reload_failed: live.reload_failed(), store_fault, targets })
}
