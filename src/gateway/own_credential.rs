//! Acting as the person: a target that is called with each caller's own credential, or not at all.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
};

use secrecy::{ExposeSecret, SecretString};
use url::Url;

use super::{Gateway, Ready, Target};
use crate::{
    auth::Caller,
    call::{Code, Failure},
    manifest::Credential,
    store::{StoreError, digest},
    upstream::{SignIn, Signer},
};

const MOST_SIGNERS: usize = 1024;
/// A shorter one is no credential, and masking it would garble every reply.
const SHORTEST: usize = 4;
const LONGEST: usize = 8 << 10;

pub(super) struct PerPerson {
    way: Credential,
    base_url: Url,
    /// Where people enter theirs.
    page: String,
    /// By the digest of their secret. A signer takes time to build, and may hold an access token.
    signers: Mutex<HashMap<String, Arc<Signer>>>,
}

impl PerPerson {
    pub fn new(way: &Credential, base_url: &Url, public_url: Option<&Url>) -> Self {
        let site = public_url.map(|url| url.as_str().trim_end_matches('/')).unwrap_or_default();
        let page = format!("{site}/console/credentials");
        Self { way: way.clone(), base_url: base_url.clone(), page, signers: Mutex::default() }
    }

    /// The error says what is wrong with the secret.
    fn signer(&self, ready: &Ready, secret: &SecretString) -> Result<Arc<Signer>, &'static str> {
        let signers = || self.signers.lock().unwrap_or_else(PoisonError::into_inner);
        let key = digest(secret.expose_secret().as_bytes());
        if let Some(signer) = signers().get(&key) {
            return Ok(signer.clone());
        }
        let schemes = &ready.catalog.description().security_schemes;
        let way = SignIn::choose(&self.way, secret.expose_secret(), schemes, &self.base_url)?;
        let signer = Arc::new(Signer::new(&way, secret, &ready.signer.masker())?);
        let mut signers = signers();
        if signers.len() >= MOST_SIGNERS {
            signers.clear();
        }
        Ok(signers.entry(key).or_insert(signer).clone())
    }
}

impl Ready {
    pub fn is_per_person(&self) -> bool {
        self.per_person.is_some()
    }

    /// What signs this caller's requests.
    pub(super) fn signer_for(&self, caller: &Caller) -> Result<Arc<Signer>, Failure> {
        let Some(own) = &self.per_person else { return Ok(self.signer.clone()) };
        let secret = caller.credentials.get(&self.name).ok_or("this caller has given none");
        secret.and_then(|secret| own.signer(self, secret)).map_err(|cause| {
            let message = format!("target `{}` takes each person's own credential: {cause}", self.name);
            let hint = format!("The person enters it at {}, and connects by OAuth. Never ask them for it.", own.page);
            Failure::new(Code::AuthenticationFailed, message).hint(hint)
        })
    }
}

impl Gateway {
    /// The targets that need this caller's own credential.
    pub fn personal_targets(&self, caller: &Caller) -> impl Iterator<Item = &Arc<Target>> {
        self.targets.iter().filter(move |target| target.spec().is_per_person() && target.is_open_to(caller))
    }

    /// The caller, with their own credentials where any target takes them.
    pub async fn with_credentials(&self, caller: Caller) -> Result<Caller, StoreError> {
        if self.personal_targets(&caller).next().is_none() {
            return Ok(caller);
        }
        let credentials = self.authority().await?.credentials(&caller.id, &self.manifest.spec.targets).await?;
        Ok(Caller { credentials, ..caller })
    }
}

impl Target {
    /// Tries a credential that a person enters. An upstream that is away does not hold them up.
    pub async fn try_credential(&self, secret: &SecretString) -> Result<(), &'static str> {
        let text = secret.expose_secret();
        if !(SHORTEST..=LONGEST).contains(&text.len()) || text.contains(char::is_control) {
            return Err("it must be one line of 4 to 8192 characters");
        }
        let Ok(ready) = self.ready() else { return Ok(()) };
        let signer = ready.per_person.as_ref().ok_or("the target takes none")?.signer(&ready, secret)?;
        if self.refuses(&ready, &signer).await { Err("the service refuses it") } else { Ok(()) }
    }
}
