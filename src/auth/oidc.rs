//! Signing in through an OpenID Connect provider. Nothing is cached, so its keys may rotate freely.

use std::pin::Pin;

use anyhow::{Context, anyhow, ensure};
use openidconnect::{
    AsyncHttpClient, AuthType, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet, EndpointNotSet,
    EndpointSet, HttpRequest, HttpResponse, IssuerUrl, Nonce, OAuth2TokenResponse, PkceCodeChallenge, PkceCodeVerifier,
    RedirectUrl, Scope, TokenResponse,
    core::{CoreAuthenticationFlow, CoreClient, CoreClientAuthMethod, CoreProviderMetadata},
};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::{Identity, claims::Claims, oauth::Site};
use crate::{
    manifest::{Oidc, is_protected},
    openapi::clip,
    upstream::Client,
};

type Party =
    CoreClient<EndpointSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointMaybeSet, EndpointMaybeSet>;

pub struct Provider {
    pub(super) settings: Oidc,
    pub(super) secret: Option<SecretString>,
    pub(super) http: Client,
}

/// What the browser keeps, sealed, while it is away at the provider.
#[derive(Deserialize, Serialize)]
pub struct Departure {
    pub state: String,
    nonce: String,
    verifier: String,
}

impl Provider {
    pub fn issuer(&self) -> &str {
        &self.settings.issuer
    }

    pub fn name(&self) -> &str {
        self.settings.name.as_deref().or_else(|| self.issuer().split('/').nth(2)).unwrap_or_default()
    }

    /// Where to send a person.
    pub async fn depart(&self, site: &Site) -> anyhow::Result<(Url, Departure)> {
        let (party, _) = self.discover(site).await?;
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let scopes = self.settings.scopes.clone().unwrap_or_else(|| vec!["profile".into(), "email".into()]);
        let (url, state, nonce) = party
            .authorize_url(CoreAuthenticationFlow::AuthorizationCode, CsrfToken::new_random, Nonce::new_random)
            .add_scopes(scopes.into_iter().filter(|scope| scope != "openid").map(Scope::new))
            .set_pkce_challenge(challenge)
            .url();
        ensure!(is_protected(&url), "its authorization endpoint is not https");
        let nonce = nonce.secret().clone();
        Ok((url, Departure { state: state.into_secret(), nonce, verifier: verifier.into_secret() }))
    }

    /// Who came back with this code.
    pub async fn arrive(&self, site: &Site, departure: Departure, code: &str) -> anyhow::Result<Identity> {
        let (party, metadata) = self.discover(site).await?;
        let exchange = party.exchange_code(AuthorizationCode::new(code.into()))?;
        let tokens = exchange.set_pkce_verifier(PkceCodeVerifier::new(departure.verifier)).request_async(self).await;
        let tokens = tokens.map_err(|error| match error {
            openidconnect::RequestTokenError::Request(cause) => anyhow!(cause),
            // The causes of the others may quote a token.
            other => anyhow!("{other}"),
        })?;
        let id_token = tokens.id_token().context("it gave no ID token")?;
        let verifier = party.id_token_verifier();
        let subject = id_token.claims(&verifier, &Nonce::new(departure.nonce))?.subject().to_string();
        let mut all: Value = jsonwebtoken::dangerous::insecure_decode_claims(id_token.to_string())?;

        // Many providers leave all but `sub` out of the ID token.
        if let Some(endpoint) = metadata.userinfo_endpoint() {
            let bearer = format!("Bearer {}", tokens.access_token().secret());
            let request = http::Request::get(endpoint.as_str()).header("authorization", bearer).body(Vec::new())?;
            let more: Value = serde_json::from_slice(self.call(request).await?.body()).unwrap_or_default();
            if let (true, Value::Object(more), Some(all)) = (more["sub"] == *subject, more, all.as_object_mut()) {
                // An address and its verification count only from the same source.
                if more.contains_key("email") && more.get("email") != all.get("email") {
                    all.remove("email_verified");
                }
                all.extend(more);
            }
        }
        let name = ["preferred_username", "email", "name"].into_iter().find_map(|claim| all[claim].as_str());
        let (name, claims) = (clip(name.unwrap_or(&subject), 100).into(), Claims::of(&all, &self.settings.people));
        Ok(Identity::Oidc { issuer: self.issuer().into(), subject, name, claims })
    }

    async fn discover(&self, site: &Site) -> anyhow::Result<(Party, CoreProviderMetadata)> {
        let metadata = CoreProviderMetadata::discover_async(IssuerUrl::new(self.issuer().into())?, self).await?;
        let methods = metadata.token_endpoint_auth_methods_supported();
        let takes_basic = methods.is_none_or(|methods| methods.contains(&CoreClientAuthMethod::ClientSecretBasic));
        let secret = self.secret.as_ref().map(|secret| ClientSecret::new(secret.expose_secret().into()));
        let party = CoreClient::from_provider_metadata(
            metadata.clone(),
            ClientId::new(self.settings.client_id.clone()),
            secret,
        )
        .set_auth_type(if takes_basic { AuthType::BasicAuth } else { AuthType::RequestBody })
        .set_redirect_uri(RedirectUrl::new(format!("{}/oauth/callback", site.url))?);
        Ok((party, metadata))
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unanswered(String);

impl<'c> AsyncHttpClient<'c> for Provider {
    type Error = Unanswered;
    type Future = Pin<Box<dyn Future<Output = Result<HttpResponse, Unanswered>> + Send + 'c>>;

    fn call(&'c self, request: HttpRequest) -> Self::Future {
        Box::pin(async move {
            let (parts, body) = request.into_parts();
            let url = Url::parse(&parts.uri.to_string()).ok().filter(is_protected);
            let url = url.ok_or_else(|| Unanswered("one of its endpoints is not https".into()))?;
            let reply = self.http.ask(parts.method, url, parts.headers, body.into()).await;
            let reply = reply.map_err(|fault| Unanswered(fault.to_string()))?;
            let mut response = HttpResponse::new(reply.body.into());
            (*response.status_mut(), *response.headers_mut()) = (reply.status, reply.headers);
            Ok(response)
        })
    }
}
