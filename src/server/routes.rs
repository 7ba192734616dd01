//! The main listener's paths.

use std::{net::SocketAddr, sync::Arc};

use axum::{
    Router,
    extract::Request,
    middleware::{self, Next},
    response::Response,
};

use super::{admin, connections::Answer, endpoint::Endpoint, guard::Guard, oauth};
use crate::{console, gateway::Live, lanes::leave_lane};

pub(super) struct Routes {
    guard: Arc<Guard>,
    /// Apart from the router, which would clone and box its layers for each call.
    mcp: Endpoint,
    others: Arc<Router>,
}

impl Routes {
    pub fn new(live: &Arc<Live>, allowed_hosts: Vec<String>) -> Self {
        let guard = Arc::new(Guard { live: live.clone(), allowed_hosts });
        let of_console = guard.clone();
        let guarded = middleware::from_fn(move |request: Request, next: Next| {
            let guard = of_console.clone();
            async move { guard.around(request, |request| next.run(request)).await }
        });
        let others = Router::new()
            .merge(console::routes(live.clone()).layer(guarded))
            .merge(oauth::routes(live.clone()))
            .merge(admin::probes(live.clone()));
        Self { guard, mcp: Endpoint::new(live.clone()), others: others.into() }
    }
}

impl Answer for Routes {
    async fn answer(self: Arc<Self>, request: Request, peer: SocketAddr) -> Response {
        match request.uri().path() {
            "/mcp" | "/mcp/" => self.guard.around(request, |request| self.mcp.answer(request)).await,
            _ => {
                leave_lane().await;
                self.others.clone().answer(request, peer).await
            }
        }
    }
}
