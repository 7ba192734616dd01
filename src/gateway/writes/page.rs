//! Keeps a plan for its caller, and shows it a page at a time.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::{
    auth::Caller,
    call::{Code, Failure, json_size, leading, shrink},
    gateway::Gateway,
    plan::{Plan, Step},
    store::{StoredPlan, random_id},
};

/// A plan that the store holds.
pub struct Kept {
    pub id: String,
    pub expires: Timestamp,
}

impl Gateway {
    /// Why this caller could not apply the plan, if they could not.
    pub(super) fn admit_plan(&self, caller: &Caller, plan: &Plan) -> Result<(), Failure> {
        for target in plan.origins.keys() {
            self.targets_for(caller, Some(target))?
                .iter()
                .try_for_each(|target| target.ready()?.admit_writes(caller))?;
        }
        super::may_write(caller)
    }

    /// Refuses a plan whose targets now lead elsewhere.
    pub(super) fn check_origins(&self, caller: &Caller, plan: &Plan) -> Result<(), Failure> {
        match plan.origins.iter().find(|(target, origin)| !self.leads_to(caller, target, origin)) {
            None => Ok(()),
            Some((target, _)) => {
                self.targets_for(caller, Some(target))?.iter().try_for_each(|target| target.ready().map(drop))?;
                Err(Failure::new(
                    Code::Forbidden,
                    format!("the plan was made for another address of target `{target}`"),
                )
                .hint("Plan again."))
            }
        }
    }

    pub(super) fn leads_to(&self, caller: &Caller, target: &str, origin: &str) -> bool {
        let targets = self.targets_for(caller, Some(target)).unwrap_or_default();
        targets.iter().any(|target| target.ready().is_ok_and(|ready| ready.base_url == origin))
    }

    /// Stores a plan, unless it is only a preview.
    pub async fn keep(&self, caller: &Caller, plan: &Plan) -> Result<Option<Kept>, Failure> {
        if self.admit_plan(caller, plan).is_err() {
            return Ok(None);
        }
        let targets = self.targets.iter().filter(|target| plan.origins.contains_key(target.name()));
        let lives = targets.filter_map(|target| target.ready().ok()).map(|ready| ready.writes.plan_ttl);
        let life = lives.min().unwrap_or(self.manifest.spec.writes.plan_ttl).0;
        let (id, expires) = (random_id("p_"), Timestamp::now().saturating_add(life).unwrap_or(Timestamp::MAX));
        let body = json!(plan).to_string().into_bytes();
        // What cannot be read back could never be applied.
        serde_json::from_slice::<Plan>(&body)
            .map_err(|_| Failure::new(Code::TooLarge, "the change nests too deeply to be stored"))?;
        self.store().await?.save_plan(&StoredPlan { id: id.clone(), owner: self.owner(caller), expires, body }).await?;
        Ok(Some(Kept { id, expires }))
    }

    /// One of the caller's own plans. It may have expired.
    pub(super) async fn stored_plan(&self, caller: &Caller, id: &str) -> Result<(Plan, Kept), Failure> {
        let store = self.store().await?;
        let stored = if super::is_id(id) { store.plan(id).await? } else { None };
        let Some(stored) = stored else {
            return Err(
                match store.run_of_plan(id).await.ok().flatten().filter(|run| run.owner == self.owner(caller)) {
                    Some(run) => Failure::new(
                        Code::AlreadyApplied,
                        format!("the plan was applied as run {}, and is no longer kept", run.id),
                    )
                    .hint("list_runs shows that run."),
                    None => expired(),
                },
            );
        };
        if stored.owner != self.owner(caller) {
            return Err(not_yours());
        }
        let unreadable =
            |_| Failure::new(Code::PlanExpired, "the plan was made by another release").hint("Plan again.");
        Ok((serde_json::from_slice(&stored.body).map_err(unreadable)?, Kept { id: stored.id, expires: stored.expires }))
    }

    /// As much of a plan as fits in a result. `offset` counts what it leaves out, and then its changes.
    pub fn page(&self, caller: &Caller, plan: &Plan, kept: Option<&Kept>, offset: usize) -> Value {
        let mut page = json!({"plan": kept.map(|kept| &kept.id), "summary": plan.summary()});
        match (kept, self.admit_plan(caller, plan)) {
            (Some(kept), _) => page["expires"] = format!("{:.0}", kept.expires).into(),
            (None, refusal) => {
                page.as_object_mut().map(|page| page.shift_remove("plan"));
                let why = refusal.err().map(|failure| failure.message).unwrap_or_default();
                page["preview"] = format!("Nothing was changed, and this cannot be applied: {why}.").into();
            }
        }
        if kept.is_some() && self.needs_approval(caller, plan) {
            page["needs_approval"] = true.into();
        }
        if let Some(label) = &plan.label {
            page["label"] = label.as_str().into();
        }
        let room = self.result_bytes().saturating_sub(json_size(&page) + 200);
        let left_out = plan.unplanned.iter().map(|unplanned| json!(unplanned));
        let items = left_out.chain(plan.steps.iter().zip(1..).map(|(step, number)| shown(step, number)));
        let mut items = leading(items.skip(offset), room, json_size);
        items.iter_mut().take(1).for_each(|first| _ = shrink(first, room));
        let end = offset.saturating_add(items.len());
        let changes = items.split_off(plan.unplanned.len().saturating_sub(offset).min(items.len()));
        if !items.is_empty() {
            page["left_out"] = items.into();
        }
        page["changes"] = changes.into();
        if end < plan.unplanned.len() + plan.steps.len() {
            page["total"] = plan.steps.len().into();
            page["next"] = kept.map_or(json!({"offset": end}), |kept| json!({"plan": kept.id, "offset": end}));
        }
        page
    }
}

pub(super) fn expired() -> Failure {
    Failure::new(Code::PlanExpired, "the plan has expired, or never existed").hint("Plan again.")
}

pub(super) fn not_yours() -> Failure {
    Failure::new(Code::Forbidden, "the plan belongs to another caller or gateway").hint("Make a plan of your own.")
}

pub(super) fn shown(step: &Step, number: usize) -> Value {
    let mut shown = json!({
        "change": number,
        "no_op": step.no_op.then_some(true),
        "undoes": step.undoing.as_ref().map(|undoing| &undoing.of),
        "reason": step.change.reason,
        "confidence": step.change.confidence,
    });
    if let (Value::Object(shown), Value::Object(parts)) = (&mut shown, &step.shown) {
        shown.retain(|_, value| !value.is_null());
        shown.extend(parts.clone());
    }
    shown
}
