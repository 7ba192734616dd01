//! One who calls the gateway.

use std::sync::Arc;

use super::OwnCredentials;
use crate::manifest::Access;

#[derive(Clone, Debug, Default)]
pub struct Caller {
    /// A stable name for logs and the journal, such as `token:laptop`.
    pub id: Arc<str>,
    pub access: Access,
    /// The only targets that they may use.
    pub targets: Option<Arc<[String]>>,
    /// The only dispatchers whose operations they may use.
    pub dispatchers: Option<Arc<[String]>>,
    /// Whether they see what other people have done. No token does.
    pub oversees: bool,
    pub credentials: OwnCredentials,
}

/// Why a bearer token gives no caller.
#[derive(Clone, Copy, Debug)]
pub enum Denied {
    Invalid(&'static str),
    /// It is genuine, and no rule gives its holder access.
    NoAccess,
    /// It cannot be checked now.
    Unavailable(&'static str),
}

impl Denied {
    pub const UNKNOWN: Self = Self::Invalid("the bearer token is not one of this gateway's, or no longer is");
}

impl Caller {
    /// Whoever runs the process: over stdio, on the command line, or on loopback with no `auth`.
    pub fn local() -> Self {
        Self { id: "local".into(), access: Access::Write, oversees: true, ..Self::default() }
    }

    /// Whether they may see the doings of the caller with this id. A person's are private.
    pub fn may_see_work_of(&self, other: &str) -> bool {
        self.oversees || *self.id == *other || !(other.starts_with("user:") || other.starts_with("oidc:"))
    }

    pub fn may_use_target(&self, name: &str) -> bool {
        allows(self.targets.as_deref(), name)
    }

    pub fn may_use_dispatcher(&self, name: &str) -> bool {
        allows(self.dispatchers.as_deref(), name)
    }
}

fn allows(list: Option<&[String]>, name: &str) -> bool {
    list.is_none_or(|names| names.iter().any(|listed| listed == name))
}
