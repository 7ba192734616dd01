//! The check of a whole plan that comes before its first write.

use std::collections::HashSet;

use serde_json::json;

use super::{lookups::Sources, planner::all_at_once, runner::overrides, stale_fields, stale_plan, survey::Survey};
use crate::{
    call::{Code, Failure},
    gateway::Call,
    plan::{Plan, Seen, Step, Write},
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

        let (mut stale, mut met) = (Vec::new(), HashSet::new());
        for ((step, call), number) in plan.steps.iter().zip(&calls).zip(1..) {
            let (Some(guard), Some(watch)) = (&step.guard, &step.watch) else { continue };
            let is_first = met.insert(watch.object(step.target()));
            match self.real.get(&watch.object(step.target())) {
                Some(Seen::Unreadable(Some(failure))) => return Err(failure.clone()),
                Some(seen) if !overrides(force, step, call) => {
                    let guard = match is_first && step.undoing.is_none() {
                        true => guard.widened(&call.as_write().forecast(seen)),
                        false => guard.clone(),
                    };
                    stale.extend(stale_fields(&json!({"change": number}), &guard.check(watch, seen)));
                }
                _ => {}
            }
        }
        if !stale.is_empty() {
            return Err(stale_plan(stale));
        }
        self.check_not_undone(plan).await?;
        let mut all_sources = Vec::new();
        for ((step, call), number) in plan.steps.iter().zip(&calls).zip(1..) {
            let checked = self.resolve_references(&call.found, &mut call.address()).await.and_then(|sources| {
                self.check_expected(number, step, call, force)?;
                self.advance(call, &call.as_write(), &sources, step.undoing.is_some()).map(|_| sources)
            });
            match checked {
                Ok(sources) => all_sources.push(sources),
                Err(fault) => faults.push((number, fault)),
            }
        }
        all_at_once(faults, plan.steps.len()).map(|()| all_sources)
    }

    fn check_expected(&self, number: usize, step: &Step, call: &Call, force: bool) -> Result<(), Failure> {
        let unmet = Write::unmet(&step.change.expect, &self.state(step.target(), step.watch.as_ref()))?;
        if unmet.is_empty() || overrides(force, step, call) {
            return Ok(());
        }
        Err(stale_plan(stale_fields(&json!({"change": number}), &unmet)))
    }

    /// Refuses a rollback that another has come before.
    async fn check_not_undone(&self, plan: &Plan) -> Result<(), Failure> {
        for run in plan.undoes() {
            let undone = self.gateway.store().await?.undone(run).await?;
            let is_undone = |change: usize| i64::try_from(change).is_ok_and(|change| undone.contains(&change));
            let is_repeated =
                |step: &Step| step.undoing.as_ref().is_some_and(|it| it.of.run == run && is_undone(it.of.change));
            if plan.steps.iter().any(is_repeated) {
                let message = format!("run {run} has been rolled back since this plan was made");
                return Err(Failure::new(Code::AlreadyApplied, message).hint("plan_rollback plans what is left."));
            }
        }
        Ok(())
    }
}
