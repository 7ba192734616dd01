//! The names of the objects that a change refers to.

use std::{collections::HashMap, sync::Arc};

use serde_json::Value;

use super::values::identity;
use crate::{
    call::{Code, Failure},
    manifest::{Reference, nearest},
    openapi::clip,
};

/// Objects of one kind, as far as they have been looked up.
#[derive(Clone, Debug, Default)]
pub struct Directory {
    names: HashMap<String, Option<String>>,
    /// By name in lower case, with the name as it is.
    ids: HashMap<String, Vec<(String, Value)>>,
    parents: HashMap<String, Value>,
}

impl Directory {
    /// Adds an object under this id, or else under its own.
    pub fn add(&mut self, id: Option<&Value>, object: &Value, reference: &Reference) {
        let Some(id) = id.or(object.get(reference.id.as_deref().unwrap_or("id"))) else { return };
        let fields = reference.name.as_deref().map_or(vec!["name", "title", "login", "username"], |name| vec![name]);
        let name = fields.into_iter().find_map(|field| object[field].as_str());
        let parent = reference.parent.as_ref().map(|field| &object[field]).filter(|parent| !parent.is_null());
        self.parents.extend(parent.map(|parent| (identity(id), parent.clone())));
        if self.names.insert(identity(id), name.map(|name| clip(name, 80).into())).is_none()
            && let Some(name) = name
        {
            self.ids.entry(name.to_lowercase()).or_default().push((name.into(), id.clone()));
        }
    }

    pub fn has(&self, id: &Value) -> bool {
        self.names.contains_key(&identity(id))
    }

    /// The list as an upstream stores it where a child brings its ancestors, and goes with any of
    /// them that is `removed`.
    pub fn with_ancestors(&self, list: &[Value], removed: &[Value]) -> Vec<Value> {
        let removed: Vec<_> = removed.iter().map(identity).collect();
        let mut closed = indexmap::IndexMap::new();
        let line = |id| {
            std::iter::successors(Some(id), |id: &&Value| self.parents.get(&identity(id))).take(self.parents.len() + 1)
        };
        let kept: Vec<_> = list.iter().filter(|id| line(*id).all(|id| !removed.contains(&identity(id)))).collect();
        for id in kept.iter().copied().chain(kept.iter().flat_map(|id| line(*id))) {
            closed.entry(identity(id)).or_insert_with(|| id.clone());
        }
        closed.into_values().collect()
    }

    /// A name as the upstream spells it.
    pub fn spelling(&self, field: &str, name: &str) -> Result<String, Failure> {
        let alike = self.ids.get(&name.to_lowercase()).map_or(&[][..], Vec::as_slice);
        match alike.iter().find(|(known, _)| known == name).or(alike.first()) {
            Some((known, _)) => Ok(known.clone()),
            None => {
                let id = self.resolve(field, &name.into())?;
                Ok(self.names.get(&identity(&id)).cloned().flatten().unwrap_or_else(|| name.into()))
            }
        }
    }

    /// The ids of those with exactly this name or, if there are none, with it in another case.
    fn named(&self, name: &str) -> Vec<&Value> {
        let alike = self.ids.get(&name.to_lowercase()).map_or(&[][..], Vec::as_slice);
        let any_exact = alike.iter().any(|(known, _)| known == name);
        alike.iter().filter(|(known, _)| !any_exact || known == name).map(|(_, id)| id).collect()
    }

    /// The id of the one object that `given` is the id or the name of.
    pub fn resolve(&self, field: &str, given: &Value) -> Result<Value, Failure> {
        let refuse = |fault: String| Failure::new(Code::InvalidReference, format!("{field}: {fault}"));
        let named = given.as_str().map(|name| self.named(name)).unwrap_or_default();
        let shown = clip(&given.to_string(), 100).into_owned();
        match (&named[..], self.has(given)) {
            ([], true) => Ok(given.clone()),
            ([only], is_id) if !is_id || identity(only) == identity(given) => Ok((*only).clone()),
            ([], false) => {
                let known = self.names.values().flatten().map(String::as_str);
                let failure = refuse(format!("nothing has the id or the name {shown}"));
                Err(match given.as_str().and_then(|name| nearest(name, known)) {
                    Some(name) => failure.hint(format!("The nearest name is {}.", Value::from(name))),
                    None => failure,
                })
            }
            (several, _) => Err(refuse(format!("{shown} could mean more than one object"))
                .hint("Give the id of one of them.")
                .with("ids", several.iter().take(20).copied().cloned().collect::<Value>())),
        }
    }
}

/// A directory for each field of one change that holds ids.
#[derive(Clone, Debug, Default)]
pub struct Names(pub HashMap<String, Arc<Directory>>);

impl Names {
    pub fn of(&self, field: &str, id: &Value) -> Option<&str> {
        self.0.get(field)?.names.get(&identity(id))?.as_deref()
    }

    pub(super) fn ids_named(&self, field: &str, name: &Value) -> Vec<String> {
        let named = self.0.get(field).zip(name.as_str()).map(|(directory, name)| directory.named(name));
        named.unwrap_or_default().into_iter().map(identity).collect()
    }
}
