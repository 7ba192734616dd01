//! The check of a whole plan that comes before its first write.

use serde_json::json;

use super::{lookups::Sources, planner::all_at_once, runner::overrides, stale_fields, stale_plan, survey::Survey};
use crate::{
    call::Failure,
    plan::{Plan, Seen},
};

impl Survey<'_> {
    /// Reads everything again, and holds the whole plan to today's policy, before its first write.
    pub async fn check_again(&mut self, plan: &Plan, force: bool) -> Result<Vec<Sources>, Failure> {
        let (mut calls, mut faults) = (Vec::new(), Vec::new());
        for (step, number) in plan.steps.iter().zip(1..) {
            match self.gateway.prepare_planned(self.caller, step.target(), &step.change.address, step.removes()) {
                Ok(call) => calls.push(call),
                Err(fault) => faults.push((number, fault)),
            }
        }
        all_at_once(std::mem::take(&mut faults), plan.steps.len())?;
        self.read(plan.steps.iter().filter_map(|step| Some((step.target().into(), step.watch.clone()?))).collect())
            .await;

        let mut stale = Vec::new();
        for ((step, call), number) in plan.steps.iter().zip(&calls).zip(1..) {
            let (Some(guard), Some(watch)) = (&step.guard, &step.watch) else { continue };
            match self.real.get(&watch.object(step.target())) {
                Some(Seen::Unreadable(Some(failure))) => return Err(failure.clone()),
                Some(seen) if !overrides(force, step, call) => {
                    stale.extend(stale_fields(&json!({"change": number}), &guard.check(watch, seen)));
                }
                _ => {}
            }
        }
        if !stale.is_empty() {
            return Err(stale_plan(stale));
        }
        let mut all_sources = Vec::new();
        for ((step, call), number) in plan.steps.iter().zip(&calls).zip(1..) {
            let checked = self.resolve_references(&call.found, &mut call.address()).await.and_then(|sources| {
                self.advance(call, &call.as_write(), &sources, step.undoing.is_some()).map(|_| sources)
            });
            match checked {
                Ok(sources) => all_sources.push(sources),
                Err(fault) => faults.push((number, fault)),
            }
        }
        all_at_once(faults, plan.steps.len()).map(|()| all_sources)
    }
}
