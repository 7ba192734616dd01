//! Connections to an upstream: whom they trust, and whether they pass through a proxy.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use reqwest::{Certificate, Client, ClientBuilder, Identity, dns::Resolve};
use secrecy::{ExposeSecret, SecretString};
use tokio::runtime::{self, Handle};
use url::Url;

use crate::{manifest::is_this_machine, trust};

pub type Pem = SecretString;

/// Whom a client trusts, and who it says it is.
#[derive(Clone, Default)]
pub struct Tls {
    /// Whether to trust the public and the system's authorities. Reading them takes time.
    pub public: bool,
    pub ca: Option<Pem>,
    /// A certificate chain and its key.
    pub identity: Option<(Pem, Pem)>,
}

/// A connection is driven by the runtime that opened it. So each runtime has its own, and no call waits
/// for another thread.
pub(super) struct Pool {
    recipe: Recipe,
    first: Share,
}

struct Recipe {
    /// Read once, so that every runtime trusts the same.
    authorities: Vec<Certificate>,
    identity: Option<Identity>,
    timeout: Duration,
    resolver: Option<Arc<dyn Resolve>>,
}

/// The clients of the runtime that first asks for them, in a list that only grows.
struct Share {
    clients: Clients,
    owner: OnceLock<runtime::Id>,
    next: OnceLock<Box<Share>>,
}

#[derive(Clone)]
struct Clients {
    direct: Client,
    /// Where the environment names a proxy.
    proxied: Option<Client>,
}

impl Pool {
    /// With a `resolver` it uses no proxy, which would look names up for itself.
    pub fn new(tls: &Tls, timeout: Duration, resolver: Option<Arc<dyn Resolve>>) -> Result<Self, &'static str> {
        trust::choose_cryptography();
        let recipe = Recipe { authorities: tls.authorities()?, identity: tls.identity()?, timeout, resolver };
        Ok(Self { first: recipe.clients()?.into(), recipe })
    }

    pub fn to(&self, url: &Url) -> &Client {
        let Clients { direct, proxied } = self.of_runtime(Handle::current().id());
        // A proxy would take this machine to be its own, and see the credential.
        proxied.as_ref().filter(|_| !is_this_machine(url)).unwrap_or(direct)
    }

    fn of_runtime(&self, runtime: runtime::Id) -> &Clients {
        let another = || self.recipe.clients().unwrap_or_else(|_| self.first.clients.clone());
        let mut share = &self.first;
        while *share.owner.get_or_init(|| runtime) != runtime {
            share = share.next.get_or_init(|| Box::new(another().into()));
        }
        &share.clients
    }
}

impl From<Clients> for Share {
    fn from(clients: Clients) -> Self {
        Self { clients, owner: OnceLock::new(), next: OnceLock::new() }
    }
}

impl Recipe {
    fn clients(&self) -> Result<Clients, &'static str> {
        let direct = Client::builder().no_proxy();
        if let Some(resolver) = &self.resolver {
            return Ok(Clients { direct: self.build(direct.dns_resolver(resolver.clone()))?, proxied: None });
        }
        let has_proxy = std::env::vars_os().any(|(name, _)| name.to_string_lossy().to_lowercase().ends_with("_proxy"));
        Ok(Clients {
            direct: self.build(direct)?,
            proxied: has_proxy.then(|| self.build(Client::builder())).transpose()?,
        })
    }

    fn build(&self, builder: ClientBuilder) -> Result<Client, &'static str> {
        let builder = builder
            .user_agent(concat!("gatewright/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .connect_timeout(self.timeout.mul_f32(0.9).min(Duration::from_secs(10)))
            // Below the five seconds of common servers, which would close it under a write.
            .pool_idle_timeout(Duration::from_secs(4))
            .tls_certs_only(self.authorities.clone());
        let builder = self.identity.iter().cloned().fold(builder, ClientBuilder::identity);
        builder.build().map_err(|_| "a certificate is not valid, or clientKey is not its key")
    }
}

impl Tls {
    fn authorities(&self) -> Result<Vec<Certificate>, &'static str> {
        let mut authorities = if self.public { trust::authorities() } else { Vec::new() };
        if let Some(ca) = &self.ca {
            let given = Certificate::from_pem_bundle(ca.expose_secret().as_bytes()).ok();
            authorities.extend(given.filter(|given| !given.is_empty()).ok_or("ca holds no PEM certificate")?);
        }
        Ok(authorities)
    }

    fn identity(&self) -> Result<Option<Identity>, &'static str> {
        let Some((chain, key)) = &self.identity else { return Ok(None) };
        let both = SecretString::from([chain.expose_secret(), key.expose_secret()].join("\n"));
        Identity::from_pem(both.expose_secret().as_bytes())
            .map(Some)
            .map_err(|_| "clientCertificate and clientKey must be PEM")
    }
}
