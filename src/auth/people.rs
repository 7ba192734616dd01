//! The manifest's people and OAuth clients, with their secrets read.

use std::collections::HashMap;

use argon2::password_hash::phc::PasswordHash;
use secrecy::{ExposeSecret, SecretString};

use super::{Identity, Person, password};
use crate::{
    manifest::{Auth, OAuth, User},
    sources::{LoadError, Reader},
    store::digest,
};

#[derive(Default)]
pub struct People {
    /// The manifest's, or the defaults.
    pub oauth: OAuth,
    accounts: Vec<Account>,
    /// Digests, by client id.
    pub(super) client_secrets: HashMap<String, String>,
}

struct Account {
    person: Person,
    hash: PasswordHash,
    stamp: String,
}

impl People {
    /// Adds to `secrets` those that must be masked.
    pub fn read(reader: &mut Reader<'_>, auth: &Auth, secrets: &mut Vec<SecretString>) -> Result<Self, LoadError> {
        let oauth = auth.oauth.clone().unwrap_or_default();
        let accounts = auth.users.iter().map(|user| Account::read(reader, user)).collect::<Result<_, _>>()?;
        let mut client_secrets = HashMap::new();
        for client in &oauth.clients {
            let Some(secret) = &client.secret else { continue };
            let secret = reader.secret(&format!("auth.oauth.clients[{}].secret", client.id), secret.origin())?;
            client_secrets.insert(client.id.clone(), digest(secret.expose_secret().as_bytes()));
            secrets.push(secret);
        }
        Ok(Self { oauth, accounts, client_secrets })
    }

    pub fn has_users(&self) -> bool {
        !self.accounts.is_empty()
    }

    pub async fn check_password(&self, name: &str, password: &str) -> Option<Identity> {
        let name = name.trim().to_lowercase();
        let account = self.accounts.iter().find(|account| account.person.name.to_lowercase() == name);
        // An unknown name takes as long as a known one.
        let is_right = password::verify(password, &account.or(self.accounts.first())?.hash).await;
        let Account { person, stamp, .. } = account.filter(|_| is_right)?;
        Some(Identity::User { name: person.name.clone(), stamp: stamp.clone() })
    }

    /// Who that is now. Nobody, once the manifest has dropped them or changed their password.
    pub fn person(&self, identity: &Identity) -> Option<Person> {
        match identity {
            Identity::User { name, stamp } => {
                let account = self.accounts.iter().find(|account| account.person.name == *name)?;
                (account.stamp == *stamp).then(|| account.person.clone())
            }
            Identity::Oidc { issuer, subject, name, claims } => {
                let oidc = self.oauth.oidc.as_ref().filter(|oidc| oidc.issuer == *issuer)?;
                claims.person(&oidc.people, issuer, subject, name)
            }
        }
    }
}

impl Account {
    fn read(reader: &mut Reader<'_>, user: &User) -> Result<Self, LoadError> {
        let field = format!("auth.users[{}]", user.name);
        let text = match &user.password_hash {
            Some(text) => text.trim().into(),
            None => reader.secret(&field, user.origin())?,
        };
        let person = Person {
            id: format!("user:{}", user.name).into(),
            name: user.name.clone(),
            role: user.access,
            targets: user.targets.as_deref().map(Into::into),
            dispatchers: user.dispatchers.as_deref().map(Into::into),
        };
        let hash = password::parse(text.expose_secret()).map_err(|cause| LoadError::at(&field, cause))?;
        Ok(Self { person, hash, stamp: digest(text.expose_secret().as_bytes()) })
    }
}
