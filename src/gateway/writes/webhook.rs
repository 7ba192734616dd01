//! Tells a webhook that a plan is waiting.

use std::time::Duration;

use http::{HeaderMap, HeaderValue, Method, header};
use secrecy::ExposeSecret;
use serde_json::Value;
use url::Url;

use crate::{
    call::{Masker, Payload, Request},
    gateway::{Gateway, LoadError},
    manifest::Spec,
    sources::Reader,
    upstream::{Client, Sending, Signer, Tls, Upstream},
};

const TIMEOUT: Duration = Duration::from_secs(10);
/// The pause before each attempt, in seconds.
const PAUSES: [u64; 4] = [0, 1, 5, 25];

#[derive(Clone)]
pub struct Webhook {
    origin: Upstream,
    request: Request,
}

impl Webhook {
    pub fn read(reader: &mut Reader<'_>, spec: &Spec) -> Result<Option<Self>, LoadError> {
        const FIELD: &str = "approvals.webhook";
        let Some(source) = spec.approvals.as_ref().and_then(|given| given.webhook.as_ref()) else { return Ok(None) };
        let is_usable = |url: &Url| matches!(url.scheme(), "http" | "https") && !url.authority().contains('@');
        let url = Url::parse(reader.secret(FIELD, source.origin())?.expose_secret()).ok().filter(is_usable);
        let url = url.ok_or_else(|| LoadError::at(FIELD, "it must hold an http or https URL with no user in it"))?;
        let tls = Tls { public: url.scheme() == "https", ..Tls::default() };
        let client = Client::new(&tls, TIMEOUT, 1 << 20).map_err(|cause| LoadError::at(FIELD, cause))?;
        let headers = HeaderMap::from_iter([(header::CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
        let (path, query) = (url.path().into(), url.query().unwrap_or_default().into());
        Ok(Some(Self {
            origin: Upstream::serving(client, &url, headers),
            request: Request { method: Method::POST, path, query, ..Request::default() },
        }))
    }

    /// The error never holds the URL, which is a secret.
    async fn send(&self) -> Result<(), String> {
        match self.origin.send(&self.request, &Signer::anonymous(&Masker::default()), Sending::Once).await {
            Ok(reply) if reply.status.is_success() => Ok(()),
            Ok(reply) => Err(format!("it answered {}", reply.status)),
            Err(fault) => Err(fault.failure.message),
        }
    }
}

impl Gateway {
    /// Sends in the background. A process that is stopping waits for the attempt in progress, and makes no more.
    pub(super) fn announce(&self, event: Value) {
        let Some(mut webhook) = self.webhook.clone() else { return };
        webhook.request.payload = Payload::Bytes(event.to_string().into());
        let stop = self.ledger.runs.stop.clone();
        self.ledger.runs.tasks.spawn(async move {
            for pause in PAUSES {
                let paused = tokio::time::sleep(Duration::from_secs(pause));
                if pause > 0 && stop.run_until_cancelled(paused).await.is_none() {
                    return;
                }
                let Err(cause) = webhook.send().await else { return };
                tracing::warn!(plan = event["plan"].as_str(), cause, "the approval webhook failed");
            }
        });
    }
}
