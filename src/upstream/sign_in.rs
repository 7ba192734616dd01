//! Chooses how a credential is sent: as the manifest says, or by the description's scheme that fits it.

use std::fmt;

use url::Url;

use crate::{
    call::folded,
    manifest::Credential,
    openapi::{Location, SchemeKind, SecurityScheme},
};

#[derive(Clone, Debug, PartialEq)]
pub enum SignIn {
    None,
    Header {
        name: String,
        prefix: String,
    },
    Query(String),
    Cookie(String),
    /// Without a user, the credential is `USER:PASSWORD`.
    Basic {
        user: Option<String>,
    },
    /// Without an id, the credential is `ID:SECRET`.
    ClientCredentials {
        token_url: Url,
        client_id: Option<String>,
        scopes: Vec<String>,
    },
}

const AUTHORIZATION: &str = "Authorization";
/// Words that stand before the value in an `Authorization` header.
const SCHEME_WORDS: [&str; 7] = ["bearer", "token", "apikey", "key", "jwt", "basic", "apitoken"];

/// The value, where a secret was saved with its scheme before it.
pub(super) fn after_scheme(secret: &str) -> Option<&str> {
    secret.split_once(' ').filter(|(word, _)| SCHEME_WORDS.contains(&&*folded(word))).map(|(_, value)| value.trim())
}

impl SignIn {
    /// The error is a fault of the manifest.
    pub fn choose(
        credential: &Credential,
        secret: &str,
        schemes: &[SecurityScheme],
        base_url: &Url,
    ) -> Result<Self, &'static str> {
        // The description is the upstream's text, and may not send a secret elsewhere.
        let own_token_url = schemes.iter().find_map(|scheme| match &scheme.kind {
            SchemeKind::ClientCredentials { token_url } => {
                base_url.join(token_url).ok().filter(|url| url.origin() == base_url.origin())
            }
            _ => None,
        });
        let is_pair = secret.contains(':') && after_scheme(secret).is_none();
        let offers = |wanted: fn(&SchemeKind) -> bool| schemes.iter().any(|scheme| wanted(&scheme.kind));
        Ok(match credential {
            Credential { oauth: Some(oauth), .. } if oauth.client_id.is_none() && !is_pair => {
                return Err("give oauth.clientId, or a credential of the form ID:SECRET");
            }
            Credential { oauth: Some(oauth), .. } => Self::ClientCredentials {
                token_url: (oauth.token_url.clone().or(own_token_url))
                    .ok_or("give oauth.tokenUrl: the description names none on baseUrl's origin")?,
                client_id: oauth.client_id.clone(),
                scopes: oauth.scopes.clone(),
            },
            Credential { query: Some(name), .. } => Self::Query(name.clone()),
            Credential { cookie: Some(name), .. } => Self::Cookie(name.clone()),
            Credential { username: Some(user), .. } => Self::Basic { user: Some(user.clone()) },
            Credential { header, prefix, .. } if header.is_some() || prefix.is_some() => {
                Self::header(header.as_deref().unwrap_or(AUTHORIZATION), prefix.as_deref().unwrap_or_default())
            }
            _ if is_pair && offers(|kind| *kind == SchemeKind::Basic) => Self::Basic { user: None },
            _ => match own_token_url.filter(|_| is_pair) {
                Some(token_url) => Self::ClientCredentials { token_url, client_id: None, scopes: Vec::new() },
                None => Self::for_token(secret, schemes),
            },
        })
    }

    fn header(name: &str, prefix: &str) -> Self {
        Self::Header { name: name.into(), prefix: prefix.into() }
    }

    fn for_token(secret: &str, schemes: &[SecurityScheme]) -> Self {
        let authorization =
            |prefix: &str| Self::header(AUTHORIZATION, if after_scheme(secret).is_some() { "" } else { prefix });
        let ranked = schemes.iter().map(|scheme| match &scheme.kind {
            SchemeKind::Bearer => (0, authorization("Bearer ")),
            SchemeKind::ApiKey { location: Location::Header, name } if name.eq_ignore_ascii_case(AUTHORIZATION) => {
                (1, authorization(&prefix_named_in(scheme)))
            }
            SchemeKind::ApiKey { location, name } => {
                // Descriptions also list user switches and one-time codes as schemes.
                let is_key = ["key", "token", "auth", "secret"].iter().any(|word| folded(name).contains(word));
                let doubt = if is_key { 0 } else { 3 };
                match location {
                    Location::Query => (3 + doubt, Self::Query(name.clone())),
                    Location::Cookie => (7, Self::Cookie(name.clone())),
                    Location::Header | Location::Path => (2 + doubt, Self::header(name, "")),
                }
            }
            SchemeKind::ClientCredentials { .. } => (4, authorization("Bearer ")),
            SchemeKind::Basic if after_scheme(secret).is_some() => (8, authorization("")),
            SchemeKind::Basic => (8, Self::Basic { user: None }),
        });
        ranked.min_by_key(|(rank, _)| *rank).map_or_else(|| authorization("Bearer "), |(_, way)| way)
    }

    /// The parameter that it sets, which no argument may.
    pub fn parameter(&self) -> Option<(Location, String)> {
        match self {
            Self::Header { name, .. } => Some((Location::Header, name.clone())),
            Self::Query(name) => Some((Location::Query, name.clone())),
            Self::Cookie(name) => Some((Location::Cookie, name.clone())),
            Self::None | Self::Basic { .. } | Self::ClientCredentials { .. } => None,
        }
    }
}

/// Swagger has no field for a prefix, so descriptions quote it in prose: `prepend "token"`.
fn prefix_named_in(scheme: &SecurityScheme) -> String {
    let prose = &scheme.description;
    let quoted = prose.split(['"', '\'', '`']).skip(1).step_by(2);
    let after_header_name = prose.split("Authorization:").skip(1);
    let mut words = quoted.chain(after_header_name).filter_map(|text| text.split_whitespace().next());
    let says_bearer = [prose, &scheme.name].iter().any(|text| folded(text).contains("bearer"));
    let is_scheme = |word: &&str| !word.contains(['<', '{', '_', '$']) && SCHEME_WORDS.contains(&&*folded(word));
    let word = words.find(is_scheme).or(says_bearer.then_some("Bearer"));
    word.map(|word| format!("{word} ")).unwrap_or_default()
}

impl fmt::Display for SignIn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => f.write_str("no credential"),
            Self::Header { name, prefix } => write!(f, "header `{name}: {prefix}…`"),
            Self::Query(name) => write!(f, "query parameter `{name}`"),
            Self::Cookie(name) => write!(f, "cookie `{name}`"),
            Self::Basic { .. } => f.write_str("basic authentication"),
            Self::ClientCredentials { token_url, .. } => write!(f, "OAuth client credentials, at {token_url}"),
        }
    }
}
