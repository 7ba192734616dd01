//! Access tokens from an outside issuer, and the keys that it publishes.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use arc_swap::ArcSwapOption;
use jsonwebtoken::{AlgorithmFamily, DecodingKey, Header, Validation, dangerous, errors::ErrorKind};
use serde_json::Value;
use tokio::sync::Mutex;
use url::Url;

use super::{Caller, Denied, claims::Claims};
use crate::{
    manifest::{Access, ClaimRule, Jwt, Role, is_protected},
    upstream::Client,
};

/// How soon a key that the issuer has withdrawn stops counting.
const FRESH: Duration = Duration::from_secs(300);
/// How long its last keys count while it cannot be reached.
const USABLE: Duration = Duration::from_hours(6);
/// Made-up key ids must not become a flood of requests to it.
const PAUSE: Duration = Duration::from_secs(3);
const CLOCK_SKEW_SECONDS: u64 = 10;

pub struct OutsideIssuer {
    settings: Jwt,
    http: Client,
    keys: ArcSwapOption<Keys>,
    last_asked: Mutex<Option<Instant>>,
}

struct Keys {
    fetched: Instant,
    /// Each with the JWK that it came from.
    all: Vec<(Value, DecodingKey)>,
}

impl Keys {
    fn fitting<'a>(&'a self, header: &'a Header) -> impl Iterator<Item = &'a DecodingKey> {
        let fits = |(jwk, key): &&(Value, DecodingKey)| {
            header.kid.as_ref().is_none_or(|id| jwk["kid"] == **id)
                && key.family().algorithms().contains(&header.alg)
                && jwk["alg"].as_str().is_none_or(|name| name.parse().is_ok_and(|alg| header.alg == alg))
        };
        self.all.iter().filter(fits).map(|(_, key)| key)
    }
}

impl OutsideIssuer {
    pub(super) fn new(mut settings: Jwt, http: Client) -> Self {
        if settings.callers.is_empty() {
            let rule = |claim: &str, value: &str, access| ClaimRule {
                claim: claim.into(),
                value: value.into(),
                access,
                ..ClaimRule::default()
            };
            let both = |claim| [rule(claim, "read", Role::Read), rule(claim, "write", Role::Write)];
            settings.callers = [both("scope"), both("scp")].concat();
        }
        Self { settings, http, keys: ArcSwapOption::empty(), last_asked: Mutex::default() }
    }

    pub fn issuer(&self) -> &str {
        &self.settings.issuer
    }

