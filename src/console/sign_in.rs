//! Signing in and out.

use std::{net::IpAddr, sync::Arc, time::Duration};

use axum::{
    Form,
    extract::{Query, State},
    response::{IntoResponse, Redirect, Response},
};
use http::StatusCode;
use maud::html;
use serde::Deserialize;

use super::{Console, Problem, cookies::SESSION, page, visitor::Guest};
use crate::{
    auth::{Carried, Identity, SESSION_LIFE, Throttle},
    call::percent_encoded,
    call::{Code, Failure},
    gateway::Gateway,
    telemetry::metrics,
};

pub(super) struct Attempts {
    /// Wrong passwords.
    by_network: Throttle,
    /// A name recovers faster than a network, so that one stranger cannot lock it.
    by_name: Throttle,
    /// Requests that a stranger has the gateway make: for a document, or to the provider.
    pub fetches: Throttle,
}

impl Default for Attempts {
    fn default() -> Self {
        Self {
            by_network: Throttle::new(10, Duration::from_secs(30)),
            by_name: Throttle::new(20, Duration::from_secs(20)),
            fetches: Throttle::new(30, Duration::from_secs(2)),
        }
    }
}

impl Attempts {
    /// Checks a password. The error is how long to wait after too many wrong ones.
    pub async fn check(
        &self,
        gateway: &Gateway,
        network: IpAddr,
        name: &str,
        password: &str,
    ) -> Result<Option<Identity>, Duration> {
        let name = name.trim().to_lowercase();
        self.by_network.attempt(network).and_then(|()| self.by_name.attempt(&name))?;
        let identity = gateway.people().check_password(&name, password).await;
        if identity.is_some() {
            self.by_network.forgive(network);
            self.by_name.forgive(&name);
        } else {
            // The name is not logged: people type their password there.
            tracing::warn!(%network, "sign-in refused");
            metrics::refusal("password");
        }
        Ok(identity)
    }
}

pub(super) fn too_many_attempts(wait: Duration) -> Failure {
    Failure::new(Code::RateLimited, "there have been too many wrong passwords")
        .with("retry_after_seconds", wait.as_secs())
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Given {
    name: String,
    password: String,
    next: String,
}

/// Where to go once signed in: only ever a page of this gateway.
pub(super) fn destination(next: &str) -> &str {
    let is_own = next.starts_with("/console") || next.starts_with("/oauth/authorize?");
    if is_own && next.bytes().all(|byte| byte.is_ascii_graphic()) { next } else { "/console" }
}

pub(super) async fn form(
    State(console): State<Arc<Console>>,
    guest: Guest,
    Query(given): Query<Given>,
) -> Result<Response, Problem> {
    Ok(match guest.signed_in().await? {
        Some(_) => Redirect::to(destination(&given.next)).into_response(),
        None => show(&console, &guest, &Given { next: given.next, ..Given::default() }, None),
    })
}

pub(super) async fn submit(
    State(console): State<Arc<Console>>,
    guest: Guest,
    Form(given): Form<Given>,
) -> Result<Response, Problem> {
    let checked = console.attempts.check(&guest.gateway, guest.network, &given.name, &given.password).await;
    let Some(identity) = checked.map_err(Problem::too_often)? else {
        let form = show(&console, &guest, &given, Some("That name and password do not match."));
        return Ok((StatusCode::FORBIDDEN, form).into_response());
    };
    admit(&guest, &identity, &given.next).await
}

/// Starts a session for one who has proved who they are.
pub(super) async fn admit(guest: &Guest, identity: &Identity, next: &str) -> Result<Response, Problem> {
    let refusal = || Problem::new(StatusCode::FORBIDDEN, "You have no access to this gateway. Its owner can give it.");
    let person = guest.gateway.people().person(identity).ok_or_else(refusal)?;
    let session = guest.gateway.authority().await?.start_session(&person, identity, Carried::InCookie).await?;
    tracing::info!(person = &*person.id, "signed in");
    Ok(([SESSION.set(&guest.gateway, &session, SESSION_LIFE)], Redirect::to(destination(next))).into_response())
}

pub(super) async fn sign_out(guest: Guest, Form(given): Form<Given>) -> Result<Response, Problem> {
    if let Some(session) = guest.session.as_ref().filter(|_| guest.gateway.has_people()) {
        guest.gateway.authority().await?.end_session(session).await?;
    }
    Ok(([SESSION.clear(&guest.gateway)], Redirect::to(destination(&given.next))).into_response())
}

fn show(console: &Console, guest: &Guest, given: &Given, error: Option<&str>) -> Response {
    let gateway = &guest.gateway;
    let body = html! {
        @if let Some(error) = error { p.problem role="alert" { (error) } }
        @if let Some(provider) = &gateway.people().provider {
            // Its cookie must be set on the host that the provider sends people back to.
            @let site = console.public_url(gateway).unwrap_or_default();
            p {
                a.button.primary href={ (site) "/oauth/provider?next=" (percent_encoded(destination(&given.next))) } {
                    "Sign in with " (provider.name())
                }
            }
        }
        @if gateway.people().has_users() {
            form.card method="post" action="/console/sign-in" {
                (guest.csrf)
                input type="hidden" name="next" value=(destination(&given.next));
                label for="name" { "Name" }
                input #name name="name" value=(given.name) autocomplete="username" autocapitalize="none" required autofocus;
                label for="password" { "Password" }
                input #password name="password" type="password" autocomplete="current-password" required;
                button.primary { "Sign in" }
            }
        }
        @if !gateway.has_people() {
            p {
                "Nobody can sign in yet. Add a user to " code { "spec.auth.users" } ", with a hash from "
                code { "gatewright password" } "."
            }
        }
    };
    page(&format!("Sign in to {}", gateway.manifest().metadata.name), None, body)
}
