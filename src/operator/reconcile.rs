//! The control loop: admit, build, apply, observe, report.

use std::{
    collections::HashMap,
    convert::Infallible,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use futures::{FutureExt, StreamExt, future::join_all};
use kube::{
    Api, Client, Resource,
    api::{Patch, PatchParams},
    runtime::{
        Config, applier,
        controller::{Action, Error},
        events::{Event, EventType, Recorder},
        reflector::{ObjectRef, Store},
    },
};
use serde_json::json;

use super::{
    Settings, admit,
    apply::{Applier, Receipts, has_code},
    build::{self, Blueprint},
    diagnose,
    kinds::{FIELD_MANAGER, Kind},
    metrics::Metrics,
    observe::Observer,
    problem::{Problem, Reason},
    resource::{McpGateway, Status},
    status::{self, Observed},
    watch::{self, Caches, Watches},
};
use crate::manifest::{API_VERSION, KIND, Spec};

const AT_ONCE: u16 = 16;
/// One change to a gateway changes several objects, which one pass can then see together.
const GATHER: Duration = Duration::from_millis(50);
/// After this, a namespace that cannot be listed no longer holds up the others.
const FIRST_LISTS: Duration = Duration::from_secs(30);

/// The operator's work in one namespace, or in the whole cluster.
struct Reconciler {
    client: Client,
    settings: Settings,
    metrics: Arc<Metrics>,
    observer: Observer,
    caches: Caches,
    /// The gateways of every watched namespace, which compete for hosts.
    everyone: Vec<Store<McpGateway>>,
    memories: Mutex<HashMap<ObjectRef<McpGateway>, Memory>>,
}

/// What spares a gateway needless writes. Losing it costs one apply of each object.
#[derive(Default)]
struct Memory {
    receipts: Receipts,
    /// The resource version that the operator's own write of status has replaced.
    superseded: Option<String>,
}

pub async fn run(client: Client, settings: Settings, metrics: Arc<Metrics>) -> anyhow::Result<()> {
    let scopes: Vec<_> = settings.scopes().into_iter().map(|namespace| watch::start(&client, namespace)).collect();
    let everyone: Vec<_> = scopes.iter().map(|scope| scope.caches.gateways.clone()).collect();
    metrics.report_on(everyone.clone());
    let (mut watching, mut loops) = (tokio::task::JoinSet::new(), Vec::new());
    for Watches { caches, changes, tasks } in scopes {
        tasks.into_iter().for_each(|task| drop(watching.spawn(task)));
        let reconciler = Reconciler {
            client: client.clone(),
            settings: settings.clone(),
            metrics: metrics.clone(),
            observer: Observer::new(client.clone())?,
            caches,
            everyone: everyone.clone(),
            memories: Mutex::default(),
        };
        loops.push((Arc::new(reconciler), changes));
    }
    tokio::time::timeout(FIRST_LISTS, join_all(loops.iter().map(|(it, _)| it.caches.filled()))).await.ok();

    let loops = loops.into_iter().map(|(reconciler, changes)| async move {
        reconciler.caches.filled().await;
        let passes = applier(
            |gateway, reconciler: Arc<Reconciler>| async move { reconciler.timed_pass(&gateway).await }.boxed(),
            |_, error, _| Action::requeue(Duration::from_secs(if has_code(error, 409) { 1 } else { 5 })),
            reconciler.clone(),
            reconciler.caches.gateways.clone(),
            changes.map(Ok::<_, Infallible>),
            Config::default().concurrency(AT_ONCE).debounce(GATHER),
        );
        passes.map(|outcome| reconciler.conclude(outcome.err())).collect::<()>().await;
    });
    tokio::select! {
        _ = join_all(loops) => anyhow::bail!("the control loop ended"),
        _ = watching.join_next() => anyhow::bail!("a watch ended"),
    }
}

impl Reconciler {
    fn memories(&self) -> MutexGuard<'_, HashMap<ObjectRef<McpGateway>, Memory>> {
        self.memories.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn conclude(&self, failure: Option<Error<kube::Error, Infallible>>) {
        match failure {
            None => {}
            Some(Error::ObjectNotFound(gone)) => drop(self.memories().remove(&gone.into_kind_unchecked(()))),
            Some(Error::ReconcilerFailed(error, _)) if has_code(&error, 409) => {}
            Some(error) => tracing::warn!(%error, "a gateway was not reconciled, and will be tried again"),
        }
    }

    async fn timed_pass(&self, gateway: &McpGateway) -> kube::Result<Action> {
        let (key, started) = (ObjectRef::from_obj(gateway), Instant::now());
        let mut memory = self.memories().remove(&key).unwrap_or_default();
        let outcome = self.pass(gateway, &mut memory).await;
        self.memories().insert(key, memory);
        let label =
            outcome.as_ref().map_or_else(|error| if has_code(error, 409) { "conflict" } else { "error" }, |_| "ok");
        self.metrics.reconciled(label, started.elapsed());
        outcome
    }

    async fn pass(&self, gateway: &McpGateway, memory: &mut Memory) -> kube::Result<Action> {
        if gateway.metadata.deletion_timestamp.is_some() || gateway.metadata.resource_version == memory.superseded {
            return Ok(Action::await_change());
        }
        // Whatever goes wrong below, the objects of the last good spec stay as they are.
        let mut observed = Observed {
            deployment: self.caches.get(gateway, Kind::Deployment, gateway.name()),
            url: gateway.status.url.clone(),
            host: gateway.status.host.clone(),
            ..Observed::default()
        };
        let revision = match admit::admit(gateway, &self.settings) {
            Ok(spec) => Some(self.realize(gateway, &spec, &mut memory.receipts, &mut observed).await?),
            Err(problem) => {
                observed.problems.push(problem);
                None
            }
        };
        observed.pods = self.observer.look_at(&self.caches.pods(gateway), revision.as_deref()).await?;

        let status = status::status(gateway, &observed, &format!("{:.0}", jiff::Timestamp::now()));
        if status != gateway.status {
            self.report(gateway, &status, memory).await?;
        }
        Ok(Action::requeue(next_look(&observed, &status)))
    }

    /// Applies the spec's objects, and returns the revision of its pods.
    async fn realize(
        &self,
        gateway: &McpGateway,
        spec: &Spec,
        receipts: &mut Receipts,
        observed: &mut Observed,
    ) -> kube::Result<String> {
        let host = spec.expose.as_ref().map(|expose| &expose.host);
        let conflict = host.and_then(|host| self.host_conflict(gateway, host));
        let scaled_to = observed.deployment.as_ref().map_or(1, |deployment| deployment.wanted_replicas);
        let has_host = host.is_some() && conflict.is_none();
        let desired = Blueprint { gateway, spec, settings: &self.settings, has_host, scaled_to }.build();
        let mut applier = Applier { client: &self.client, caches: &self.caches, gateway, receipts };
        let applied = applier.converge(&desired.objects).await?;

        let routed = applied.objects.keys().any(|kind| kind.is_route());
        if routed || !has_host {
            observed.host = host.filter(|_| routed).cloned();
        }
        if let Some(deployment) = applied.objects.get(&Kind::Deployment) {
            observed.deployment = Some(deployment.clone());
            observed.url = Some(build::url(gateway, spec, routed));
        }
        observed.problems.extend(conflict);
        observed.problems.extend(applied.objects.get(&Kind::HttpRoute).and_then(|it| diagnose::route_problem(it)));
        for (kind, problem) in applied.problems {
            match kind {
                Kind::ServiceMonitor => observed.lesser_problems.push(problem),
                _ => observed.problems.push(problem),
            }
        }
        Ok(desired.revision)
    }

    fn host_conflict(&self, gateway: &McpGateway, host: &str) -> Option<Problem> {
        let in_scope = |gateways: &Store<McpGateway>| gateways.state_filter(|other| admit::claims(other, host));
        let claimants: Vec<_> = self.everyone.iter().flat_map(in_scope).collect();
        admit::host_conflict(gateway, host, claimants.iter().map(|other| &**other))
    }

    async fn report(&self, gateway: &McpGateway, status: &Status, memory: &mut Memory) -> kube::Result<()> {
        // With the version, a status worked out from a stale cache is refused, and so are its Events.
        let version = &gateway.metadata.resource_version;
        let metadata = json!({"resourceVersion": version});
        let patch =
            Patch::Apply(json!({"apiVersion": API_VERSION, "kind": KIND, "metadata": metadata, "status": status}));
        let api = Api::<McpGateway>::namespaced(self.client.clone(), gateway.namespace());
        let written = api.patch_status(gateway.name(), &PatchParams::apply(FIELD_MANAGER).force(), &patch).await?;
        memory.superseded = version.clone().filter(|_| written.metadata.resource_version != *version);

        for (condition, warning) in status::news(&gateway.status, status) {
            let event = Event {
                type_: if warning { EventType::Warning } else { EventType::Normal },
                reason: condition.reason.clone(),
                note: Some(condition.message.clone()),
                action: "Reconcile".into(),
                secondary: None,
            };
            // A shared recorder would fold a new message into an earlier Event of the same reason.
            let recorder = Recorder::new(self.client.clone(), FIELD_MANAGER.into());
            if let Err(error) = recorder.publish(&event, &gateway.object_ref(&())).await {
                tracing::warn!(%error, "an Event was not recorded");
            }
        }
        Ok(())
    }
}

/// No watch tells of a pod's `/status` or Events, a freed name or host, or a new CRD. Looking again
/// only reads, except where the API server refused an object.
fn next_look(observed: &Observed, status: &Status) -> Duration {
    let holds = |kind| status.condition(kind).is_some_and(|condition| condition.holds());
    let mut problems = observed.problems.iter().chain(&observed.lesser_problems);
    Duration::from_secs(if problems.any(|problem| problem.reason == Reason::ObjectRefused) {
        30
    } else if holds("Reconciling") {
        2
    } else if holds("Stalled") || holds("Degraded") {
        5
    } else if observed.pods.is_empty() {
        60
    } else {
        10
    })
}
