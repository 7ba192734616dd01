//! The pages that people see, rendered on the server: the console, sign-in and consent.

mod consent;
mod cookies;
mod credentials;
mod layout;
mod problem;
mod protect;
mod provider;
mod sign_in;
mod visitor;

use std::{net::SocketAddr, sync::Arc};

use axum::{
    Router, middleware,
    response::Response,
    routing::{get, post},
};
use http::StatusCode;
use maud::html;

use self::{layout::page, problem::Problem, protect::Csrf, visitor::Visitor};
use crate::{
    auth::oauth::{Documents, Site},
    gateway::{Gateway, Live},
};

/// What every page shares.
pub struct Console {
    live: Arc<Live>,
    address: SocketAddr,
    attempts: sign_in::Attempts,
    documents: Documents,
}

impl Console {
    /// `address` is the listener's.
    pub fn new(live: Arc<Live>, address: SocketAddr) -> Arc<Self> {
        Arc::new(Self { live, address, attempts: sign_in::Attempts::default(), documents: Documents::default() })
    }

    /// Where clients reach the gateway, with no slash at its end: `publicUrl`, or else a loopback listener.
    pub fn public_url(&self, gateway: &Gateway) -> Option<String> {
        Site::of(&gateway.manifest().spec, self.address).map(|site| site.url)
    }

    /// The authorization server's address, where there is one.
    fn site(&self, gateway: &Gateway) -> Result<Site, Problem> {
        let absent = || Problem::new(StatusCode::NOT_FOUND, "This needs people in spec.auth, and spec.publicUrl.");
        Site::of(&gateway.manifest().spec, self.address).filter(|_| gateway.has_people()).ok_or_else(absent)
    }
}

/// Every route here gets the security headers, and every POST must hold [`Csrf`]'s field.
pub fn routes(console: Arc<Console>) -> Router {
    Router::new()
        .route("/console", get(home))
        .route("/console/style.css", get(layout::stylesheet))
        .route("/console/sign-in", get(sign_in::form).post(sign_in::submit))
        .route("/console/sign-out", post(sign_in::sign_out))
        .route("/console/credentials", get(credentials::list).post(credentials::change))
        .route("/oauth/authorize", get(consent::ask).post(consent::answer))
        .route("/oauth/provider", get(provider::leave))
        .route("/oauth/callback", get(provider::come_back))
        .route_layer(middleware::from_fn_with_state(console.clone(), protect::protect))
        .with_state(console)
}

async fn home(visitor: Visitor) -> Response {
    let name = &visitor.gateway.manifest().metadata.name;
    page(name, Some(&visitor), html! { p { "You are signed in as " (visitor.person.name) "." } })
}
