//! The little that the operator keeps of an object that it made.

use std::{
    borrow::Cow,
    hash::{DefaultHasher, Hash, Hasher},
};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;
use kube::{
    Resource,
    api::{ApiResource, DynamicObject, ObjectMeta},
    core::DynamicResourceScope,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    kinds::{FIELD_MANAGER, GATEWAY_LABEL},
    resource::{Condition, McpGateway},
};
use crate::manifest::API_VERSION;

/// Condensed as it is read, so that neither a list nor a cache holds whole objects.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "DynamicObject")]
pub struct Seen {
    pub metadata: ObjectMeta,
    /// Changes with everything but the status.
    pub fingerprint: u64,
    /// A Deployment's `spec.replicas`.
    pub wanted_replicas: i32,
    pub status: SeenStatus,
    /// Whether it says that the operator made it. People put the gateway's label on objects of their own.
    is_managed: bool,
    /// After a hand edit: managed fields that make the edit the operator's, for an apply to undo.
    pub reclaimed: Option<Vec<ManagedFieldsEntry>>,
}

/// The parts of a Deployment's or an HTTPRoute's status that matter.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct SeenStatus {
    pub observed_generation: i64,
    pub replicas: i32,
    pub updated_replicas: i32,
    pub available_replicas: i32,
    pub conditions: Vec<Condition>,
    pub parents: Vec<SeenStatus>,
}

impl From<DynamicObject> for Seen {
    fn from(DynamicObject { mut metadata, mut data, .. }: DynamicObject) -> Self {
        let status = data.as_object_mut().and_then(|fields| fields.shift_remove("status"));
        let mut annotations = metadata.annotations.take().unwrap_or_default();
        annotations.remove("deployment.kubernetes.io/revision");
        let owners: Vec<_> = metadata.owner_references.iter().flatten().map(|owner| &owner.uid).collect();
        Self {
            fingerprint: hash((&metadata.uid, metadata.generation, &metadata.labels, annotations, owners, &data)),
            wanted_replicas: i32::deserialize(&data["spec"]["replicas"]).unwrap_or_default(),
            status: status.and_then(|status| SeenStatus::deserialize(&status).ok()).unwrap_or_default(),
            reclaimed: metadata.managed_fields.take().and_then(reclaim),
            is_managed: metadata
                .labels
                .as_ref()
                .and_then(|all| all.get("app.kubernetes.io/managed-by"))
                .is_some_and(|by| by == "gatewright"),
            metadata: ObjectMeta {
                labels: metadata.labels.map(|all| all.into_iter().filter(|(key, _)| key == GATEWAY_LABEL).collect()),
                ..metadata
            },
        }
    }
}

/// For comparisons within this process only.
pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Seen {
    pub fn name(&self) -> &str {
        self.metadata.name.as_deref().unwrap_or_default()
    }

    /// An owner of the same name counts, and the labels alone where there is none: a state volume,
    /// and whatever a deletion left behind, pass to the next gateway of that name.
    pub fn belongs_to(&self, gateway: &McpGateway) -> bool {
        let mut owners = self.metadata.owner_references.iter().flatten();
        self.metadata.namespace == gateway.metadata.namespace
            && match owners.find(|owner| owner.controller == Some(true)) {
                Some(owner) => owner.name == gateway.name() && owner.api_version == API_VERSION,
                None => self.is_managed && labelled_gateway(&self.metadata) == Some(gateway.name()),
            }
    }

    /// Whether a Deployment has no pod of an earlier template left, nor any to come.
    pub fn has_only_new_pods(&self) -> bool {
        Some(self.status.observed_generation) >= self.metadata.generation
            && self.status.updated_replicas == self.status.replicas
            && self.status.updated_replicas == self.wanted_replicas
    }
}

pub fn labelled_gateway(metadata: &ObjectMeta) -> Option<&str> {
    metadata.labels.as_ref()?.get(GATEWAY_LABEL).map(String::as_str)
}

/// An apply restores the fields that it sets, but leaves what a person added: a variable, say, or
/// a port under a new number. This moves all that kubectl wrote in `spec` to the operator's own
/// entry. Labels and annotations stay their author's, that of `kubectl rollout restart` among them.
fn reclaim(mut entries: Vec<ManagedFieldsEntry>) -> Option<Vec<ManagedFieldsEntry>> {
    let by = |entry: &ManagedFieldsEntry, test: fn(&str) -> bool| {
        entry.subresource.is_none() && entry.manager.as_deref().is_some_and(test)
    };
    let mut taken = Vec::new();
    for entry in &mut entries {
        let by_hand = by(entry, |manager| manager.starts_with("kubectl"));
        let Some(fields) = entry.fields_v1.as_mut().filter(|_| by_hand) else { continue };
        let Some(mut spec) = take(&mut fields.0, "f:spec") else { continue };
        if let Some(metadata) = spec.get_mut("f:template").and_then(|template| take(template, "f:metadata")) {
            fields.0["f:spec"] = json!({"f:template": {"f:metadata": metadata}});
            if spec["f:template"] == json!({}) {
                take(&mut spec, "f:template");
            }
        }
        if spec != json!({}) {
            taken.push(json!({"f:spec": spec}));
        }
    }
    if taken.is_empty() {
        return None;
    }
    let ours = entries.iter_mut().find(|entry| by(entry, |manager| manager == FIELD_MANAGER))?.fields_v1.as_mut()?;
    taken.into_iter().for_each(|fields| merge(&mut ours.0, fields));
    Some(entries)
}

fn take(object: &mut Value, key: &str) -> Option<Value> {
    object.as_object_mut()?.shift_remove(key)
}

/// Merges objects at every depth. Any other value replaces what was there.
pub fn merge(into: &mut Value, from: Value) {
    match (into, from) {
        (Value::Object(into), Value::Object(from)) => {
            from.into_iter().for_each(|(key, value)| merge(into.entry(key).or_insert(Value::Null), value));
        }
        (into, from) => *into = from,
    }
}

impl Resource for Seen {
    type DynamicType = ApiResource;
    type Scope = DynamicResourceScope;

    fn kind(resource: &ApiResource) -> Cow<'_, str> {
        DynamicObject::kind(resource)
    }

    fn group(resource: &ApiResource) -> Cow<'_, str> {
        DynamicObject::group(resource)
    }

    fn version(resource: &ApiResource) -> Cow<'_, str> {
        DynamicObject::version(resource)
    }

    fn plural(resource: &ApiResource) -> Cow<'_, str> {
        DynamicObject::plural(resource)
    }

    fn meta(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}
