//! Sends a call in its turn, and holds the redirects of a read to the caller's policy.

use std::{pin::pin, sync::Arc};

use http::Method;
use serde_json::{Map, json};
use url::Url;

use super::Call;
use crate::{
    auth::Caller,
    call::{Exchange, Masker, Offers, Reply, folded},
    catalog::{Entry, Lookup},
    gateway::Ready,
    lanes::leave_lane_if_large,
    manifest::{Effect, percent_decoded},
    openapi::{Operation, overrides_method},
    telemetry::traces::Span,
    upstream::{Destination, Fault, Sending},
};

/// A call and the upstream's reply, whatever its status.
pub struct Sent<'a> {
    call: &'a Call,
    pub reply: Reply,
    masker: Arc<Masker>,
}

impl Call {
    /// This call, with a reply that the gateway has put together.
    pub(in crate::gateway) fn answered(&self, reply: Reply) -> Sent<'_> {
        Sent { call: self, reply, masker: self.masker() }
    }

    /// Sends it: a read as often as it takes, and a write once. Whether a write may be sent is for
    /// the write path to decide.
    pub(in crate::gateway) async fn send(&self) -> Result<Sent<'_>, Fault> {
        self.send_in_turn(true).await
    }

    /// As [`Self::send`], for a call that can simply be made again: past a limit it is refused at once.
    pub(in crate::gateway) async fn send_now(&self) -> Result<Sent<'_>, Fault> {
        self.send_in_turn(false).await
    }

    async fn send_in_turn(&self, is_patient: bool) -> Result<Sent<'_>, Fault> {
        let signer = self.ready().signer_for(&self.caller).map_err(Fault::unsent)?;
        let _turn = self.turn(is_patient).await.map_err(Fault::unsent)?;
        let (ready, operation) = (self.ready(), self.entry().operation());
        let judge = |method: &Method, url: &Url| ready.judge(&self.caller, method, url);
        let sending = if self.is_read { Sending::Read(&judge) } else { Sending::Once };
        let span = Span::calling(|| operation.key.clone());
        span.note("http.request.method", operation.method.as_str());
        span.note("url.template", &operation.path);
        let outcome = span.around(pin!(ready.upstream.send(&self.request, &signer, sending))).await;
        match &outcome {
            Ok(reply) => {
                span.note_status(reply.status);
                tracing::debug!(
                    target = &*ready.name,
                    operation = operation.key,
                    status = reply.status.as_u16(),
                    bytes = reply.body.len(),
                    "request"
                );
            }
            Err(fault) => {
                span.fail(&fault.failure.code.to_string());
                tracing::debug!(target = &*ready.name, operation = operation.key, cause = %fault, "request");
            }
        }
        let reply = outcome?;
        leave_lane_if_large(reply.body.len()).await;
        Ok(Sent { call: self, reply, masker: signer.masker() })
    }
}

impl Offers for Call {
    fn offers_read(&self, operation: &Operation) -> bool {
        let is_shown_read =
            |entry: Entry<'_>| entry.effect() == Effect::Read && self.ready().shows(&self.caller, entry);
        matches!(self.ready().catalog.find(&operation.key), Lookup::Found(entry) if is_shown_read(entry))
    }
}

impl Sent<'_> {
    pub fn exchange(&self) -> Exchange<'_> {
        let call = self.call;
        Exchange {
            description: call.ready().catalog.description(),
            operation: call.entry().operation(),
            signature: call.signature(),
            offers: Some(call),
            arguments: &call.arguments,
            request: &call.request,
            reply: &self.reply,
            undeclared: call.ready().rules.undeclared,
            masker: &self.masker,
            secret_fields: call.secret_fields(),
            limits: call.limits,
            rule: call.entry().reply_rule(),
        }
    }
}

impl Ready {
    /// What the caller's policy says of an address that the upstream redirects a read to.
    fn judge(&self, caller: &Caller, method: &Method, url: &Url) -> Destination {
        let query: Map<_, _> = url.query_pairs().map(|(name, value)| (name.into(), value.into())).collect();
        if query.keys().any(|name| overrides_method(name)) {
            return Destination::Withheld;
        }
        let base_path = Url::parse(&self.base_url).map(|base| base.path().trim_end_matches('/').to_owned());
        let base_path = base_path.unwrap_or_default();
        let Some(path) = url.path().strip_prefix(&base_path) else {
            // Another spelling of the base path may lead to the same operations.
            let plain = |path| folded(&percent_decoded(path)).into_owned();
            let is_respelt = plain(url.path()).starts_with(&plain(&base_path));
            return if is_respelt { Destination::Withheld } else { Destination::Undescribed };
        };
        let groups = json!({"query": query});
        let is_plain_read = |entry: &Entry<'_>| {
            entry.effect().max(entry.effect_with(&groups)) == Effect::Read && self.shows(caller, *entry)
        };
        match self.catalog.routed(method, path) {
            Ok(entries) if entries.is_empty() => Destination::Undescribed,
            Ok(entries) if entries.iter().all(is_plain_read) => Destination::Offered,
            _ => Destination::Withheld,
        }
    }
}
