//! The use cases, once, for every front end.

mod base_url;
mod call;
mod describe;
mod dispatch;
mod health;
mod input;
mod limits;
mod live;
mod load;
mod own_credential;
mod people;
mod route;
mod search;
mod status;
mod target;
mod tools;
mod writes;

use std::sync::{Arc, Weak};

pub use call::{Call, Sent};
pub use live::Live;
pub use status::{Condition, Status, TargetStatus};
pub use target::{Ready, Target};
pub use tools::Tool;
pub use writes::{Kept, Recorded, Rollback, StoreSource, moment, run_heading, stopped_by, with_progress};

pub use crate::sources::LoadError;
use crate::{
    auth::{People, Tokens},
    call::Masker,
    manifest::Manifest,
};

/// One manifest, loaded. A reload makes a new gateway, and calls in progress keep the old one.
pub struct Gateway {
    manifest: Manifest,
    targets: Vec<Arc<Target>>,
    tokens: Tokens,
    people: People,
    /// Knows every configured secret.
    masker: Masker,
    call_rates: Arc<limits::CallRates>,
    ledger: writes::Ledger,
    /// For work that outlives its request.
    own: Weak<Self>,
}

impl Gateway {
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    pub fn targets(&self) -> &[Arc<Target>] {
        &self.targets
    }

    pub fn tokens(&self) -> &Tokens {
        &self.tokens
    }

    /// Whether any target's description has loaded.
    pub fn is_ready(&self) -> bool {
        self.targets.iter().any(|target| target.ready().is_ok())
    }

    fn shared(&self) -> Arc<Self> {
        self.own.upgrade().expect("a gateway exists only within its Arc")
    }

    fn result_bytes(&self) -> usize {
        self.manifest.spec.limits.result_bytes
    }
}
