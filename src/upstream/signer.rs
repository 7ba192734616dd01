//! Puts a credential on requests, and knows what must be masked in their replies.

use std::{sync::Arc, time::Duration};

use arc_swap::ArcSwap;
use base64::{Engine, prelude::BASE64_STANDARD};
use http::{HeaderMap, HeaderName, HeaderValue, Method, header};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use tokio::{sync::Mutex, time::Instant};
use url::{Url, form_urlencoded};

use super::{Client, Fault, SignIn, client::Outgoing, sign_in::after_scheme};
use crate::call::{Code, Failure, Masker, Payload, Reply, percent_encoded, plain};

pub struct Signer {
    mark: Mark,
    /// The configured secrets.
    configured: Masker,
    /// Those, and the access tokens that they were exchanged for.
    masker: ArcSwap<Masker>,
}

enum Mark {
    None,
    Header(HeaderName, HeaderValue),
    Query { name: String, pair: SecretString },
    Cookie(SecretString),
    Exchanged(Box<Grant>),
}

struct Grant {
    token_url: Url,
    client_id: String,
    client_secret: SecretString,
    scopes: Vec<String>,
    token: Mutex<Option<Token>>,
}

struct Token {
    value: SecretString,
    header: HeaderValue,
    /// `None` once the upstream has refused it.
    good_until: Option<Instant>,
}

/// A secret, and each part of it that is a secret by itself.
pub fn secret_parts(secret: &str) -> Vec<String> {
    // In `KEY:X` the user is the secret, and the filler would match all over a reply.
    let (user, password) = secret.split_once(':').unwrap_or_default();
    let user = (user.len() >= 16 || (user.len() >= 4 && password.len() < 4)).then_some(user);
    let parts = [Some(secret), after_scheme(secret), user, (password.len() >= 4).then_some(password)];
    parts.into_iter().flatten().map(Into::into).collect()
}

fn hidden(text: &str) -> Result<HeaderValue, &'static str> {
    let mut value = HeaderValue::try_from(text).map_err(|_| "it holds a line break or a control character")?;
    value.set_sensitive(true);
    Ok(value)
}

fn basic(user: &str, password: &str) -> String {
    BASE64_STANDARD.encode(format!("{user}:{password}"))
}

impl Signer {
    pub fn anonymous(masker: &Masker) -> Self {
        Self::marking(Mark::None, masker.clone())
    }

