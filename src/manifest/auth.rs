//! Who may call the gateway.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{OAuth, source::holding_a_secret};

/// Who may call the gateway. Without it, only this machine is served.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Auth {
    /// Bearer tokens, one for each client. `gatewright token` makes one.
    #[serde(default)]
    pub tokens: Vec<Token>,
    /// People who sign in with a password: to the console, and to connect a client by OAuth.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub users: Vec<User>,
    /// Settings of OAuth, and outside identity providers. With users, OAuth works without this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub oauth: Option<OAuth>,
    /// Origins of web pages that may call the gateway, beside that of publicUrl.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allowed_origins: Vec<String>,
}

impl Auth {
    /// Whether any person can sign in, which is also what turns the authorization server on.
    pub fn has_people(&self) -> bool {
        self.roles().next().is_some()
    }

    /// Whether someone who must sign in can approve plans.
    pub fn has_approver(&self) -> bool {
        self.roles().any(|role| role >= Role::Approve)
    }

    /// Whether a plan that only its maker and administrators may see could find no approver.
    pub(super) fn lacks_admin(&self) -> bool {
        self.roles().any(|role| role == Role::Write) && !self.roles().any(|role| role == Role::Admin)
    }

    fn roles(&self) -> impl Iterator<Item = Role> {
        let rules = self.oauth.iter().flat_map(|oauth| &oauth.oidc).flat_map(|oidc| &oidc.people);
        self.users.iter().map(|user| user.access).chain(rules.map(|rule| rule.access))
    }
}

holding_a_secret! {
    /// A person with a password. Give its hash, as `gatewright password` makes it, either in
    /// passwordHash or from one source.
    pub struct User {
        /// The name to sign in with. It also names them in logs and in the journal.
        pub name: String,
        /// `read` (the default), `write`, `approve` or `admin`. Each includes those before it. A
        /// client that they connect gets `write` at most.
        #[serde(default)]
        pub access: Role,
        /// Keeps them to these targets.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub targets: Option<Vec<String>>,
        /// Keeps them to the operations of these dispatchers.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub dispatchers: Option<Vec<String>>,
        /// The Argon2 hash itself.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub password_hash: Option<String>,
    }
}

holding_a_secret! {
    /// A bearer token, and what its holder may do.
    pub struct Token {
        /// Names the caller in logs and in the journal.
        pub name: String,
        /// `read` (the default) can read and preview; `write` can also apply.
        #[serde(default)]
        pub access: Access,
        /// Keeps the token to these targets.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub targets: Option<Vec<String>>,
        /// Keeps the token to the operations of these dispatchers.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub dispatchers: Option<Vec<String>>,
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    #[default]
    Read,
    Write,
}

// A type apart from `Access`, so that no token can hold more than `write`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    #[default]
    Read,
    Write,
    Approve,
    Admin,
}

impl Role {
    /// The most that a person with this role can hand to an agent.
    pub fn for_agents(self) -> Access {
        if self == Self::Read { Access::Read } else { Access::Write }
    }
}
