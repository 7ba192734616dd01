//! What must last: plans, the journal and what people have granted, in SQLite or PostgreSQL through one body of queries.
//!
//! The store knows nothing of what a plan or an entry's body means. It seals them, chains the
//! entries, and decides the races: which process runs a plan, and when a run has been abandoned.

mod approvals;
mod audit;
mod credentials;
mod descriptions;
mod entry;
mod export;
mod grants;
mod journal;
mod keys;
mod marks;
mod open;
mod passes;
mod plans;
mod run;
mod runs;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

pub use audit::{Pruned, Verified};
pub use entry::{Entry, Event, Head, Kind, Owner, Record};
pub use export::{verify_export, write_export};
pub use grants::{Grant, GrantKind};
pub use keys::{KeyError, KeyRing, digest, random_id};
pub use open::{Location, write_private};
pub use passes::{Pass, PassKind};
pub use plans::StoredPlan;
pub use run::{About, Outcome, Reach, Run};
pub use runs::{Claim, LEASE, RunFilter};

use crate::call::{Code, Failure};

/// An open database and the keys that seal what is in it.
#[derive(Debug)]
pub struct Store {
    pool: sqlx::AnyPool,
    keys: KeyRing,
    is_sqlite: bool,
    /// Queues this process's writers fairly, where SQLite would have them poll.
    turn: tokio::sync::Mutex<()>,
}

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the database failed: {0}")]
    Database(#[from] sqlx::Error),
    #[error("the database does not accept connections")]
    Away,
    #[error("the database cannot be brought up to date: {0}")]
    Migration(sqlx::migrate::MigrateError),
    #[error("the store was written by a newer release of Gatewright; upgrade this one")]
    Newer,
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: std::io::Error },
    #[error(transparent)]
    Key(#[from] KeyError),
    #[error("{0}")]
    Unusable(String),
    #[error("the journal does not verify: {0}")]
    Broken(String),
    #[error("the run's lease expired, so it may send nothing more")]
    LeaseLost,
    /// What was asked may be done only once, and has been.
    #[error("{0}")]
    Spent(String),
}

impl StoreError {
    /// Whether the database is out of reach, and may be back later.
    pub fn may_pass(&self) -> bool {
        matches!(self, Self::Away | Self::Database(sqlx::Error::Io(_)))
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        if let StoreError::Spent(message) = error {
            return Self::new(Code::AlreadyApplied, message).hint("list_runs shows what was done.");
        }
        Self::new(Code::JournalFailure, error.to_string()).hint("Nothing is written that the journal cannot record.")
    }
}

impl Store {
    pub fn keys(&self) -> &KeyRing {
        &self.keys
    }

    /// Waits for queries in progress, and leaves a SQLite database as one file.
    pub async fn close(&self) {
        self.pool.close().await;
    }
}

fn in_file(path: impl Into<PathBuf>) -> impl FnOnce(std::io::Error) -> StoreError {
    |cause| StoreError::File { path: path.into(), cause }
}

fn now() -> i64 {
    jiff::Timestamp::now().as_microsecond()
}

fn timestamp(microseconds: i64) -> jiff::Timestamp {
    jiff::Timestamp::from_microsecond(microseconds).unwrap_or_default()
}
