//! The Deployment. Its pods pass the `restricted` Pod Security level.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::{ADMIN_PORT, Blueprint, HTTP_PORT, MANIFEST_KEY, Object, digest, given, unless_empty};
use crate::{
    manifest::Origin,
    operator::kinds::{Kind, REVISION_ANNOTATION},
};

const USER: u32 = 65532;
const MANIFEST_DIR: &str = "/etc/gatewright/manifest";
const SECRETS_DIR: &str = "/etc/gatewright/secrets";
const CONFIG_DIR: &str = "/etc/gatewright/config";
const STATE_DIR: &str = "/var/lib/gatewright";
/// How long a pod that is to end keeps serving, while proxies learn to send it nothing more.
const LINGER_SECONDS: u32 = 10;
/// Leaves calls in flight their time after that.
const GRACE_SECONDS: u32 = 60;

#[derive(Default)]
struct Mounts {
    volumes: Vec<Value>,
    mounts: Vec<Value>,
}

impl Mounts {
    fn add(&mut self, name: &str, path: &str, kind: &str, source: Value) {
        self.volumes.push(json!({"name": name, kind: source}));
        self.mounts.push(json!({"name": name, "mountPath": path, "readOnly": path != STATE_DIR}));
    }
}

impl Blueprint<'_> {
    /// The Deployment, and the revision of its pods.
    pub(super) fn deployment(&self, manifest: &str) -> (Object, String) {
        let mut template = json!({
            "metadata": {"labels": self.labels(&self.spec.pod_labels), "annotations": self.spec.pod_annotations},
            "spec": self.pod(manifest),
        });
        let revision = digest(&template.to_string());
        template["metadata"]["annotations"][REVISION_ANNOTATION] = revision.as_str().into();
        let strategy = match self.volume() {
            Some(_) => json!({"type": "Recreate"}),
            None => json!({"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": 0, "maxSurge": "25%"}}),
        };
        let spec = json!({
            "replicas": self.replicas(),
            "selector": {"matchLabels": self.selector()},
            "strategy": strategy,
            // Earlier manifests are removed, so an earlier ReplicaSet could not start.
            "revisionHistoryLimit": 0,
            "template": template,
        });
        (self.object(Kind::Deployment, spec), revision)
    }

    fn pod(&self, manifest: &str) -> Value {
        let Mounts { volumes, mounts } = self.mounts(manifest);
        let pull_secrets: Vec<_> = self.settings.image_pull_secret.iter().map(|name| json!({"name": name})).collect();
        let mut spread = self.spec.topology_spread_constraints.clone();
        for constraint in spread.iter_mut().filter_map(Value::as_object_mut) {
            constraint.entry("labelSelector").or_insert_with(|| json!({"matchLabels": self.selector()}));
        }
        given(json!({
            "automountServiceAccountToken": false,
            // A Service named `gatewright` would otherwise set variables that the binary reads.
            "enableServiceLinks": false,
            "terminationGracePeriodSeconds": GRACE_SECONDS,
            "securityContext": {
                "runAsNonRoot": true,
                "runAsUser": USER,
                "runAsGroup": USER,
                "fsGroup": USER,
                "fsGroupChangePolicy": "OnRootMismatch",
                "seccompProfile": {"type": "RuntimeDefault"},
            },
            "containers": [self.container(mounts)],
            "volumes": volumes,
            "imagePullSecrets": pull_secrets,
            "nodeSelector": unless_empty(&self.spec.node_selector),
            "tolerations": self.spec.tolerations,
            "affinity": self.spec.affinity,
            "topologySpreadConstraints": spread,
            "priorityClassName": self.spec.priority_class_name,
        }))
    }

    fn container(&self, mounts: Vec<Value>) -> Value {
        let probe = |path: &str, period: u32| {
            let request = json!({"path": path, "port": "metrics"});
            json!({"httpGet": request, "periodSeconds": period, "timeoutSeconds": 5, "failureThreshold": 6})
        };
        let resources = match &self.spec.resources {
            Some(resources) => json!(resources),
            None => json!({"requests": {"cpu": "10m", "memory": "64Mi"}, "limits": {"memory": "512Mi"}}),
        };
        // With a volume no other pod can take the calls, and lingering only delays the next one.
        let linger = self.volume().is_none().then(|| json!({"preStop": {"sleep": {"seconds": LINGER_SECONDS}}}));
        given(json!({
            "name": "gateway",
            "image": self.settings.image,
            "imagePullPolicy": self.settings.image_pull_policy,
            "args": self.arguments(),
            "env": self.variables(),
            "ports": [{"name": "http", "containerPort": HTTP_PORT}, {"name": "metrics", "containerPort": ADMIN_PORT}],
            "readinessProbe": probe("/readyz", 1),
            "livenessProbe": probe("/healthz", 20),
            "lifecycle": linger,
            "resources": resources,
            "securityContext": {
                "allowPrivilegeEscalation": false,
                "readOnlyRootFilesystem": true,
                "capabilities": {"drop": ["ALL"]},
            },
            "volumeMounts": mounts,
        }))
    }

    fn arguments(&self) -> Vec<String> {
        let everywhere = if self.settings.ipv6 { "[::]" } else { "0.0.0.0" };
        let mut arguments = vec![
            "serve".into(),
            format!("--manifest={MANIFEST_DIR}/{MANIFEST_KEY}"),
            format!("--listen={everywhere}:{HTTP_PORT}"),
            format!("--admin-listen={everywhere}:{ADMIN_PORT}"),
            format!("--secrets-dir={SECRETS_DIR}"),
            format!("--config-dir={CONFIG_DIR}"),
            "--termination-log=/dev/termination-log".into(),
        ];
        arguments.extend(self.volume().map(|_| format!("--state={STATE_DIR}/state.db")));
        arguments.extend(self.spec.expose.as_ref().map(|expose| format!("--allowed-host={}", expose.host)));
        arguments
    }

    fn variables(&self) -> Vec<Value> {
        let mut variables = Vec::new();
        if let Some(tracing) = &self.spec.tracing {
            variables.push(("OTEL_EXPORTER_OTLP_ENDPOINT", tracing.endpoint.as_str().trim_end_matches('/')));
            variables.push(("OTEL_SERVICE_NAME", self.gateway.name()));
        }
        variables.extend(self.volume().map(|_| ("SQLITE_TMPDIR", STATE_DIR)));
        variables.into_iter().map(|(name, value)| json!({"name": name, "value": value})).collect()
    }

    /// Only the keys that the spec names. Each object is a volume of its own, so that the kubelet's
    /// complaint about a volume tells which object is at fault.
    fn mounts(&self, manifest: &str) -> Mounts {
        let (mut secrets, mut config_maps) = (BTreeMap::<_, BTreeSet<_>>::new(), BTreeMap::new());
        for (_, origin) in self.spec.sources() {
            let (objects, reference) = match origin {
                Some(Origin::Secret(reference)) => (&mut secrets, reference),
                Some(Origin::ConfigMap(reference)) => (&mut config_maps, reference),
                _ => continue,
            };
            objects.entry(&reference.name).or_default().insert(&reference.key);
        }
        let mut mounts = Mounts::default();
        mounts.add("manifest", MANIFEST_DIR, "configMap", json!({"name": manifest}));
        for (objects, prefix, folder, kind, name_field) in [
            (secrets, "secret", SECRETS_DIR, "secret", "secretName"),
            (config_maps, "config", CONFIG_DIR, "configMap", "name"),
        ] {
            for (index, (name, keys)) in objects.into_iter().enumerate() {
                let items: Vec<_> = keys.into_iter().map(|key| json!({"key": key, "path": key})).collect();
                let source = json!({name_field: name, "items": items, "defaultMode": 0o440});
                mounts.add(&format!("{prefix}-{index}"), &format!("{folder}/{name}"), kind, source);
            }
        }
        if self.volume().is_some() {
            mounts.add("state", STATE_DIR, "persistentVolumeClaim", json!({"claimName": self.claim_name()}));
        }
        mounts
    }
}
