//! `/mcp`: says who is calling, bounds the request, and hands it to rmcp.

use std::{net::SocketAddr, sync::Arc};

use axum::{
    Router,
    body::Body,
    extract::{Request, State},
    response::{IntoResponse, Response},
    routing::any,
};
use http::{HeaderValue, header};
use http_body_util::Full;
use rmcp::transport::{
    StreamableHttpServerConfig, StreamableHttpService, streamable_http_server::session::never::NeverSessionManager,
};

use super::{
    identify::{Admitted, Door, needs_write_access},
    load::InFlight,
};
use crate::{
    gateway::Live,
    mcp::{Handler, PlainCall},
};

struct Endpoint {
    live: Arc<Live>,
    listener: SocketAddr,
    in_flight: InFlight,
    service: StreamableHttpService<Handler, NeverSessionManager>,
}

pub(super) fn routes(live: Arc<Live>, listener: SocketAddr) -> Router {
    // Hosts, origins and sizes follow the manifest as it is reloaded, so they are checked here instead.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .disable_allowed_hosts()
        .with_max_request_body_bytes(usize::MAX);
    let handler = Handler::for_http(live.clone());
    let service = StreamableHttpService::new(move || Ok(handler.clone()), Arc::default(), config);
    Router::new().route("/mcp", any(answer)).route("/mcp/", any(answer)).with_state(Arc::new(Endpoint {
        live,
        listener,
        in_flight: InFlight::default(),
        service,
    }))
}

async fn answer(State(endpoint): State<Arc<Endpoint>>, request: Request) -> Response {
    let gateway = endpoint.live.gateway();
    let (mut parts, body) = request.into_parts();
    let door = Door { gateway: &gateway, listener: endpoint.listener };
    let Admitted { caller, step_up } = match door.identify(&parts.headers).await {
        Ok(admitted) => admitted,
        Err(challenge) => return challenge,
    };
    let limits = &gateway.manifest().spec.limits;
    let (_admission, body) = match endpoint.in_flight.admit(caller.id.clone(), body, limits).await {
        Ok(admitted) => admitted,
        Err(refusal) => return refusal.into_response(),
    };
    if let Some(scope) = step_up.filter(|_| needs_write_access(&body)) {
        return door.demand(&scope);
    }
    if let Some(call) = PlainCall::recognise(&gateway, &parts, &body) {
        let json = HeaderValue::from_static("application/json");
        return ([(header::CONTENT_TYPE, json)], call.answer(&gateway, &caller).await).into_response();
    }
    parts.headers.remove(header::AUTHORIZATION);
    parts.extensions.insert(caller);
    Box::pin(endpoint.service.handle(http::Request::from_parts(parts, Full::new(body)))).await.map(Body::new)
}
