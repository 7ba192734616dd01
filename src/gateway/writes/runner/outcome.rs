//! Finds out and records what a write that was sent has done.

use http::{StatusCode, header};
use serde_json::{Value, json};

use super::{KEPT_BYTES, Runner};
use crate::{
    call::{Code, Failure, shrink},
    gateway::{
        Call, Sent,
        writes::{observe::Sight, recorded::Observed},
    },
    plan::{Account, Action, Created, Guard, Route, Seen, Step, Watch, Write},
    store::Kind,
};

impl Runner<'_> {
    /// The failure that an error status means, and whether it is certain that nothing was written.
    pub(super) async fn judge(
        &self,
        step: &Step,
        failure: Failure,
        status: StatusCode,
        account: &Account,
        before: &Seen,
    ) -> (Failure, bool) {
        let is_known = match (status.as_u16(), &step.watch) {
            (412, _) => {
                let stale =
                    Failure::new(Code::StalePlan, "the object changed just before the write").hint("Plan again.");
                return (Failure { details: failure.details, ..stale }, true);
            }
            // A proxy gave up waiting, and the upstream behind it may not have.
            (502 | 504 | 520..=524, _) => false,
            // An upstream can fail after it has stored the change, though these two say that it did not try.
            (501 | 503, None) => true,
            (500.., None) => false,
            (status @ 500.., Some(watch)) => {
                let after = self.survey.gateway.observe(self.survey.caller, step.target(), watch).await.seen;
                let is_unchanged = || {
                    let guard = Guard::new(Write::scope(account, &step.change.expect), watch, before);
                    matches!(after, Seen::Unreadable(_))
                        || guard.is_none_or(|guard| guard.check(watch, &after).is_empty())
                };
                account.is_disproved_by(before, &after) || matches!(status, 501 | 503) && is_unchanged()
            }
            _ => true,
        };
        (failure, is_known)
    }

    /// Records the reply, and then what the upstream really stored.
    pub(super) async fn settle(
        &mut self,
        (number, step): (usize, &Step),
        facts: &Value,
        call: &Call,
        sent: &Sent<'_>,
        mut account: Account,
        before: &Sight,
    ) -> Result<(), Failure> {
        let (write, exchange, target) = (call.as_write(), sent.exchange(), &*call.ready().name);
        let room = self.survey.gateway.result_bytes().saturating_sub(600) / self.plan.steps.len().min(25);
        self.replies.insert(number, exchange.summary(room).into());
        let status = sent.reply.status.as_u16();
        let mut body = exchange.body();
        body.iter_mut().for_each(|body| write.discretion.for_journal(body));
        let location = sent.reply.headers.get(header::LOCATION).and_then(|location| location.to_str().ok());
        let mut created = Created::new(body.clone(), location, &call.request.path);
        if write.is_sensitive() {
            // What it mints may go by any name.
            body = None;
        }
        if let Some(body) = &mut body {
            write.discretion.mask_echoes(body);
            shrink(body, KEPT_BYTES);
        }
        self.record(Kind::Applied, facts, json!({"status": status, "body": body})).await?;

        let (watch, after) = self.read_back(target, &write, &account, &before.seen, &mut created).await.unzip();
        let after = after.unwrap_or(Seen::Unreadable(None));
        let objects = [&account.watch, &watch].map(|watch| watch.as_ref().map(|watch| watch.object(target)));
        let expected = objects[0].as_ref().and_then(|object| self.written.get(object).or(self.survey.real.get(object)));
        let expected = expected.map_or_else(|| after.clone(), |expected| expected.moved(&before.seen, &after));
        self.written.extend(objects.into_iter().flatten().map(|object| (object, expected.clone())));
        account.settle(status, &before.seen, watch, &after);
        if let Some(Seen::Present(reply)) = account.watch.as_ref().map(|watch| watch.view(created.reply.clone())) {
            account.heed(&reply);
        }
        let mut facts = facts.clone();
        if step.restore().is_some_and(|restore| account.hold_to(restore)) {
            facts["missed"] = true.into();
        }

        let is_new = matches!(account.action, Action::Create | Action::Other);
        let id = created.value(None, false).filter(|_| is_new);
        let kept =
            Some(created.clone()).filter(|_| is_new && !write.is_sensitive() && self.plan.stand_ins.wants(number));
        self.created.insert(number, created);
        Ok(self
            .record(
                Kind::Observed,
                &facts,
                json!(Observed { account: Some(account), id, created: kept, skipped: None }),
            )
            .await?)
    }

    async fn read_back(
        &self,
        target: &str,
        write: &Write<'_>,
        account: &Account,
        before: &Seen,
        created: &mut Created,
    ) -> Option<(Watch, Seen)> {
        let (gateway, caller) = (self.survey.gateway, self.survey.caller);
        let watch = match &write.route {
            Route::Collection(watch) => return gateway.find_created(caller, target, watch, created).await,
            Route::Object(watch) => watch,
            Route::None => {
                created.address = created.value(None, false);
                return None;
            }
        };
        created.address = watch.address().cloned();
        if let Some((renamed, old)) = before.value().and_then(|old| Some((watch.renamed(&account.fields, old)?, old))) {
            let seen = gateway.observe(caller, target, &renamed).await.seen;
            if seen.value().is_some_and(|new| new.get("id") == old.get("id")) {
                return Some((renamed, seen));
            }
        }
        Some((watch.clone(), gateway.observe(caller, target, watch).await.seen))
    }
}
