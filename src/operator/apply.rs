//! Makes the cluster hold the desired objects, writing only where it does not.

use std::{collections::HashMap, sync::Arc};

use kube::{
    Api, Client,
    api::{DeleteParams, Patch, PatchParams, Preconditions},
};
use serde_json::json;

use super::{
    build::Object,
    kinds::{FIELD_MANAGER, Kind},
    problem::{Problem, Reason},
    resource::McpGateway,
    seen::{Seen, hash},
    watch::Caches,
};

/// For each kind: the hash of what was last applied, and the fingerprint of what that gave. While
/// both hold, another apply would change nothing.
pub type Receipts = HashMap<Kind, (u64, u64)>;

#[derive(Default)]
pub struct Applied {
    pub objects: HashMap<Kind, Arc<Seen>>,
    pub problems: Vec<(Kind, Problem)>,
}

pub struct Applier<'a> {
    pub client: &'a Client,
    pub caches: &'a Caches,
    pub gateway: &'a McpGateway,
    pub receipts: &'a mut Receipts,
}

enum Failure {
    /// For the gateway's owner to see.
    Lasting(Problem),
    Passing(kube::Error),
}

impl From<kube::Error> for Failure {
    fn from(error: kube::Error) -> Self {
        match &error {
            // A field that the kind does not have, and a webhook that is down, are both 500.
            kube::Error::Api(status) if matches!(status.code, 400 | 403 | 413 | 422 | 500) => {
                Self::Lasting(Reason::ObjectRefused.because(format!("the API server refuses: {}", status.message)))
            }
            _ => Self::Passing(error),
        }
    }
}

impl Applier<'_> {
    /// Applies the objects in order, and removes those that are no longer among them.
    pub async fn converge(&mut self, desired: &[Object]) -> kube::Result<Applied> {
        let mut applied = Applied::default();
        for object in desired {
            match self.ensure(object).await {
                Ok(seen) => drop(applied.objects.insert(object.kind, seen)),
                Err(Failure::Passing(error)) => return Err(error),
                Err(Failure::Lasting(problem)) => {
                    applied.problems.push((object.kind, problem));
                    if object.kind.is_foundation() {
                        break;
                    }
                }
            }
        }
        let rolled_out = applied.objects.get(&Kind::Deployment).is_some_and(|it| it.has_only_new_pods());
        for kind in Kind::ALL {
            let keep = match kind {
                Kind::PersistentVolumeClaim => true,
                // Until then, an earlier ReplicaSet may need its manifest to replace a pod.
                Kind::ConfigMap => !rolled_out,
                _ => false,
            };
            for seen in if keep { Vec::new() } else { self.caches.made(self.gateway, kind) } {
                if !desired.iter().any(|object| object.kind == kind && object.name == seen.name()) {
                    self.remove(kind, &seen).await?;
                }
            }
        }
        Ok(applied)
    }

    fn api(&self, kind: Kind) -> Api<Seen> {
        Api::namespaced_with(self.client.clone(), self.gateway.namespace(), &kind.resource())
    }

    async fn ensure(&mut self, Object { kind, name, body }: &Object) -> Result<Arc<Seen>, Failure> {
        let wanted = hash(body);
        let is_current = |seen: &Seen| self.receipts.get(kind) == Some(&(wanted, seen.fingerprint));
        if let Some(cached) = self.caches.get(self.gateway, *kind, name).filter(|cached| is_current(cached)) {
            return Ok(cached);
        }

        // The cache may lag, and holds no stranger's objects.
        self.require_crd(*kind).await?;
        let api = self.api(*kind);
        let mut body = body.clone();
        let live = api.get_opt(name).await?;
        if let Some(live) = &live {
            if !live.belongs_to(self.gateway) {
                return Err(Failure::Lasting(Reason::NameConflict.because(format!(
                    "the {} `{name}` exists and is not this gateway's; remove it, or give the gateway another name",
                    kind.resource().kind
                ))));
            }
            if is_current(live) {
                return Ok(live.clone().into());
            }
            if let Some(fields) = &live.reclaimed {
                let metadata = json!({"resourceVersion": live.metadata.resource_version, "managedFields": fields});
                api.patch(name, &PatchParams::default(), &Patch::Merge(json!({"metadata": metadata}))).await?;
            }
            // Fails, rather than overwrite, if another object has taken the name since.
            body["metadata"]["uid"] = json!(live.metadata.uid);
        }
        let applied = api.patch(name, &PatchParams::apply(FIELD_MANAGER).force(), &Patch::Apply(body)).await;
        if let (Kind::ConfigMap, Some(live), Err(error)) = (kind, &live, &applied)
            && has_code(error, 422)
        {
            // It was replaced by hand, and is immutable. Its removal wakes the pass that makes it anew.
            self.remove(*kind, live).await?;
            return applied.map(Arc::new).map_err(Failure::Passing);
        }
        let seen = applied?;
        tracing::info!(kind = kind.resource().kind, namespace = self.gateway.namespace(), name, "applied");
        self.receipts.insert(*kind, (wanted, seen.fingerprint));
        Ok(seen.into())
    }

    async fn require_crd(&self, kind: Kind) -> Result<(), Failure> {
        let Some(add_on) = kind.add_on() else { return Ok(()) };
        let resource = kind.resource();
        match self.client.list_api_group_resources(&resource.api_version).await {
            Ok(served) if served.resources.iter().any(|served| served.name == resource.plural) => Ok(()),
            Err(error) if !has_code(&error, 404) => Err(error.into()),
            _ => Err(Failure::Lasting(Reason::CrdMissing.because(format!(
                "the cluster has no {}; install the CRDs of {add_on}, or take it out of the spec",
                resource.kind
            )))),
        }
    }

    async fn remove(&self, kind: Kind, seen: &Seen) -> kube::Result<()> {
        if seen.metadata.deletion_timestamp.is_some() {
            return Ok(());
        }
        let same = Preconditions { uid: seen.metadata.uid.clone(), resource_version: None };
        self.api(kind).delete_opt(seen.name(), &DeleteParams::background().preconditions(same)).await?;
        tracing::info!(
            kind = kind.resource().kind,
            namespace = self.gateway.namespace(),
            name = seen.name(),
            "removed"
        );
        Ok(())
    }
}

pub fn has_code(error: &kube::Error, code: u16) -> bool {
    matches!(error, kube::Error::Api(status) if status.code == code)
}
