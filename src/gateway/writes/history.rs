//! Tells of runs: the outcome of one that was just applied, and the journal.

use serde_json::{Value, json};

use super::{
    apply::Replies,
    recorded::{Recorded, stopped_by, without_empty},
};
use crate::{
    auth::Caller,
    call::{Code, Failure, json_size, leading, shrink},
    gateway::Gateway,
    plan::{Action, Scope, Seen, drop_digests},
    store::{Entry, Outcome, Run, RunFilter},
};

/// Up to this many changes, a result lists those too that simply went as planned.
const LISTED: usize = 25;

/// What is known of a run without its entries.
pub fn heading(run: &Run) -> Value {
    without_empty(json!({
        "run": run.id,
        "outcome": run.outcome,
        "summary": run.about.summary,
        "label": run.about.label,
        "caller": run.owner.caller,
        "approved_by": run.about.approved_by,
        "started": format!("{:.0}", run.started),
        "applied": run.applied,
        "total": run.about.changes,
        "forced": run.about.forced.then_some(true),
        "undoes": run.about.undoes,
    }))
}

/// A run with all of its changes, for people.
pub fn whole_run(run: &Run, entries: &[Entry], undone: &[i64]) -> Value {
    let mut shown = heading(run);
    if let Some(failure) = stopped_by(entries) {
        shown["stopped"] = failure.message.into();
    }
    shown["changes"] = Recorded::all(entries).iter().map(|change| in_full(change, undone)).collect();
    shown
}

fn in_full(change: &Recorded, undone: &[i64]) -> Value {
    let mut full = change.in_full();
    if i64::try_from(change.number).is_ok_and(|number| undone.contains(&number)) {
        full["undone"] = true.into();
    }
    full
}

impl Gateway {
    /// As [`Self::visible_runs`], for a caller who has yet to be admitted.
    pub async fn journal(
        &self,
        caller: &Caller,
        filter: RunFilter,
        limit: usize,
    ) -> Result<(Vec<Run>, Option<jiff::Timestamp>), Failure> {
        self.admit_writer(caller)?;
        if [&filter.caller, &filter.label].into_iter().flatten().any(|text| text.contains(char::is_control)) {
            return Err(Failure::invalid("a caller or label holds no control characters"));
        }
        self.visible_runs(caller, filter, limit).await
    }

    pub async fn whole_run(&self, caller: &Caller, id: &str) -> Result<(Run, Value), Failure> {
        self.admit_writer(caller)?;
        let (run, entries) = self.verified_run(caller, id).await?;
        let mut shown = whole_run(&run, &entries, &self.store().await?.undone(id).await?);
        self.masker.value(&mut shown, crate::call::SecretFields::Shown);
        Ok((run, shown))
    }

    /// Whether the run is this gateway's, at today's addresses, and wholly within the caller's reach.
    pub fn may_see(&self, caller: &Caller, run: &Run) -> bool {
        let is_shown = |target: &str, key: &str| {
            self.locate(caller, target, key).is_ok_and(|found| {
                let entry = found.entry();
                found.ready.admit(caller, entry, entry.effect(), false).is_ok()
            })
        };
        run.owner.gateway == self.owner(caller).gateway
            && caller.may_see_work_of(&run.owner.caller)
            && run.about.reach.iter().all(|reach| {
                self.leads_to(caller, &reach.target, &reach.origin)
                    && reach.operations.iter().all(|key| is_shown(&reach.target, key))
            })
    }

    /// A run that the caller may see, with its entries verified against the chain.
    async fn verified_run(&self, caller: &Caller, id: &str) -> Result<(Run, Vec<Entry>), Failure> {
        let store = self.store().await?;
        let run = if super::is_id(id) { store.run(id).await? } else { None };
        let Some(run) = run.filter(|run| self.may_see(caller, run)) else {
            return Err(
                Failure::invalid("there is no such run within this caller's reach").hint("list_runs gives their ids.")
            );
        };
        let entries = store.entries(&run).await?;
        Ok((run, entries))
    }

    pub async fn recorded_run(&self, caller: &Caller, id: &str) -> Result<(Run, Vec<Recorded>), Failure> {
        self.verified_run(caller, id).await.map(|(run, entries)| (run, Recorded::all(&entries)))
    }

