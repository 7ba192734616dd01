//! Whether a resource may run, and whether it may have its host.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{
    Settings,
    problem::{Problem, Reason},
    resource::McpGateway,
};
use crate::manifest::{Place, Spec};

/// The spec, if it is sound and asks for nothing that the platform team forbids. The CRD's own
/// rules have passed already.
pub fn admit(gateway: &McpGateway, settings: &Settings) -> Result<Spec, Problem> {
    let spec =
        Spec::deserialize(&gateway.spec).map_err(|error| Reason::InvalidSpec.because(format!("spec: {error}")))?;
    spec.validate(Place::Cluster).map_err(|faults| Reason::InvalidSpec.because(faults.0.join("; ")))?;

    let mut refusals = Vec::new();
    let mut check = |field: &str, given: &BTreeMap<String, String>, value: &str, allowed: &[String]| {
        let admits = |key: &str| {
            allowed.iter().any(|rule| rule.strip_suffix('*').map_or(rule == key, |prefix| key.starts_with(prefix)))
        };
        refusals.extend(given.keys().filter(|key| !admits(key)).map(|key| {
            format!("spec.{field}: remove `{key}`, or have it added to `allowed.{value}` in the operator's chart")
        }));
    };
    check("podLabels", &spec.pod_labels, "podLabels", &settings.allow_pod_label);
    check("podAnnotations", &spec.pod_annotations, "podAnnotations", &settings.allow_pod_annotation);
    let expose = spec.expose.iter();
    let ingress = expose.clone().flat_map(|to| &to.ingress).map(|it| ("ingress", &it.labels, &it.annotations));
    let route = expose.flat_map(|to| &to.http_route).map(|it| ("httpRoute", &it.labels, &it.annotations));
    for (field, labels, annotations) in ingress.chain(route) {
        check(&format!("expose.{field}.labels"), labels, "routeLabels", &settings.allow_route_label);
        let allowed = &settings.allow_route_annotation;
        check(&format!("expose.{field}.annotations"), annotations, "routeAnnotations", allowed);
    }
    if refusals.is_empty() { Ok(spec) } else { Err(Reason::NotAllowed.because(refusals.join("; "))) }
}

pub fn claims(gateway: &McpGateway, host: &str) -> bool {
    gateway.spec["expose"]["host"] == host || gateway.status.host.as_deref() == Some(host)
}

/// Whoever serves a host collects its bearer tokens. So it stays with the gateway that has it, even
/// if an older one is edited to ask for it, and otherwise goes to the oldest that asks.
pub fn host_conflict<'a>(
    gateway: &'a McpGateway,
    host: &str,
    claimants: impl IntoIterator<Item = &'a McpGateway>,
) -> Option<Problem> {
    let rank = |gateway: &'a McpGateway| {
        let created = gateway.metadata.creation_timestamp.as_ref().map(|time| time.0);
        (gateway.status.host.as_deref() != Some(host), created, gateway.namespace(), gateway.name())
    };
    let others = claimants.into_iter().filter(|other| other.metadata.uid != gateway.metadata.uid);
    let (.., namespace, name) = others.map(rank).min().filter(|first| *first < rank(gateway))?;
    Some(Reason::HostConflict.because(format!(
        "the host {host} belongs to the gateway {namespace}/{name}, so this one has no route; choose another host"
    )))
}
