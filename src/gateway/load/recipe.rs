//! All that a target needs but its description, and how the two become a [`Ready`].

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use http::{HeaderMap, HeaderName};
use secrecy::{ExposeSecret, SecretString};
use url::Url;

use crate::{
    call::{CheckRules, Code, Masker},
    catalog::Catalog,
    gateway::{Condition, LoadError, Ready, base_url, limits::Gate, own_credential::PerPerson, target::Waiting},
    manifest::{self, Adopted, Dispatcher, Limits, Origin, Policy, Secret, Spec, Writes},
    openapi::{Description, LARGEST_DOCUMENT, Location, SchemeKind, SecurityScheme},
    sources::{Fetcher, Reader, Unavailable, Watched},
    upstream::{Client, SignIn, Signer, Tls, Upstream},
};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

pub(in crate::gateway) struct Recipe {
    pub spec: manifest::Target,
    pub dispatchers: Vec<Dispatcher>,
    pub policy: Policy,
    pub adopted: Option<Adopted>,
    pub secret: Option<SecretString>,
    /// Knows the secrets of the whole gateway.
    pub masker: Masker,
    /// The files of its description.
    pub files: Watched,
    /// Counts its requests, across reloads.
    pub gate: Arc<Gate>,
    tls: Tls,
    public_url: Option<Url>,
    writes: Writes,
    limits: Limits,
}

impl Recipe {
    pub(super) fn read(reader: &mut Reader<'_>, spec: &Spec, target: &manifest::Target) -> Result<Self, LoadError> {
        let field = |name: &str| format!("targets[{}].{name}", target.name);
        let given = target.tls.clone().unwrap_or_default();
        let mut pem = |name, secret: &Option<Secret>| {
            secret.as_ref().map(|secret| reader.secret(&field(name), secret.origin())).transpose()
        };
        let ca = pem("tls.ca", &given.ca)?;
        let identity =
            pem("tls.clientCertificate", &given.client_certificate)?.zip(pem("tls.clientKey", &given.client_key)?);
        let credential = target.credential.as_ref().filter(|given| !given.per_person);
        let recipe = Self {
            spec: target.clone(),
            dispatchers: spec.dispatchers.iter().filter(|dispatcher| dispatcher.serves(target)).cloned().collect(),
            secret: credential.map(|given| reader.secret(&field("credential"), given.origin())).transpose()?,
            policy: reader.policy(&field("policy"), &target.policy.clone().unwrap_or_default())?,
            adopted: None,
            masker: Masker::default(),
            files: Watched::default(),
            gate: Arc::default(),
            tls: Tls { public: false, ca, identity },
            writes: spec.writes.narrowed(target.writes),
            limits: spec.limits,
            public_url: spec.effective_public_url(),
        };
        // A bad certificate must fail the start, whether or not the description can be had.
        if target.tls.is_some() {
            recipe.client(&recipe.tls, 0)?;
        }
        Ok(recipe)
    }

    pub fn field(&self, name: &str) -> String {
        format!("targets[{}].{name}", self.spec.name)
    }

    fn client(&self, tls: &Tls, largest_reply: usize) -> Result<Client, LoadError> {
        let timeout = self.spec.timeout.map_or(DEFAULT_TIMEOUT, |span| span.0);
        Client::new(tls, timeout, largest_reply).map_err(|cause| LoadError::at(&self.field("tls"), cause))
    }

    /// The TLS settings for the upstream's own origin.
    fn own_tls(&self, url: &Url) -> Tls {
        let token_url = self.spec.credential.as_ref().and_then(|given| given.oauth.as_ref()?.token_url.as_ref());
        let is_used = [url].into_iter().chain(token_url).any(|url| url.scheme() == "https");
        Tls { public: is_used && self.tls.ca.is_none(), ..self.tls.clone() }
    }

    fn signer(&self, schemes: &[SecurityScheme], base_url: &Url) -> Result<(SignIn, Signer), LoadError> {
        let Some((credential, secret)) = self.spec.credential.as_ref().zip(self.secret.as_ref()) else {
            return Ok((SignIn::None, Signer::anonymous(&self.masker)));
        };
        let unusable = |cause| LoadError::at(&self.field("credential"), cause);
        let way = SignIn::choose(credential, secret.expose_secret(), schemes, base_url).map_err(unusable)?;
        let signer = Signer::new(&way, secret, &self.masker).map_err(unusable)?;
        Ok((way, signer))
    }

