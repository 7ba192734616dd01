//! What a made-up agent has done so far, so that the console opens onto something.

use serde_json::{Value, json};

use crate::{
    auth::Caller,
    call::{Code, Failure},
    gateway::Gateway,
};

/// Leaves a run and its rollback, a run that stands, and a plan that has yet to be applied.
pub async fn make_history(gateway: &Gateway) -> Result<(), Failure> {
    let agent = Caller { id: "sample-agent".into(), ..Caller::local() };
    let call = async |caller: &Caller, tool: &str, arguments: Value| -> Result<Value, Failure> {
        let Value::Object(arguments) = arguments else { return Ok(Value::Null) };
        Ok(serde_json::from_str(&gateway.call_tool(caller, tool, arguments).await?.text).unwrap_or_default())
    };
    let apply =
        async |plan: Value| call(&agent, "apply_plan", json!({"plan": plan["plan"], "summary": plan["summary"]})).await;
    let ticket = |id: u32, body: Value, reason: &str| json!({"operation": "updateTicket", "path": {"id": id}, "body": body, "reason": reason});

    let triage = json!({"label": "morning-triage", "changes": [
        ticket(10, json!({"status": "closed", "labels": [2, 5]}), "It reports the same hourly drop as ticket 2."),
        ticket(6, json!({"title": "No Wi-Fi in the large meeting room on floor 3", "assignee": 2}), "Bob looks after the access points."),
        {"operation": "DELETE /comments/{id}", "path": {"id": 5}, "reason": "It tells how an identity was checked."},
    ]});
    if gateway.manifest().spec.uses_approvals() {
        return match apply(call(&agent, "plan_changes", triage).await?).await {
            Err(failure) if failure.code != Code::ApprovalRequired => Err(failure),
            _ => Ok(()),
        };
    }
    let hasty = json!({"label": "tidy-up", "changes": [
        ticket(7, json!({"status": "closed"}), "Nobody has answered for a week."),
        ticket(12, json!({"status": "closed"}), "Nobody has answered for a week."),
    ]});
    let run = apply(call(&agent, "plan_changes", hasty).await?).await?;
    apply(call(&agent, "plan_rollback", json!({"run": run["run"]})).await?).await?;
    let standing = json!({"changes": [ticket(13, json!({"priority": "low"}), "It had an easy way round.")]});
    apply(call(&agent, "plan_changes", standing).await?).await?;
    // The visitor's own, so that they can apply it.
    call(&Caller::local(), "plan_changes", triage).await.map(drop)
}
