//! Reads each target's profile.

use super::{LoadError, Reader};
use crate::manifest::{Adopted, Place, Profile, Spec, from_yaml};

impl Reader<'_> {
    /// Fills in `spec` from the profiles of its targets, and gives them in the targets' order.
    pub fn profiles(&mut self, spec: &mut Spec) -> Result<Vec<Option<Adopted>>, LoadError> {
        let mut adopted = Vec::new();
        for target in &mut spec.targets {
            let place = format!("targets[{}]", target.name);
            let field = |name: &str| format!("{place}.{name}");
            let own = target.profile_from.as_ref().and_then(|source| source.origin());
            let profile: Option<Profile> = match (target.profile.as_deref().and_then(Profile::built_in), own) {
                (Some(text), _) => {
                    Some(from_yaml(text.as_bytes()).map_err(|cause| LoadError::at(&field("profile"), cause))?)
                }
                (None, Some(origin)) => Some(self.document(&field("profileFrom"), origin)?),
                (None, None) => None,
            };
            let profile = profile.map(|profile| profile.adopt(target, &mut spec.dispatchers)).transpose();
            adopted.push(profile.map_err(|(name, fault)| LoadError::at(&field(name), fault))?);
        }
        if adopted.iter().any(Option::is_some) {
            spec.validate(Place::Local).map_err(|faults| LoadError(faults.to_string()))?;
        }
        Ok(adopted)
    }
}