    fn fetcher(&self, url: &Url) -> Result<Fetcher, LoadError> {
        let mut signers = vec![Signer::anonymous(&self.masker)];
        let tls = match &self.spec.base_url {
            Some(base_url) if base_url.origin() != url.origin() => {
                Tls { public: url.scheme() == "https", ca: self.tls.ca.clone(), identity: None }
            }
            _ => {
                let is_pair = self.secret.as_ref().is_some_and(|secret| secret.expose_secret().contains(':'));
                let basic = SecurityScheme { name: String::new(), description: String::new(), kind: SchemeKind::Basic };
                let signed =
                    self.signer(is_pair.then_some(basic).as_slice(), url).ok().filter(|(way, _)| *way != SignIn::None);
                signers.splice(..0, signed.filter(|_| self.spec.base_url.is_some()).map(|(_, signer)| signer));
                self.own_tls(url)
            }
        };
        // Some servers take many seconds to write their description, whatever a call may take.
        let client = Client::new(&tls, Duration::from_secs(60), LARGEST_DOCUMENT);
        Ok(Fetcher {
            url: url.clone(),
            client: client.map_err(|cause| LoadError::at(&self.field("tls"), cause))?,
            signers,
        })
    }

    pub async fn fetch(&self) -> Result<Arc<Description>, Waiting> {
        let unusable = |cause| Unavailable { code: Code::ConfigurationError, is_invalid: false, cause };
        let fetched = async {
            let url = self.spec.openapi.url.as_ref().ok_or_else(|| unusable("it has no URL".into()))?;
            self.fetcher(url).map_err(|LoadError(cause)| unusable(cause))?.description().await
        };
        fetched.await.map(Arc::new).map_err(|why| self.waiting(why))
    }

    pub(super) fn slow(&self) -> Waiting {
        self.waiting(Unavailable {
            code: Code::UpstreamUnavailable,
            is_invalid: false,
            cause: "it has not answered yet".into(),
        })
    }

    fn waiting(&self, Unavailable { code, is_invalid, cause }: Unavailable) -> Waiting {
        let place = self.spec.openapi.url.as_ref().map(|url| Origin::Url(url).to_string()).unwrap_or_default();
        if is_invalid {
            let detail = format!("what {place} serves is not a usable description");
            return Waiting { condition: Condition::DescriptionInvalid, code, detail, cause: Some(cause) };
        }
        let detail = format!("the description cannot be fetched from {place}: {cause}");
        Waiting { condition: Condition::DescriptionUnavailable, code, detail, cause: None }
    }

    pub fn bind(&self, description: Arc<Description>) -> Result<Ready, LoadError> {
        let spec = &self.spec;
        let base_url = base_url::resolve(spec, description.server.as_deref())
            .map_err(|cause| LoadError::at(&self.field("baseUrl"), cause))?;
        let (mut sign_in, signer) = self.signer(&description.security_schemes, &base_url)?;
        let own = spec.credential.as_ref().filter(|given| given.per_person);
        if let Some(way) = own {
            // The way that a person's credential will most likely take.
            let typical = if way.oauth.is_some() { "id:secret" } else { "token" };
            sign_in = SignIn::choose(way, typical, &description.security_schemes, &base_url)
                .map_err(|cause| LoadError::at(&self.field("credential"), cause))?;
        }
        let dispatchers: Vec<_> = self.dispatchers.iter().collect();
        let catalog = Catalog::with_profile(description, spec, &self.policy, &dispatchers, self.adopted.as_ref())
            .map_err(|mismatch| {
                LoadError(mismatch.0.iter().map(|fault| format!("spec.{fault}")).collect::<Vec<_>>().join("\n"))
            })?;
        let health_check =
            spec.health_check.as_deref().map(|key| self.health_check(catalog.description(), key)).transpose()?;

        let fixed = spec
            .headers
            .iter()
            .filter_map(|(name, value)| Some((HeaderName::try_from(name).ok()?, value.try_into().ok()?)));
        let supplied = spec.headers.keys().map(|name| (Location::Header, name.clone())).chain(sign_in.parameter());
        let client = self.client(&self.own_tls(&base_url), self.limits.reply_bytes)?;
        Ok(Ready {
            name: spec.name.as_str().into(),
            rules: CheckRules {
                undeclared: spec.undeclared_arguments.unwrap_or_default(),
                supplied: supplied.collect(),
            },
            upstream: Upstream::new(client, base_url.clone(), HeaderMap::from_iter(fixed)),
            base_url: base_url.as_str().trim_end_matches('/').into(),
            direct_tools: catalog.direct_tools().iter().cloned().collect(),
            writes: self.writes,
            signature_lines: vec![Default::default(); catalog.description().operations.len()],
            catalog,
            sign_in,
            signer: Arc::new(signer),
            per_person: own.map(|way| PerPerson::new(way, &base_url, self.public_url.as_ref())),
            health_check,
            probe: OnceLock::new(),
        })
    }

    /// The manifest's own choice, which need not be among the operations that agents reach.
    fn health_check(&self, description: &Description, given: &str) -> Result<(usize, String), LoadError> {
        let (key, query) = given.trim().split_once('?').unwrap_or((given.trim(), ""));
        let mut reads = description.operations.iter().filter(|each| each.method.is_safe() && !each.path.contains('{'));
        let found = reads.find(|each| each.key == key || each.id.as_deref() == Some(key));
        let cure = format_args!("`{key}` is not the key of a GET with no path values, such as `GET /user`");
        found
            .map(|operation| (operation.index, query.into()))
            .ok_or_else(|| LoadError::at(&self.field("healthCheck"), cure))
    }
}