    /// The outcome of a run that has ended. One that stopped short is a failure that tells how far it got.
    pub(super) async fn report(&self, caller: &Caller, run: &Run, replies: Replies) -> Result<Value, Failure> {
        let entries = self.store().await?.entries(run).await?;
        // The values in it are shown only to one who may still read them.
        let recorded = if self.may_see(caller, run) { Recorded::all(&entries) } else { Vec::new() };
        let mut report = without_empty(json!({
            "run": run.id,
            "outcome": run.outcome,
            "summary": run.about.summary,
            "applied": run.applied,
            "total": run.about.changes,
            "already_applied": replies.is_none().then_some(true),
            "forced": run.about.forced.then_some(true),
            "as_sent": recorded.iter().any(Recorded::went_otherwise).then_some(false),
        }));
        let mut changes = Vec::new();
        for change in recorded.iter().filter(|change| run.about.changes <= LISTED || !change.is_plain()) {
            let mut result = change.result();
            let tells_more =
                change.account().is_some_and(|account| account.action == Action::Other) && run.about.changes <= LISTED;
            let reply = replies.as_ref().and_then(|replies| replies.get(&change.number)).unwrap_or(&change.reply);
            // The journal keeps nothing of a sensitive reply, so this is the one time that it is seen.
            if let (Value::Object(result), Value::Object(reply)) = (&mut result, reply)
                && (run.about.changes == 1 || tells_more || change.reply["body"].is_null())
            {
                result.extend(reply.clone().into_iter().filter(|(_, value)| !value.is_null()));
            }
            self.add_fresh_read(caller, change, &mut result).await;
            drop_digests(&mut result);
            changes.push(result);
        }
        let room = self.result_bytes().saturating_sub(json_size(&report) + 200);
        if matches!(run.outcome, Outcome::Applied | Outcome::NoOp) {
            fill(&mut report, changes, 0, room, |_| json!({"tool": "list_runs", "run": run.id}));
            return Ok(report);
        }
        let abandoned = || {
            Failure::new(
                Code::JournalFailure,
                "the run did not record why it stopped: its gateway or the store went away",
            )
        };
        let mut failure = stopped_by(&entries).unwrap_or_else(abandoned);
        if run.outcome != Outcome::Rejected {
            let check = "Do not repeat the indeterminate change before you have looked at `now`, or read it. ";
            let check = if run.outcome == Outcome::Indeterminate { check } else { "" };
            failure = failure
                .hint(format!("{check}plan_changes with `run` plans the rest; plan_rollback undoes what was done."));
        }
        // The change that stopped the run matters most.
        changes.reverse();
        let mut changes = leading(changes.into_iter(), room / 2, json_size);
        changes.reverse();
        report["changes"] = changes.into();
        failure.details.extend(report.as_object().cloned().unwrap_or_default());
        Err(failure)
    }

    /// For a change whose outcome is unknown, adds what a read shows now.
    async fn add_fresh_read(&self, caller: &Caller, change: &Recorded, shown: &mut Value) {
        let Some(account) = change.account().filter(|_| change.outcome == Outcome::Indeterminate) else { return };
        let is_addressed = |watch: &&crate::plan::Watch| self.prepare_read(caller, &change.target, &watch.read).is_ok();
        let Some(watch) = account.watch.as_ref().filter(is_addressed) else {
            return shown["now"] = json!({"unreadable": "no read shows what it touches; look for it in a list"});
        };
        shown["now"] = match self.observe(caller, &change.target, watch).await.seen {
            Seen::Present(_) if account.action == Action::Delete => json!({"exists": true}),
            Seen::Present(object) => {
                let scope = Scope::Fields(account.fields.iter().map(|field| field.path.clone()).collect());
                json!({"exists": true, "fields": scope.print(watch, &object), "as_sent": account.is_shown_by(&object)})
            }
            Seen::Absent => json!({"exists": false}),
            Seen::Unreadable(failure) => json!({"unreadable": failure.map(|failure| failure.message)}),
        };
        drop_digests(&mut shown["now"]);
    }

    /// One run with its changes, a page at a time.
    pub(super) async fn show_run(&self, caller: &Caller, id: &str, offset: usize) -> Result<Value, Failure> {
        let (run, entries) = self.verified_run(caller, id).await?;
        let mut shown = heading(&run);
        if let Some(failure) = stopped_by(&entries) {
            shown["stopped"] =
                json!({"code": failure.code, "message": failure.message, "change": failure.details.get("change")});
        }
        let undone = self.store().await?.undone(id).await?;
        let mut changes = Vec::new();
        for change in Recorded::all(&entries).iter().skip(offset) {
            let mut full = in_full(change, &undone);
            if run.outcome != Outcome::Running {
                self.add_fresh_read(caller, change, &mut full).await;
            }
            changes.push(full);
        }
        let room = self.result_bytes().saturating_sub(json_size(&shown) + 200);
        fill(&mut shown, changes, offset, room, |offset| json!({"run": id, "offset": offset}));
        Ok(shown)
    }

    /// The newest runs that pass the filter and that the caller may see, and where to go on from.
    pub async fn visible_runs(
        &self,
        caller: &Caller,
        mut filter: RunFilter,
        limit: usize,
    ) -> Result<(Vec<Run>, Option<jiff::Timestamp>), Failure> {
        /// Bounds the time spent on runs that the caller may not see.
        const MOST_QUERIES: usize = 20;
        filter.gateway = Some(self.owner(caller).gateway);
        let (store, mut visible) = (self.store().await?, Vec::new());
        for asked in 0..MOST_QUERIES {
            let batch = if asked == 0 { limit + 1 } else { 200 };
            let runs = store.runs(&filter, u32::try_from(batch).unwrap_or(u32::MAX)).await?;
            let is_last = runs.len() < batch;
            filter.before = runs.last().map(|run| run.started);
            visible.extend(runs.into_iter().filter(|run| self.may_see(caller, run)));
            if visible.len() > limit {
                visible.truncate(limit);
                filter.before = visible.last().map(|run| run.started);
                break;
            } else if is_last {
                return Ok((visible, None));
            }
        }
        Ok((visible, filter.before))
    }
}

/// Adds the changes that fit, and the way to the others.
fn fill(shown: &mut Value, changes: Vec<Value>, offset: usize, room: usize, next: impl Fn(usize) -> Value) {
    let count = changes.len();
    let mut fitting = leading(changes.into_iter(), room, json_size);
    fitting.iter_mut().take(1).for_each(|first| _ = shrink(first, room));
    let rest = (fitting.len() < count).then(|| next(offset + fitting.len()));
    shown["changes"] = fitting.into();
    if let Some(rest) = rest {
        shown["next"] = rest;
    }
}
