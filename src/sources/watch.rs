//! Tells when files have changed, by their metadata.
//!
//! Polling follows the symbolic links that Kubernetes swaps and the renames that editors make, and
//! works on every kind of mount, none of which holds for change notifications.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    time::SystemTime,
};

#[derive(Clone, Debug, PartialEq)]
struct Stamp {
    size: u64,
    modified: Option<SystemTime>,
    /// Tells a file from one that replaced it and kept its time.
    created: Option<SystemTime>,
}

/// Files as they were when they were read. One that was missing has no stamp.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Watched(BTreeMap<PathBuf, Option<Stamp>>);

fn stamp(path: &Path) -> Option<Stamp> {
    // A pipe, as of `<(command)`, can be read only once, and its times change as it is.
    let file = std::fs::metadata(path).ok().filter(std::fs::Metadata::is_file)?;
    Some(Stamp { size: file.len(), modified: file.modified().ok(), created: file.created().ok() })
}

impl Watched {
    /// Notes a file as it is now, and gives its size.
    pub(super) fn add(&mut self, path: &Path) -> u64 {
        self.0.entry(path.into()).or_insert_with(|| stamp(path)).as_ref().map_or(0, |stamp| stamp.size)
    }

    pub fn include(&mut self, other: &Self) {
        self.0.extend(other.0.clone());
    }

    /// The same files as they are now.
    #[must_use]
    pub fn now(&self) -> Self {
        Self(self.0.keys().map(|path| (path.clone(), stamp(path))).collect())
    }
}
