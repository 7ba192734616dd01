//! Fills in a target from its profile. What the manifest says itself stays.

use url::Url;

use super::Profile;
use crate::manifest::{Credential, Dispatcher, Document, Target};

/// The profile of one target.
#[derive(Clone, Debug)]
pub struct Adopted {
    pub profile: Profile,
    /// A built-in profile is known to be spelt right, so what it names in vain is only missing from
    /// this release of the upstream.
    pub is_built_in: bool,
    /// The switches that are on.
    pub switches: Vec<String>,
    /// Whether the target's dispatchers are the profile's own.
    pub lends_dispatchers: bool,
}

impl Profile {
    /// Moves the profile into `target` and `dispatchers`. The error is a field of the target, and its fault.
    pub fn adopt(
        self,
        target: &mut Target,
        dispatchers: &mut Vec<Dispatcher>,
    ) -> Result<Adopted, (&'static str, String)> {
        if let Some(unknown) = target.switches.iter().find(|name| !self.switches.contains_key(*name)) {
            let known: Vec<_> = self.switches.keys().map(String::as_str).collect();
            let known = if known.is_empty() { "none".into() } else { known.join(", ") };
            return Err(("switches", format!("the profile has no switch `{unknown}`; it has {known}")));
        }
        if self.policy.origin().is_some() {
            return Err(("profileFrom", "a profile's policy must hold rules, and not another source".into()));
        }
        self.locate(target)?;
        if let Some(credential) = &mut target.credential {
            self.sign(credential);
        }
        for (name, value) in &self.headers {
            if !target.headers.keys().any(|own| own.eq_ignore_ascii_case(name)) {
                target.headers.insert(name.clone(), value.clone());
            }
        }
        target.health_check = target.health_check.take().or_else(|| self.health_check.clone());
        target.undeclared_arguments = target.undeclared_arguments.or(self.undeclared_arguments);

        let lends_dispatchers = !dispatchers.iter().any(|dispatcher| dispatcher.serves(target));
        if lends_dispatchers {
            let prefix = target.tool_prefix.as_deref().unwrap_or_default();
            for dispatcher in &self.dispatchers {
                let name = format!("{prefix}{}", dispatcher.name);
                if dispatchers.iter().any(|other| other.name == name) {
                    return Err(("toolPrefix", format!("set it, since the profile's tool name `{name}` is taken")));
                }
                dispatchers.push(Dispatcher { name, target: Some(target.name.clone()), ..dispatcher.clone() });
            }
        }
        let (is_built_in, _) = (target.profile.take().is_some(), target.profile_from.take());
        Ok(Adopted { profile: self, is_built_in, switches: std::mem::take(&mut target.switches), lends_dispatchers })
    }

    /// People give the address of the upstream's root or that of its API, and either may be below a path.
    fn locate(&self, target: &mut Target) -> Result<(), (&'static str, String)> {
        let needs_description = target.openapi.is_empty();
        let Some(base_url) = &mut target.base_url else { return Ok(()) };
        let served_at = self.openapi.as_deref().map(|path| path.trim_start_matches('/'));
        let base_path = self.base_path.as_deref().map(|path| format!("/{}", path.trim_matches('/')));
        let api = base_path.clone().or_else(|| Some(format!("/{}", served_at?.split_once('/')?.0)));
        let given = base_url.path().trim_end_matches('/');
        let root = api.and_then(|api| given.strip_suffix(&*api)).unwrap_or(given).to_owned();
        base_url.set_path(&format!("{root}{}", base_path.unwrap_or_default()));
        if needs_description {
            let served_at =
                served_at.ok_or(("openapi", "give it, since the profile does not say where it is".into()))?;
            let url = Url::parse(&format!("{}{root}/{served_at}", base_url.origin().ascii_serialization()));
            let url = url.map_err(|cause| ("profileFrom", format!("`openapi` is not a path: {cause}")))?;
            target.openapi = Document { url: Some(url), ..Document::default() };
        }
        Ok(())
    }

    fn sign(&self, credential: &mut Credential) {
        let Credential { header, prefix, query, cookie, username, oauth, .. } = credential;
        if oauth.is_none() && [&*header, &*prefix, &*query, &*cookie, &*username].iter().all(|way| way.is_none()) {
            let way = self.sign_in.clone();
            (*header, *prefix, *query, *cookie) = (way.header, way.prefix, way.query, way.cookie);
        }
    }
}
