//! A human who has signed in.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Caller, claims::Claims};
use crate::manifest::{Access, Role};

#[derive(Clone, Debug, PartialEq)]
pub struct Person {
    /// Such as `user:ada`. The clients that they connect call under the same id.
    pub id: Arc<str>,
    /// For pages. It may be an identity provider's text.
    pub name: String,
    pub role: Role,
    /// The only targets that they may use.
    pub targets: Option<Arc<[String]>>,
    /// The only dispatchers whose operations they may use.
    pub dispatchers: Option<Arc<[String]>>,
}

/// What a sign-in proved. The manifest of the moment says which [`Person`] that is, if any.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Identity {
    /// `stamp` follows the password's hash, so that a new password ends what the old one began.
    User {
        name: String,
        stamp: String,
    },
    Oidc {
        issuer: String,
        subject: String,
        name: String,
        claims: Claims,
    },
}

impl Person {
    /// Whoever reaches a gateway that has no `auth`.
    pub fn local() -> Self {
        Self { id: Caller::local().id, name: "local".into(), role: Role::Admin, targets: None, dispatchers: None }
    }

    pub fn is_admin(&self) -> bool {
        self.role == Role::Admin
    }

    pub fn may_approve(&self) -> bool {
        self.role >= Role::Approve
    }

    /// They, or an agent of theirs, calling with no more than this access.
    pub fn caller(&self, most: Access) -> Caller {
        let Self { id, role, targets, dispatchers, .. } = self.clone();
        Caller { id, access: role.for_agents().min(most), targets, dispatchers, ..Caller::default() }
    }
}
