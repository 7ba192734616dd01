//! The operation that a caller names, among the targets that are open to them.

use std::sync::Arc;

use crate::{
    auth::Caller,
    call::{Code, Failure},
    catalog::{Entry, Lookup},
    gateway::{Gateway, Ready, Target},
    manifest::nearest,
};

/// An operation of a target.
#[derive(Clone)]
pub(in crate::gateway) struct Found {
    pub target: Arc<Target>,
    pub ready: Arc<Ready>,
    pub index: usize,
}

impl Found {
    pub fn entry(&self) -> Entry<'_> {
        self.ready.catalog.entry(self.index)
    }
}

impl Gateway {
    /// The targets that the caller may use, or the one that they name.
    pub(in crate::gateway) fn targets_for(
        &self,
        caller: &Caller,
        name: Option<&str>,
    ) -> Result<Vec<&Arc<Target>>, Failure> {
        let open = || self.targets.iter().filter(|target| target.is_open_to(caller));
        let Some(name) = name else { return Ok(open().collect()) };
        if let Some(target) = open().find(|target| target.name() == name) {
            return Ok(vec![target]);
        }
        if self.targets.iter().any(|target| target.name() == name) {
            return Err(Failure::new(Code::Forbidden, format!("this token may not use target `{name}`")));
        }
        let names: Vec<_> = open().map(|target| target.name()).collect();
        let guess = nearest(name, names.iter().copied()).map(|near| format!("; did you mean `{near}`?"));
        Err(Failure::invalid(format!("there is no target `{name}`{}", guess.unwrap_or_default()))
            .hint(format!("The targets are: {}.", names.join(", "))))
    }

    /// The operation that a key names, if the caller may see it.
    pub(in crate::gateway) fn find(&self, caller: &Caller, target: Option<&str>, key: &str) -> Result<Found, Failure> {
        let (mut found, mut refusal, mut waiting) = (Vec::new(), None, None);
        for target in self.targets_for(caller, target)? {
            let ready = match target.ready() {
                Ok(ready) => ready,
                Err(failure) => {
                    waiting = Some(failure);
                    continue;
                }
            };
            let entry = match ready.catalog.find(key) {
                Lookup::Found(entry) => entry,
                Lookup::Ambiguous(entries) => {
                    let shown = entries.iter().filter(|entry| ready.shows(caller, **entry));
                    let keys: Vec<_> = shown.map(|entry| entry.operation().key.as_str()).collect();
                    return Err(Failure::invalid(format!("`{key}` names several operations"))
                        .hint(format!("Give the key of one: {}.", keys.join(", "))));
                }
                Lookup::Withheld => {
                    refusal = Some(Failure::new(Code::Forbidden, format!("`{key}` is not offered by this gateway")));
                    continue;
                }
                Lookup::Unknown => continue,
            };
            let index = entry.operation().index;
            match ready.admit(caller, entry, entry.effect(), entry.destroys()) {
                Ok(()) => found.push(Found { target: target.clone(), ready, index }),
                Err(failure) => refusal = Some(failure),
            }
        }
        if found.len() > 1 {
            let names: Vec<_> = found.iter().map(|each| each.target.name()).collect();
            return Err(Failure::invalid(format!("several targets have `{key}`"))
                .hint(format!("Give `target`, one of: {}.", names.join(", "))));
        }
        found.pop().ok_or_else(|| refusal.or(waiting).unwrap_or_else(|| self.unknown_operation(caller, target, key)))
    }
}
