//! The people of a gateway.

use super::Gateway;
use crate::{
    auth::{
        Authority, Caller, Denied, People, Person,
        oauth::{Site, scope},
    },
    manifest::{Access, Auth},
    store::{PassKind, StoreError},
};

impl Gateway {
    pub fn people(&self) -> &People {
        &self.people
    }

    /// Whether anybody can sign in. If so, the gateway needs a store.
    pub fn has_people(&self) -> bool {
        self.manifest.spec.auth.as_ref().is_some_and(Auth::has_people)
    }

    /// Whether `/mcp` takes any token that a client gets by OAuth.
    pub fn takes_oauth(&self) -> bool {
        self.has_people() || self.people.outside.is_some()
    }

    /// The scopes that a client should ask the first authorization server for.
    pub fn scope(&self, site: &Site) -> String {
        match &self.people.outside {
            Some(issuer) if !self.has_people() => issuer.scope(site.offers),
            _ => scope(site.offers).into(),
        }
    }

    /// The holder of an OAuth token, and the scopes to ask for if those would let them write.
    pub async fn oauth_caller(&self, site: &Site, token: &str) -> Result<(Caller, Option<String>), Denied> {
        let away = |cause: StoreError| {
            tracing::error!(%cause, "a token cannot be checked");
            Denied::Unavailable("the gateway's database is not answering")
        };
        let (caller, for_writing) = if token.starts_with(PassKind::Access.prefix()) && self.has_people() {
            let holder = self.authority().await.map_err(away)?.holder(site, token).await.map_err(away)?;
            let (person, granted) = holder.ok_or(Denied::UNKNOWN)?;
            (person.caller(granted), (person.role.for_agents() == Access::Write).then(|| scope(Access::Write).into()))
        } else {
            let issuer = self.people.outside.as_ref().ok_or(Denied::UNKNOWN)?;
            let more = Some(issuer.scope(Access::Write)).filter(|more| *more != issuer.scope(Access::Read));
            (issuer.caller(token, &site.resource()).await?, more)
        };
        let step_up = for_writing.filter(|_| caller.access < site.offers);
        Ok((self.with_credentials(caller).await.map_err(away)?, step_up))
    }

    /// A person themselves as a caller, with their own credentials. An administrator sees everyone's runs.
    pub async fn in_person(&self, person: &Person) -> Result<Caller, StoreError> {
        self.with_credentials(Caller { oversees: person.is_admin(), ..person.caller(Access::Write) }).await
    }

    /// Sessions, connected clients and their tokens. It opens the store.
    pub async fn authority(&self) -> Result<Authority<'_>, StoreError> {
        Ok(Authority { gateway: &self.full_name, people: &self.people, store: self.store().await? })
    }
}
