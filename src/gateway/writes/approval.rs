//! Holds a plan back until a person has approved it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Kept;
use crate::{
    auth::{Caller, Identity},
    call::{Code, Failure},
    gateway::Gateway,
    plan::{Plan, Step},
};

/// A person's word on one plan.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Decision {
    pub approves: bool,
    /// Such as `user:ada`.
    pub by: String,
    pub at: Timestamp,
    /// For the agent.
    pub note: Option<String>,
    pub(super) identity: Identity,
}

#[derive(Clone, Debug)]
pub enum Standing {
    /// Nobody has tried to apply it.
    Draft,
    Waiting,
    Decided(Decision),
}

pub(super) fn unapproved(message: &str) -> Failure {
    Failure::new(Code::ApprovalRequired, message)
}

impl Gateway {
    /// By the manifest as it is now. A step that can no longer be judged counts as one that does.
    pub(super) fn needs_approval(&self, caller: &Caller, plan: &Plan) -> bool {
        let is_free = |step: &Step| {
            let call = self.prepare_planned(caller, step.target(), &step.change.address, step.removes());
            call.is_ok_and(|call| !call.needs_approval)
        };
        let may_need = |step: &&Step| {
            let mut targets = self.targets.iter().filter(|target| target.name() == step.target());
            targets.any(|target| self.manifest.spec.asks_approval(target.spec()))
        };
        !plan.steps.iter().filter(may_need).all(is_free)
    }

    /// An approval counts only while this manifest knows its approver by the same password or claims.
    /// So one that was made under a manifest of the agent's own, on the same store, does not.
    pub(super) async fn standing(&self, id: &str, plan: &Plan) -> Result<Standing, Failure> {
        let approval = self.store().await?.approval(id).await?;
        let decision = approval.decision.and_then(|decision| serde_json::from_slice::<Decision>(&decision).ok());
        let counts = |decision: &Decision| {
            let approver = self.people().person(&decision.identity);
            !decision.approves || approver.is_some_and(|person| person.may_approve() && self.covers(&person, plan))
        };
        Ok(match decision.filter(counts) {
            Some(decision) => Standing::Decided(decision),
            None if approval.is_asked => Standing::Waiting,
            None => Standing::Draft,
        })
    }

    /// Who approved the plan, where it needs that. Until someone has, this asks for it and fails.
    pub(super) async fn approver(
        &self,
        caller: &Caller,
        kept: &Kept,
        plan: &Plan,
        force: bool,
    ) -> Result<Option<String>, Failure> {
        if !self.manifest.spec.uses_approvals() {
            return Ok(None);
        }
        match self.standing(&kept.id, plan).await? {
            Standing::Decided(decision) if !decision.approves => Err(rejected(decision)),
            _ if !self.needs_approval(caller, plan) => Ok(None),
            _ if force => Err(Failure::new(Code::Forbidden, "a plan that needs approval cannot be forced")
                .hint("A person approves what the plan shows. Plan again.")),
            Standing::Decided(decision) => Ok(Some(decision.by)),
            Standing::Draft | Standing::Waiting => Err(self.ask(caller, kept, plan).await?),
        }
    }

    async fn ask(&self, caller: &Caller, kept: &Kept, plan: &Plan) -> Result<Failure, Failure> {
        let (id, summary, expires) = (&*kept.id, plan.summary(), format!("{:.0}", kept.expires));
        let url = self.link(&format!("/console/plans/{id}"));
        if self.store().await?.ask_approval(id).await? {
            tracing::info!(plan = id, caller = &*caller.id, "plan is waiting for approval");
            self.announce(json!({
                "event": "plan_waiting",
                "gateway": self.owner(caller).gateway,
                "plan": id,
                "summary": summary,
                "caller": caller.id,
                "expires": expires,
                "url": url,
                "text": format!("A plan is waiting for approval: {summary}. {}", url.as_deref().unwrap_or(id)),
            }));
        }
        let way = match &url {
            Some(url) => format!("at {url}"),
            None => format!("at /console/plans/{id} or with `gatewright approve {id}`"),
        };
        let failure = unapproved(&format!("nothing was changed: a person must first approve this plan, {way}"))
            .hint(
                "Tell the user; you cannot approve it. Once they have, call apply_plan again with the same arguments.",
            )
            .with("plan", id)
            .with("summary", summary)
            .with("expires", expires);
        Ok(url.into_iter().fold(failure, |failure, url| failure.with("url", url)))
    }
}

pub(super) fn rejected(Decision { by, note, .. }: Decision) -> Failure {
    let failure = Failure::new(Code::Forbidden, format!("the plan was rejected by {by}"))
        .hint("Do not look for another way to do it. Ask the user what they want instead.");
    note.into_iter().fold(failure, |failure, note| failure.with("note", note))
}