    /// The scopes that a client should ask the issuer for, to have this access.
    pub fn scope(&self, access: Access) -> String {
        let mut scopes = Vec::new();
        for rule in self.settings.callers.iter().filter(|rule| rule.access.for_agents() <= access) {
            let is_word = rule.value.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"\\*".contains(&byte));
            if matches!(&*rule.claim, "scope" | "scp") && is_word && !scopes.contains(&&*rule.value) {
                scopes.push(&*rule.value);
            }
        }
        scopes.join(" ")
    }

    /// `resource` is the audience, unless the manifest names another.
    pub async fn caller(&self, token: &str, resource: &str) -> Result<Caller, Denied> {
        let Jwt { issuer, audience, callers, .. } = &self.settings;
        let unchecked = dangerous::insecure_decode::<Value>(token).map_err(|_| Denied::UNKNOWN)?;
        if unchecked.claims["iss"] != **issuer {
            return Err(Denied::Invalid("the token is from another issuer"));
        }
        let header = unchecked.header;
        let mut validation = Validation::new(header.alg);
        (validation.leeway, validation.validate_nbf) = (CLOCK_SKEW_SECONDS, true);
        validation.set_issuer(&[issuer]);
        validation.set_audience(&[audience.as_deref().unwrap_or(resource)]);
        validation.set_required_spec_claims(&["exp", "iss", "aud", "sub"]);

        let keys = self.keys_for(&header).await.ok_or(Denied::Unavailable("the issuer's keys cannot be fetched"))?;
        let mut cause = "the token is not signed by a key of the issuer";
        for key in keys.fitting(&header) {
            match jsonwebtoken::decode::<Value>(token, key, &validation) {
                Ok(checked) => {
                    let subject = checked.claims["sub"].as_str().unwrap_or_default();
                    let person = Claims::of(&checked.claims, callers).person(callers, issuer, subject, subject);
                    return person.map(|person| person.caller(Access::Write)).ok_or(Denied::NoAccess);
                }
                Err(error) => match error.kind() {
                    ErrorKind::ExpiredSignature => cause = "the token has expired",
                    ErrorKind::ImmatureSignature => cause = "the token is not valid yet",
                    ErrorKind::InvalidAudience => cause = "the token is for another audience",
                    ErrorKind::MissingRequiredClaim(_) => cause = "the token must have exp, aud and sub",
                    _ => {}
                },
            }
        }
        Err(Denied::Invalid(cause))
    }

    async fn keys_for(&self, header: &Header) -> Option<Arc<Keys>> {
        let usable = || self.keys.load_full().filter(|keys| keys.fetched.elapsed() < USABLE);
        let mut last_asked = match usable().filter(|keys| keys.fitting(header).next().is_some()) {
            Some(keys) if keys.fetched.elapsed() < FRESH => return Some(keys),
            // One request renews them, and the others go on meanwhile.
            Some(keys) => match self.last_asked.try_lock() {
                Ok(turn) => turn,
                Err(_) => return Some(keys),
            },
            None => self.last_asked.lock().await,
        };
        if last_asked.is_none_or(|asked| asked.elapsed() >= PAUSE) {
            *last_asked = Some(Instant::now());
            match self.fetch_keys().await {
                Ok(keys) => self.keys.store(Some(Arc::new(keys))),
                Err(cause) => tracing::warn!(issuer = self.issuer(), cause, "the issuer's keys cannot be fetched"),
            }
            *last_asked = Some(Instant::now());
        }
        usable()
    }

    async fn fetch_keys(&self) -> Result<Keys, String> {
        let url = match &self.settings.jwks_url {
            Some(url) => url.clone(),
            None => self.discover().await?,
        };
        let set = self.get(url).await?;
        let signing_key = |jwk: &Value| {
            let key = DecodingKey::from_jwk(&serde_json::from_value(jwk.clone()).ok()?).ok()?;
            // A symmetric key that is published lets anyone sign.
            (key.family() != AlgorithmFamily::Hmac && jwk["use"] != "enc").then(|| (jwk.clone(), key))
        };
        let all = set["keys"].as_array().ok_or("what it serves is not a key set")?.iter().filter_map(signing_key);
        Ok(Keys { fetched: Instant::now(), all: all.collect() })
    }

    /// By OpenID Connect's rule for the address, and then by that of RFC 8414.
    async fn discover(&self) -> Result<Url, String> {
        let issuer = Url::parse(self.issuer()).map_err(|cause| cause.to_string())?;
        let at = |path: String| {
            let mut url = issuer.clone();
            url.set_path(&path);
            self.get(url)
        };
        let path = issuer.path().trim_end_matches('/');
        let metadata = match at(format!("{path}/.well-known/openid-configuration")).await {
            Ok(metadata) => metadata,
            Err(_) => at(format!("/.well-known/oauth-authorization-server{path}")).await?,
        };
        if metadata["issuer"] != self.issuer() {
            return Err("its discovery document names another issuer".into());
        }
        let url = metadata["jwks_uri"].as_str().and_then(|url| Url::parse(url).ok());
        url.filter(is_protected).ok_or_else(|| "its discovery document has no https jwks_uri".into())
    }

    async fn get(&self, url: Url) -> Result<Value, String> {
        let reply = self.http.get_json(url).await.map_err(|fault| fault.to_string())?;
        let json = serde_json::from_slice(&reply.body).ok().filter(|_| reply.status.is_success());
        json.ok_or_else(|| format!("it answered {} with no usable JSON", reply.status))
    }
}