    /// `masker` holds the gateway's other secrets. The error says what is wrong with this one.
    pub fn new(way: &SignIn, secret: &SecretString, masker: &Masker) -> Result<Self, &'static str> {
        let secret = secret.expose_secret();
        let mut secrets = secret_parts(secret);
        let pair = |first: &Option<String>| match first {
            Some(first) => (first.clone(), secret),
            None => secret.split_once(':').map_or((secret.into(), ""), |(first, second)| (first.into(), second)),
        };
        let mark = match way {
            SignIn::None => Mark::None,
            SignIn::Header { name, prefix } => {
                let name = HeaderName::try_from(name).map_err(|_| "the description names no valid header for it")?;
                Mark::Header(name, hidden(&format!("{prefix}{secret}"))?)
            }
            SignIn::Query(name) => {
                let pair = format!("{}={}", percent_encoded(name), percent_encoded(secret));
                Mark::Query { name: name.clone(), pair: pair.into() }
            }
            SignIn::Cookie(name) => {
                let pair = format!("{name}={secret}");
                hidden(&pair)?;
                Mark::Cookie(pair.into())
            }
            SignIn::Basic { user } => {
                let (user, password) = pair(user);
                secrets.push(basic(&user, password));
                Mark::Header(header::AUTHORIZATION, hidden(&format!("Basic {}", basic(&user, password)))?)
            }
            SignIn::ClientCredentials { token_url, client_id, scopes } => {
                let (client_id, client_secret) = pair(client_id);
                let (token_url, scopes, token) = (token_url.clone(), scopes.clone(), Mutex::default());
                Mark::Exchanged(Box::new(Grant {
                    token_url,
                    client_id,
                    client_secret: client_secret.into(),
                    scopes,
                    token,
                }))
            }
        };
        Ok(Self::marking(mark, masker.with(secrets)))
    }

    fn marking(mark: Mark, masker: Masker) -> Self {
        Self { mark, masker: ArcSwap::from_pointee(masker.clone()), configured: masker }
    }

    /// Masks every secret that the upstream has been sent. Ask for it once the reply is in.
    pub fn masker(&self) -> Arc<Masker> {
        self.masker.load_full()
    }

    pub(super) fn renews(&self) -> bool {
        matches!(self.mark, Mark::Exchanged(_))
    }

    pub(super) async fn forget_token(&self) {
        if let Mark::Exchanged(grant) = &self.mark
            && let Some(token) = &mut *grant.token.lock().await
        {
            token.good_until = None;
        }
    }

    pub(super) async fn sign(
        &self,
        url: &mut Url,
        headers: &mut HeaderMap,
        client: &Client,
        deadline: Instant,
    ) -> Result<(), Fault> {
        match &self.mark {
            Mark::None => {}
            Mark::Header(name, value) => drop(headers.insert(name, value.clone())),
            // A redirect may have kept it.
            Mark::Query { name, .. } if url.query_pairs().any(|(given, _)| given == *name) => {}
            Mark::Query { pair, .. } => {
                let pairs: Vec<_> = url.query().into_iter().chain([pair.expose_secret()]).collect();
                url.set_query(Some(&pairs.join("&")));
            }
            Mark::Cookie(pair) => {
                let given = headers.get(header::COOKIE).map(|given| String::from_utf8_lossy(given.as_bytes()));
                let pairs: Vec<_> = [pair.expose_secret()].into_iter().chain(given.as_deref()).collect();
                let cookies = hidden(&pairs.join("; ")).map_err(|why| Fault::unsent(Failure::invalid(why)))?;
                headers.insert(header::COOKIE, cookies);
            }
            Mark::Exchanged(grant) => {
                let token = Box::pin(self.access_token(grant, client, deadline)).await;
                headers
                    .insert(header::AUTHORIZATION, token.map_err(|fault| Fault { may_have_arrived: false, ..fault })?);
            }
        }
        Ok(())
    }

    async fn access_token(&self, grant: &Grant, client: &Client, deadline: Instant) -> Result<HeaderValue, Fault> {
        // Held while asking, so that a burst of calls asks once.
        let mut current = grant.token.lock().await;
        if let Some(token) = current.as_ref().filter(|token| token.good_until.is_some_and(|end| Instant::now() < end)) {
            return Ok(token.header.clone());
        }
        let fresh = grant.exchange(client, deadline).await?;
        // Requests in flight still carry the last one.
        let in_use = current.iter().chain([&fresh]).map(|token| token.value.expose_secret().to_owned());
        self.masker.store(Arc::new(self.configured.with(in_use)));
        Ok(current.insert(fresh).header.clone())
    }
}

impl Grant {
    async fn exchange(&self, client: &Client, deadline: Instant) -> Result<Token, Fault> {
        const LONGEST_TOKEN: usize = 16 << 10;
        let mut reply = self.ask(client, true, deadline).await?;
        // RFC 6749 obliges servers to take basic authentication, and some read only the form.
        if matches!(reply.status.as_u16(), 400 | 401) {
            reply = self.ask(client, false, deadline).await?;
        }
        let answer: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
        let value = answer["access_token"].as_str().filter(|value| (1..LONGEST_TOKEN).contains(&value.len()));
        let Some((value, Ok(header))) = value.map(|value| (value, hidden(&format!("Bearer {value}")))) else {
            let code =
                if reply.status.is_server_error() { Code::UpstreamUnavailable } else { Code::AuthenticationFailed };
            let message = format!("the token endpoint answered {} with no access token", reply.status);
            return Err(Fault::unsent(Failure::new(code, message)));
        };
        let lifetime = Duration::from_secs(plain(&answer["expires_in"]).parse::<u32>().unwrap_or(300).into());
        Ok(Token { value: value.into(), header, good_until: Some(Instant::now() + lifetime.mul_f32(0.9)) })
    }

    async fn ask(&self, client: &Client, in_header: bool, deadline: Instant) -> Result<Reply, Fault> {
        let (id, secret, scope) = (&*self.client_id, self.client_secret.expose_secret(), self.scopes.join(" "));
        let mut headers = HeaderMap::new();
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/x-www-form-urlencoded"));
        headers.insert(header::ACCEPT, HeaderValue::from_static("application/json"));
        let mut fields = vec![("grant_type", "client_credentials")];
        fields.extend((!scope.is_empty()).then_some(("scope", &*scope)));
        match hidden(&format!("Basic {}", basic(&percent_encoded(id), &percent_encoded(secret)))) {
            Ok(value) if in_header => drop(headers.insert(header::AUTHORIZATION, value)),
            _ => fields.extend([("client_id", id), ("client_secret", secret)]),
        }
        let payload =
            Payload::Bytes(form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish().into());
        let url = self.token_url.clone();
        client
            .exchange(Outgoing { method: Method::POST, url, headers, payload: &payload, is_read: true }, deadline)
            .await
    }
}
