//! OAuth: the built-in authorization server, and outside identity providers.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::{Host, Url};

use super::{Role, Secret, Span};

/// How clients get tokens for /mcp.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct OAuth {
    /// Let clients register themselves (RFC 7591). Registration alone grants nothing.
    pub dynamic_registration: bool,
    /// Let a client be named by the https address of its metadata document.
    pub metadata_documents: bool,
    /// Clients registered here.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub clients: Vec<KnownClient>,
    /// How long an access token lasts.
    pub access_token_ttl: Span,
    /// How long a user's client stays connected unused. One who signed in through oidc must
    /// connect it again after this long, used or not.
    pub refresh_token_ttl: Span,
    /// How long a refresh token still works once it has been used. Later use disconnects the client.
    pub refresh_grace: Span,
    /// An OpenID Connect provider that people sign in through.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub oidc: Option<Oidc>,
    /// An outside authorization server whose access tokens are accepted at /mcp.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jwt: Option<Jwt>,
}

impl Default for OAuth {
    fn default() -> Self {
        Self {
            dynamic_registration: true,
            metadata_documents: true,
            clients: Vec::new(),
            access_token_ttl: Span(Duration::from_hours(1)),
            refresh_token_ttl: Span(Duration::from_hours(30 * 24)),
            refresh_grace: Span(Duration::from_secs(30)),
            oidc: None,
            jwt: None,
        }
    }
}

/// An OAuth client that needs no registration.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct KnownClient {
    /// Its client id.
    pub id: String,
    /// What the consent page calls it. The default is its id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Where people may be sent back to. Each must match exactly, but for a loopback port.
    pub redirect_uris: Vec<String>,
    /// Its client secret, if it has one. `gatewright token` makes one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub secret: Option<Secret>,
}

/// An OpenID Connect provider. Register PUBLIC_URL/oauth/callback with it as the redirect URI.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Oidc {
    /// Its issuer, exactly as its discovery document gives it.
    pub issuer: String,
    /// What the sign-in page calls it. The default is its host.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The gateway's client id there.
    pub client_id: String,
    /// The gateway's client secret there, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub client_secret: Option<Secret>,
    /// Scopes to ask for beside `openid`. The default is `profile` and `email`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scopes: Option<Vec<String>>,
    /// PEM certificates to trust in place of the public and the system's authorities.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ca: Option<Secret>,
    /// Who may sign in. Of the rules that fit a person, the one with the most access counts.
    pub people: Vec<ClaimRule>,
}

/// An outside issuer of access tokens in JWT form.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Jwt {
    /// Its issuer, exactly as its tokens give it.
    pub issuer: String,
    /// The audience that tokens must name. The default is PUBLIC_URL/mcp.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub audience: Option<String>,
    /// Where its keys are. By default its discovery document says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub jwks_url: Option<Url>,
    /// PEM certificates to trust in place of the public and the system's authorities.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ca: Option<Secret>,
    /// What a token may do: `read` or `write`. Of the rules that fit, the one with the most access
    /// counts. By default the scopes `read` and `write` give that access.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub callers: Vec<ClaimRule>,
}

/// Gives access to those whose claim has a value.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ClaimRule {
    /// Such as `groups`, `scope`, `sub` or `realm_access.roles`. `email` counts only when verified.
    pub claim: String,
    /// What the claim must be or, if it is a list, hold. `*` fits any value.
    pub value: String,
    /// `read` (the default), `write`, `approve` or `admin`.
    #[serde(default)]
    pub access: Role,
    /// Keeps them to these targets.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub targets: Option<Vec<String>>,
    /// Keeps them to the operations of these dispatchers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dispatchers: Option<Vec<String>>,
}

/// Whether an address leads to the machine of whoever follows it.
pub fn is_this_machine(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// Whether what is sent to an address is safe from the network.
pub fn is_protected(url: &Url) -> bool {
    url.scheme() == "https" || (url.scheme() == "http" && is_this_machine(url))
}

/// Whether a code may be sent there: by https, over loopback, or to an app's own scheme (RFC 8252).
pub fn is_redirect_uri(uri: &str) -> bool {
    const OF_BROWSERS: [&str; 13] = [
        "http",
        "about",
        "blob",
        "data",
        "file",
        "filesystem",
        "ftp",
        "intent",
        "javascript",
        "vbscript",
        "view-source",
        "ws",
        "wss",
    ];
    let is_plain = uri.len() <= 500 && uri.bytes().all(|byte| byte.is_ascii_graphic() && !b"#\\".contains(&byte));
    is_plain
        && Url::parse(uri).is_ok_and(|url| {
            let is_bare = url.username().is_empty() && url.password().is_none();
            is_bare && (is_protected(&url) || !OF_BROWSERS.contains(&url.scheme()))
        })
}
