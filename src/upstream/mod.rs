//! The HTTP client: time and size limits, retries, redirects, and the credential it is handed.

mod client;
mod fault;
mod pool;
mod redirect;
mod room;
mod sign_in;
mod signer;
#[cfg(test)]
mod tests;

use std::time::Duration;

pub use client::Client;
pub use fault::Fault;
use http::{HeaderMap, Method, StatusCode};
pub use pool::{Pem, Tls};
pub use sign_in::SignIn;
pub use signer::{Signer, secret_parts};
use tokio::time::Instant;
use url::Url;

use self::client::Outgoing;
use crate::call::{Code, Failure, Payload, Reply, Request};

const ATTEMPTS: u32 = 3;
const MOST_REDIRECTS: usize = 5;

/// What a caller's policy says of an address that an upstream redirects to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    /// A read that the caller could have asked for.
    Offered,
    Withheld,
    /// No operation has that address.
    Undescribed,
}

/// Whether a request may be sent more than once.
#[derive(Clone, Copy)]
pub enum Sending<'a> {
    /// Retried, and redirected within the origin to wherever this allows.
    Read(&'a (dyn Fn(&Method, &Url) -> Destination + Sync)),
    /// Sent exactly once.
    Once,
}

/// One API at one address.
#[derive(Clone)]
pub struct Upstream {
    client: Client,
    base_url: Url,
    headers: HeaderMap,
}

impl Upstream {
    /// `headers` go with every request.
    pub fn new(client: Client, base_url: Url, headers: HeaderMap) -> Self {
        Self { client, base_url, headers }
    }

    /// Whatever serves this address. Only its scheme, host and port count.
    pub fn serving(client: Client, url: &Url, headers: HeaderMap) -> Self {
        let mut origin = url.clone();
        let _ = (origin.set_username(""), origin.set_password(None));
        origin.set_path("");
        origin.set_fragment(None);
        Self::new(client, origin, headers)
    }

    /// The same upstream, given no more than this long to answer.
    #[must_use]
    pub fn within(&self, longest: Duration) -> Self {
        Self { client: self.client.within(longest), ..self.clone() }
    }

    /// Any status is a reply. A fault means that there was none, or a sign-in page in its place.
    pub async fn send(&self, request: &Request, signer: &Signer, sending: Sending<'_>) -> Result<Reply, Fault> {
        let url = self.url(request);
        let deadline = Instant::now() + self.client.timeout();
        match sending {
            Sending::Read(judge) => self.read(request, url, signer, judge, deadline).await,
            Sending::Once => {
                let reply = self.attempt(request, url.clone(), signer, false, deadline).await?;
                match redirect::target(&url, &reply) {
                    Some(target) if redirect::is_sign_in(&target) => Err(Fault::sign_in_page()),
                    _ => Ok(reply),
                }
            }
        }
    }

    fn url(&self, request: &Request) -> Url {
        let base = request.base_url.as_ref().unwrap_or(&self.base_url);
        let mut url = base.clone();
        url.set_path(&[base.path().trim_end_matches('/'), &request.path].concat());
        url.set_query(Some(&*request.query).filter(|query| !query.is_empty()));
        url
    }

    async fn read(
        &self,
        request: &Request,
        mut url: Url,
        signer: &Signer,
        judge: &(dyn Fn(&Method, &Url) -> Destination + Sync),
        deadline: Instant,
    ) -> Result<Reply, Fault> {
        let mut request = std::borrow::Cow::Borrowed(request);
        for followed in 0..=MOST_REDIRECTS {
            let reply = self.retrying(&request, &url, signer, deadline).await?;
            let Some(target) = redirect::target(&url, &reply) else {
                let turned_away = followed > 0 && redirect::asks_for_password(&reply);
                return if turned_away { Err(Fault::sign_in_page()) } else { Ok(reply) };
            };
            if reply.status == StatusCode::SEE_OTHER && request.method != Method::HEAD {
                let request = request.to_mut();
                (request.method, request.payload) = (Method::GET, Payload::None);
                request.headers.remove(http::header::CONTENT_TYPE);
            }
            match (target.origin() == url.origin()).then(|| judge(&request.method, &target)) {
                Some(Destination::Offered) => url = target,
                _ if redirect::is_sign_in(&target) => return Err(Fault::sign_in_page()),
                Some(Destination::Undescribed) => url = target,
                Some(Destination::Withheld) => {
                    let message = "the upstream redirected to an operation that is not offered";
                    return Err(Fault::sent(Failure::new(Code::Forbidden, message)));
                }
                None => return Err(Fault::other_origin(reply.status, &target)),
            }
        }
        let message = format!("the upstream redirected more than {MOST_REDIRECTS} times");
        Err(Fault::sent(Failure::new(Code::UpstreamError, message)))
    }

    async fn retrying(&self, request: &Request, url: &Url, signer: &Signer, deadline: Instant) -> Result<Reply, Fault> {
        let mut attempts = 0;
        loop {
            attempts += 1;
            let outcome = self.attempt(request, url.clone(), signer, true, deadline).await;
            let jittered = || Duration::from_millis(fastrand::u64(50..150) << (attempts - 1));
            let wait = match &outcome {
                Ok(reply) if matches!(reply.status.as_u16(), 429 | 502..=504) => {
                    reply.retry_after().unwrap_or_default().saturating_add(jittered())
                }
                Ok(reply) if reply.status == StatusCode::UNAUTHORIZED && attempts == 1 && signer.renews() => {
                    Duration::ZERO
                }
                Err(fault) if fault.may_pass => jittered(),
                _ => return outcome,
            };
            // A long wait is the caller's to spend, and the reply tells them how long.
            let patience = deadline.saturating_duration_since(Instant::now()) / 2;
            if attempts == ATTEMPTS || wait > patience {
                return outcome;
            }
            tokio::time::sleep(wait).await;
        }
    }

    async fn attempt(
        &self,
        request: &Request,
        mut url: Url,
        signer: &Signer,
        is_read: bool,
        deadline: Instant,
    ) -> Result<Reply, Fault> {
        // With room for the client's own, so that the map is allocated once.
        let mut headers = HeaderMap::with_capacity(request.headers.len() + self.headers.len() + 5);
        headers.extend(request.headers.iter().map(|(name, value)| (name.clone(), value.clone())));
        for (name, value) in &self.headers {
            headers.insert(name, value.clone());
        }
        crate::telemetry::traces::pass_on(&mut headers);
        signer.sign(&mut url, &mut headers, &self.client, deadline).await?;
        let outgoing = Outgoing { method: request.method.clone(), url, headers, payload: &request.payload, is_read };
        let reply = self.client.exchange(outgoing, deadline).await?;
        if reply.status == StatusCode::UNAUTHORIZED {
            signer.forget_token().await;
        }
        Ok(reply)
    }
}
