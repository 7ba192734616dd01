//! One upstream API.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use super::{Document, Pace, Policy, ProfileSource, Secret, Span, WritesOverride, source::holding_a_secret};

/// One upstream API. A selector is `METHOD /path` (with `*` for any method or within a segment,
/// and `**` for any segments), a tag, or an operationId.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Target {
    /// Names the target in tools, metrics and the journal.
    pub name: String,
    /// The name of a built-in profile, which knows where the API's description is, how to sign in
    /// and what is dangerous. All other fields can narrow it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(extend("enum" = super::PROFILES.iter().map(|(name, _)| *name).collect::<Vec<_>>()))]
    pub profile: Option<String>,
    /// A profile of your own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile_from: Option<ProfileSource>,
    /// The profile's switches to turn on. Each offers further writes, such as uploads.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub switches: Vec<String>,
    /// The API's description: Swagger 2.0 or OpenAPI 3, JSON or YAML, gzipped or not. Needed unless
    /// a profile says where it is.
    #[serde(default, skip_serializing_if = "Document::is_empty")]
    pub openapi: Document,
    /// The only origin that is called. A path in it replaces the description's base path.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub base_url: Option<Url>,
    /// What the gateway signs in with. Without it, no credential is sent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub credential: Option<Credential>,
    /// Headers sent with every request. They are not secret, and no argument can replace them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    /// A private CA and a client certificate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tls: Option<Tls>,
    /// How long one call may take, retries included. The default is 30s.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Span>,
    /// This target's rate and concurrency, in place of those of spec.limits.perTarget.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub limits: Option<Pace>,
    /// A GET that needs no arguments and shows whether the credential works, such as `GET /user`.
    /// By default the gateway chooses one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub health_check: Option<String>,
    /// Selectors: offer only these operations.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub include: Vec<String>,
    /// Selectors: never offer these operations. One that matches nothing is an error.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exclude: Vec<String>,
    /// Selectors: give each of these operations a typed tool of its own. `*` selects all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub direct_tools: Vec<String>,
    /// Put before the names of direct tools, to tell those of two targets apart.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool_prefix: Option<String>,
    /// Exact keys or operationIds of sensitive operations to offer.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allow_sensitive: Vec<String>,
    /// `allow` lets through query and body keys that the description leaves out. The default
    /// is the profile's, or else `refuse`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub undeclared_arguments: Option<Undeclared>,
    /// Narrows spec.writes for this target.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub writes: Option<WritesOverride>,
    /// Selectors: a plan with one of these writes waits for a person's approval, whatever the mode.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub require_approval: Vec<String>,
    /// Rules about this API's operations and fields.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub policy: Option<Policy>,
}

impl Target {
    pub fn is_per_person(&self) -> bool {
        self.credential.as_ref().is_some_and(|credential| credential.per_person)
    }

    pub fn has_profile(&self) -> bool {
        self.profile.is_some() || self.profile_from.is_some()
    }
}

holding_a_secret! {
    /// The upstream credential. With none of header, query, cookie, username and oauth, it is sent
    /// as the description's security scheme says, or else as a bearer token.
    pub struct Credential {
        /// Call with each person's own credential, which they enter at consent or in the console.
        /// Give no source then. Whoever has entered none cannot call the target.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub per_person: bool,
        /// With perPerson: tells people where to get theirs.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub help: Option<String>,
        /// Send it in this header.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub header: Option<String>,
        /// Text before the value in the header, such as `token `, with its space.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub prefix: Option<String>,
        /// Send it in this query parameter.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub query: Option<String>,
        /// Send it in this cookie.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub cookie: Option<String>,
        /// Send it as this user's password, by basic authentication.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub username: Option<String>,
        /// Exchange it, as a client secret, for an OAuth access token.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub oauth: Option<OAuthClient>,
    }
}

/// The OAuth client credentials grant.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct OAuthClient {
    /// The client's id. Without it, the credential is `ID:SECRET`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub client_id: Option<String>,
    /// The token endpoint. The description's own counts only if it is on baseUrl's origin.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub token_url: Option<Url>,
    /// The scopes to ask for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scopes: Vec<String>,
}

/// TLS towards the upstream. All values are PEM.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Tls {
    /// Certificates to trust in place of the public and the system's authorities.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ca: Option<Secret>,
    /// The certificate chain that the gateway presents.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub client_certificate: Option<Secret>,
    /// The private key of clientCertificate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub client_key: Option<Secret>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Undeclared {
    #[default]
    Refuse,
    Allow,
}
