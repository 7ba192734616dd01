//! Asks a gateway's pods, and their Events, how they are. The operator can read neither the Secrets
//! nor the descriptions itself.

use std::{
    net::{IpAddr, SocketAddr},
    sync::Arc,
    time::Duration,
};

use futures::future::try_join_all;
use k8s_openapi::api::core::v1::{Event, Pod};
use kube::{Api, Client, api::ListParams};

use super::{build::ADMIN_PORT, diagnose::PodView, kinds::REVISION_ANNOTATION};
use crate::gateway::Status as Report;

/// Of the ready pods and of the others, this many speak for all.
const SAMPLE: usize = 3;
const LARGEST_REPORT: usize = 256 << 10;

pub struct Observer {
    client: Client,
    http: reqwest::Client,
}

impl Observer {
    pub fn new(client: Client) -> reqwest::Result<Self> {
        let http = reqwest::Client::builder()
            .no_proxy()
            .tls_certs_only([])
            .redirect(reqwest::redirect::Policy::none())
            .pool_max_idle_per_host(0)
            // A pod's first report waits up to five seconds for its upstreams.
            .timeout(Duration::from_secs(8));
        Ok(Self { client, http: http.build()? })
    }

    /// Views of pods that serve, and of pods of this revision that should.
    pub async fn look_at(&self, pods: &[Arc<Pod>], revision: Option<&str>) -> kube::Result<Vec<PodView>> {
        let is_current = |pod: &Pod| {
            let marked = pod.metadata.annotations.as_ref().and_then(|all| all.get(REVISION_ANNOTATION));
            revision.is_some_and(|revision| marked.is_some_and(|marked| marked == revision))
        };
        let views = pods.iter().map(|pod| PodView { pod: pod.clone(), report: None, mount_failures: Vec::new() });
        let (ready, others): (Vec<_>, Vec<_>) = views.filter(|view| !view.has_ended()).partition(PodView::is_ready);
        let starting = others.into_iter().filter(|view| is_current(&view.pod));
        try_join_all(ready.into_iter().take(SAMPLE).chain(starting.take(SAMPLE)).map(|view| self.complete(view))).await
    }

    async fn complete(&self, mut view: PodView) -> kube::Result<PodView> {
        if view.is_running() {
            view.report = self.report(&view.pod).await;
        } else if view.is_being_created() {
            view.mount_failures = self.mount_failures(&view.pod).await?;
        }
        Ok(view)
    }

    async fn report(&self, pod: &Pod) -> Option<Report> {
        let address: IpAddr = pod.status.as_ref()?.pod_ip.as_ref()?.parse().ok()?;
        let url = format!("http://{}/status", SocketAddr::new(address, ADMIN_PORT));
        let mut reply = self.http.get(url).send().await.ok()?;
        let mut body = Vec::new();
        while let Some(chunk) = reply.chunk().await.ok()? {
            body.extend_from_slice(&chunk);
            if body.len() > LARGEST_REPORT {
                return None;
            }
        }
        serde_json::from_slice(&body).ok()
    }

    async fn mount_failures(&self, pod: &Pod) -> kube::Result<Vec<Event>> {
        let (Some(namespace), Some(uid)) = (&pod.metadata.namespace, &pod.metadata.uid) else { return Ok(Vec::new()) };
        let about_it = ListParams::default().fields(&format!("involvedObject.uid={uid},reason=FailedMount"));
        Ok(Api::<Event>::namespaced(self.client.clone(), namespace).list(&about_it).await?.items)
    }
}
