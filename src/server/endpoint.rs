//! `/mcp`: says who is calling, bounds the request, and hands it to rmcp.

use std::{sync::Arc, time::Duration};

use axum::{
    Router,
    body::Body,
    extract::{Request, State},
    response::{IntoResponse, Response},
    routing::any,
};
use bytes::Bytes;
use http::{HeaderMap, StatusCode, header};
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use rmcp::transport::{
    StreamableHttpServerConfig, StreamableHttpService, streamable_http_server::session::never::NeverSessionManager,
};

use super::guard::Refusal;
use crate::{
    auth::{Caller, bearer},
    call::{Code, Failure},
    gateway::{Gateway, Live},
    mcp::Handler,
};

const LONGEST_UPLOAD: Duration = Duration::from_secs(120);

struct Endpoint {
    live: Arc<Live>,
    service: StreamableHttpService<Handler, NeverSessionManager>,
}

pub(super) fn routes(live: Arc<Live>) -> Router {
    // Hosts, origins and sizes follow the manifest as it is reloaded, so they are checked here instead.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .disable_allowed_hosts()
        .with_max_request_body_bytes(usize::MAX);
    let handler = Handler::for_http(live.clone());
    let service = StreamableHttpService::new(move || Ok(handler.clone()), Arc::default(), config);
    Router::new()
        .route("/mcp", any(answer))
        .route("/mcp/", any(answer))
        .with_state(Arc::new(Endpoint { live, service }))
}

async fn answer(State(endpoint): State<Arc<Endpoint>>, request: Request) -> Response {
    let gateway = endpoint.live.gateway();
    let (mut parts, body) = request.into_parts();
    let Some(caller) = identify(&gateway, &parts.headers) else { return challenge(&parts.headers) };
    let body = match read(body, gateway.manifest().spec.limits.request_bytes).await {
        Ok(body) => body,
        Err(refusal) => return refusal.into_response(),
    };
    parts.headers.remove(header::AUTHORIZATION);
    parts.extensions.insert(caller);
    Box::pin(endpoint.service.handle(http::Request::from_parts(parts, Full::new(body)))).await.map(Body::new)
}

fn identify(gateway: &Gateway, headers: &HeaderMap) -> Option<Caller> {
    match gateway.manifest().spec.auth {
        None => Some(Caller::local()),
        Some(_) => gateway.tokens().find(bearer(headers)?).cloned(),
    }
}

fn challenge(headers: &HeaderMap) -> Response {
    let (challenge, message) = match bearer(headers) {
        Some(_) => (r#"Bearer error="invalid_token""#, "the bearer token is not one of this gateway's"),
        None => ("Bearer", "send a token of this gateway as `Authorization: Bearer TOKEN`"),
    };
    let failure = Failure::new(Code::AuthenticationFailed, message);
    ([(header::WWW_AUTHENTICATE, challenge)], Refusal { status: StatusCode::UNAUTHORIZED, reason: "token", failure })
        .into_response()
}

async fn read(body: Body, limit: usize) -> Result<Bytes, Refusal> {
    let too_large = || Refusal {
        status: StatusCode::PAYLOAD_TOO_LARGE,
        reason: "size",
        failure: Failure::new(Code::TooLarge, format!("the request is over limits.requestBytes, which is {limit}")),
    };
    if hyper::body::Body::size_hint(&body).lower() > limit as u64 {
        return Err(too_large());
    }
    match tokio::time::timeout(LONGEST_UPLOAD, Limited::new(body, limit).collect()).await {
        Ok(Ok(body)) => Ok(body.to_bytes()),
        Ok(Err(cause)) if cause.is::<LengthLimitError>() => Err(too_large()),
        _ => Err(Refusal {
            status: StatusCode::REQUEST_TIMEOUT,
            reason: "incomplete",
            failure: Failure::invalid("the request's body did not arrive whole"),
        }),
    }
}
