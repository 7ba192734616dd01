//! `/mcp`: says who is calling, bounds the request, and hands it to rmcp.

use std::sync::Arc;

use axum::{
    body::Body,
    extract::Request,
    response::{IntoResponse, Response},
};
use http::{HeaderMap, HeaderValue, header};
use http_body_util::Full;
use rmcp::transport::{
    StreamableHttpServerConfig, StreamableHttpService, streamable_http_server::session::never::NeverSessionManager,
};

use super::{
    identify::{Admitted, demand, identify, needs_write_access},
    load::InFlight,
};
use crate::{
    gateway::Live,
    lanes::{leave_lane, leave_lane_if_large},
    mcp::{Handler, PlainCall, batch},
};

pub(super) struct Endpoint {
    live: Arc<Live>,
    in_flight: InFlight,
    service: StreamableHttpService<Handler, NeverSessionManager>,
}

impl Endpoint {
    pub fn new(live: Arc<Live>) -> Self {
        // Hosts, origins and sizes follow the manifest as it is reloaded, so they are checked here instead.
        let config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            .disable_allowed_hosts()
            .with_max_request_body_bytes(usize::MAX);
        let handler = Handler::for_http(live.clone());
        let service = StreamableHttpService::new(move || Ok(handler.clone()), Arc::default(), config);
        Self { live, in_flight: InFlight::default(), service }
    }

    pub async fn answer(&self, request: Request) -> Response {
        let gateway = self.live.gateway();
        let (mut parts, body) = request.into_parts();
        let Admitted { caller, step_up } = match identify(&gateway, &parts.headers).await {
            Ok(admitted) => admitted,
            Err(challenge) => return challenge,
        };
        let limits = &gateway.manifest().spec.limits;
        let (_admission, body) = match self.in_flight.admit(caller.id.clone(), body, limits).await {
            Ok(admitted) => admitted,
            Err(refusal) => return refusal.into_response(),
        };
        leave_lane_if_large(body.len()).await;
        if let Some(scope) = step_up.filter(|_| needs_write_access(&body)) {
            return demand(&gateway, &scope);
        }
        spell_out_accept(&mut parts.headers);
        if let Some(call) = PlainCall::recognise(&gateway, &parts, &body) {
            let mut response = Response::new(call.answer(&gateway, &caller).await.into());
            response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
            return response;
        }
        leave_lane().await;
        if batch::is_batch(&parts, &body) {
            let (status, json) = Box::pin(batch::answer(&gateway, &caller, &body)).await;
            return (status, [(header::CONTENT_TYPE, "application/json")], json).into_response();
        }
        parts.headers.remove(header::AUTHORIZATION);
        parts.extensions.insert(caller);
        Box::pin(self.service.handle(http::Request::from_parts(parts, Full::new(body)))).await.map(Body::new)
    }
}

/// rmcp refuses a client that does not list both types by name, as curl and simple clients do not.
fn spell_out_accept(headers: &mut HeaderMap) {
    const BOTH: &str = "application/json, text/event-stream";
    let accepted = headers.get(header::ACCEPT).map_or(Ok("*/*"), HeaderValue::to_str).unwrap_or_default();
    let lists = |name: &&str| accepted.contains(name);
    if accepted != BOTH
        && !["application/json", "text/event-stream"].iter().all(lists)
        && ["application/json", "application/*", "*/*"].iter().any(lists)
    {
        headers.insert(header::ACCEPT, HeaderValue::from_static(BOTH));
    }
}
