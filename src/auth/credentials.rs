//! A person's own upstream credentials.

use std::{fmt, sync::Arc};

use secrecy::{ExposeSecret, SecretString};

use super::Authority;
use crate::{manifest::Target, store::StoreError};

/// Those of one caller, by target.
#[derive(Clone, Default)]
pub struct OwnCredentials(Option<Arc<[(String, SecretString)]>>);

impl OwnCredentials {
    pub fn get(&self, target: &str) -> Option<&SecretString> {
        self.all().iter().find(|(name, _)| name == target).map(|(_, secret)| secret)
    }

    fn all(&self) -> &[(String, SecretString)] {
        self.0.as_deref().unwrap_or_default()
    }
}

impl fmt::Debug for OwnCredentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.all().iter().map(|(target, _)| target)).finish()
    }
}

/// Where a target's credential is sent. One that was given for somewhere else does not count, or
/// whoever edits the manifest could collect everybody's.
fn recipients(target: &Target) -> String {
    let token_url = target.credential.as_ref().and_then(|given| given.oauth.as_ref()?.token_url.as_ref());
    target.base_url.iter().chain(token_url).map(|url| url.origin().ascii_serialization() + " ").collect::<String>()
        + "\n"
}

impl Authority<'_> {
    pub async fn credentials(&self, caller: &str, targets: &[Target]) -> Result<OwnCredentials, StoreError> {
        let usable = |(name, body): (String, Vec<u8>)| {
            let target = targets.iter().find(|target| target.name == name && target.is_per_person())?;
            Some((name, str::from_utf8(&body).ok()?.strip_prefix(&recipients(target))?.into()))
        };
        let stored = self.store.credentials(&self.owner(caller)).await?;
        Ok(OwnCredentials(Some(stored.into_iter().filter_map(usable).collect())))
    }

    pub async fn keep_credential(
        &self,
        caller: &str,
        target: &Target,
        secret: &SecretString,
    ) -> Result<(), StoreError> {
        let body = recipients(target) + secret.expose_secret();
        self.store.save_credential(&self.owner(caller), &target.name, body.as_bytes()).await?;
        tracing::info!(person = caller, target = target.name, "own credential saved");
        Ok(())
    }

    pub async fn forget_credential(&self, caller: &str, target: &Target) -> Result<(), StoreError> {
        self.store.remove_credential(&self.owner(caller), &target.name).await?;
        tracing::info!(person = caller, target = target.name, "own credential removed");
        Ok(())
    }
}
