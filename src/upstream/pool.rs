//! Connections to an upstream: whom they trust, and whether they pass through a proxy.

use std::time::Duration;

use reqwest::{Certificate, Client, ClientBuilder, Identity};
use secrecy::{ExposeSecret, SecretString};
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

#[derive(Clone)]
pub(super) struct Pool {
    direct: Client,
    /// Where the environment names a proxy.
    proxied: Option<Client>,
}

impl Pool {
    pub fn new(tls: &Tls, timeout: Duration) -> Result<Self, &'static str> {
        let has_proxy = std::env::vars_os().any(|(name, _)| name.to_string_lossy().to_lowercase().ends_with("_proxy"));
        let proxied = has_proxy.then(|| build(Client::builder(), tls, timeout)).transpose()?;
        Ok(Self { direct: build(Client::builder().no_proxy(), tls, timeout)?, proxied })
    }

    /// It uses no proxy, which would look names up for itself.
    pub fn resolving(
        tls: &Tls,
        timeout: Duration,
        resolver: impl reqwest::dns::Resolve + 'static,
    ) -> Result<Self, &'static str> {
        Ok(Self { direct: build(Client::builder().no_proxy().dns_resolver(resolver), tls, timeout)?, proxied: None })
    }

    pub fn to(&self, url: &Url) -> &Client {
        // A proxy would take this machine to be its own, and see the credential.
        self.proxied.as_ref().filter(|_| !is_this_machine(url)).unwrap_or(&self.direct)
    }
}

fn build(builder: ClientBuilder, tls: &Tls, timeout: Duration) -> Result<Client, &'static str> {
    trust::choose_cryptography();
    let mut authorities = if tls.public { trust::authorities() } else { Vec::new() };
    if let Some(ca) = &tls.ca {
        let given = Certificate::from_pem_bundle(ca.expose_secret().as_bytes()).ok();
        authorities.extend(given.filter(|given| !given.is_empty()).ok_or("ca holds no PEM certificate")?);
    }
    let mut builder = builder
        .user_agent(concat!("gatewright/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        .connect_timeout(timeout.mul_f32(0.9).min(Duration::from_secs(10)))
        // Below the five seconds of common servers, which would close it under a write.
        .pool_idle_timeout(Duration::from_secs(4))
        .tls_certs_only(authorities);
    if let Some((chain, key)) = &tls.identity {
        let both = SecretString::from([chain.expose_secret(), key.expose_secret()].join("\n"));
        let identity = Identity::from_pem(both.expose_secret().as_bytes());
        builder = builder.identity(identity.map_err(|_| "clientCertificate and clientKey must be PEM")?);
    }
    builder.build().map_err(|_| "a certificate is not valid, or clientKey is not its key")
}
