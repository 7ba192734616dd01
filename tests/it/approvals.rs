//! Plans that wait for a person, and the commands that work on a running gateway.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use crate::support::{
    Mock, description,
    desk::{Desk, password_of, user},
    eventually, json_reply, manifest, target,
};

const ORIGINAL: &str = "Printer jams on duplex jobs";

fn id(plan: &Value) -> &str {
    plan["plan"].as_str().unwrap()
}

#[track_caller]
fn done((status, printed): (i32, Value)) -> Value {
    assert_eq!(status, 0, "{printed}");
    printed
}

#[track_caller]
fn refused((status, printed): (i32, Value), code: &str) {
    assert!(status != 0 && printed["error"]["code"] == code, "not {code}: {status} {printed}");
}

#[tokio::test]
async fn a_plan_waits_until_a_person_approves_that_very_plan() {
    let desk = Desk::start(|_| {}).await;
    let (plan, twin) = (desk.plan("Approved").await, desk.plan("Approved").await);
    assert_eq!(plan["needs_approval"], true);
    let error = desk.apply(&plan).await.error("approval_required");
    assert_eq!(error["url"], format!("{}/console/plans/{}", desk.gateway.url, id(&plan)));
    let listed = done(desk.remote("approver", "approve").await);
    assert_eq!((id(&listed["plans"][0]), &listed["plans"][0]["state"]), (id(&plan), &json!("waiting")));

    assert_eq!(done(desk.remote("approver", &format!("approve {}", id(&plan))).await)["state"], "approved");
    desk.apply(&twin).await.error("approval_required");
    let forced = json!({"plan": plan["plan"], "summary": plan["summary"], "force": true});
    desk.agent.tool("apply_plan", forced).await.error("forbidden");
    assert_eq!(desk.title().await, ORIGINAL);

    assert_eq!(desk.apply(&plan).await.ok()["outcome"], "applied");
    assert_eq!(desk.title().await, "Approved");
    assert_eq!(desk.agent.tool("list_runs", json!({})).await.ok()["runs"][0]["approved_by"], "user:approver");
    refused(desk.remote("approver", &format!("approve --reject {}", id(&plan))).await, "already_applied");
}

#[tokio::test]
async fn a_rejection_is_final_overrides_an_approval_and_tells_the_agent_why() {
    let desk = Desk::start(|_| {}).await;
    let plan = desk.plan("Rejected").await;
    done(desk.remote("approver", &format!("approve {}", id(&plan))).await);
    done(desk.remote("admin", &format!("approve {} --reject --note Misleading", id(&plan))).await);
    refused(desk.remote("approver", &format!("approve {}", id(&plan))).await, "forbidden");
    let error = desk.apply(&plan).await.error("forbidden");
    assert_eq!(
        (&error["message"], &error["note"]),
        (&json!("the plan was rejected by user:admin"), &json!("Misleading"))
    );
    assert_eq!(desk.title().await, ORIGINAL);
}

#[tokio::test]
async fn neither_the_agents_token_nor_its_shell_can_approve() {
    let desk = Desk::start(|_| {}).await;
    let (plan, url) = (desk.plan("Unapproved").await, &desk.gateway.url);
    let approve = format!("approve {}", id(&plan));
    refused(desk.shell(&format!("{approve} --url {url} --token-file token"), "").await, "forbidden");
    refused(desk.shell(&format!("{approve} --url {url}"), "").await, "authentication_failed");
    refused(desk.shell(&format!("{approve} --url {url} --user approver"), "a guess").await, "authentication_failed");
    refused(
        desk.shell(&format!("{approve} -f gateway.yaml --user approver"), "a guess").await,
        "authentication_failed",
    );
    assert_eq!(desk.shell(&format!("{approve} -f gateway.yaml"), "").await.0, 2);
    refused(desk.remote("writer", &approve).await, "forbidden");

    // On the same store, a manifest of its own may name the approver with a password that it knows.
    let mut forged = desk.spec.clone();
    forged["auth"]["users"] = json!([user("approver", "admin", "the agent's choice")]);
    desk.gateway.write("forged.yaml", &manifest(forged).to_string());
    done(desk.shell(&format!("{approve} -f forged.yaml --user approver"), "the agent's choice").await);
    desk.apply(&plan).await.error("approval_required");

    desk.gateway.write("changes.json", r#"{"operation": "updateTicket", "path": {"id": 1}, "body": {"title": "x"}}"#);
    refused(desk.shell("apply changes.json -f gateway.yaml", "").await, "approval_required");
    assert_eq!(desk.title().await, ORIGINAL);

    done(desk.shell(&format!("{approve} -f gateway.yaml --user approver"), &password_of("approver")).await);
    desk.apply(&plan).await.ok();
}

#[tokio::test]
async fn an_approval_lapses_with_its_approvers_access_and_does_not_cover_a_changed_object() {
    let desk = Desk::start(|_| {}).await;
    let (lapsing, first) = (desk.plan("Lapsing").await, desk.plan("First").await);
    done(desk.remote("approver", &format!("approve {}", id(&lapsing))).await);
    let mut spec = desk.spec.clone();
    spec["auth"]["users"][2]["access"] = "write".into();
    desk.gateway.write("gateway.yaml", &manifest(spec).to_string());
    desk.gateway.logged("reloaded").await;
    desk.apply(&lapsing).await.error("approval_required");

    for plan in [&first, &lapsing] {
        done(desk.remote("admin", &format!("approve {}", id(plan))).await);
    }
    desk.apply(&first).await.ok();
    desk.apply(&lapsing).await.error("stale_plan");
}

#[tokio::test]
async fn selectors_hold_back_only_their_writes_and_a_batch_with_one_of_them() {
    let desk = Desk::start(|spec| {
        spec["writes"]["mode"] = "immediate".into();
        spec["targets"][0]["requireApproval"] = json!(["DELETE *"]);
    })
    .await;
    let update = json!({"operation": "updateTicket", "path": {"id": 1}, "body": {"title": "Free"}});
    let delete = json!({"operation": "DELETE /comments/{id}", "path": {"id": 1}});
    let batch = desk.agent.tool("plan_changes", json!({"changes": [update, delete]})).await.ok();
    desk.apply(&batch).await.error("approval_required");
    let at_once = json!({"path": {"id": 1}, "apply": true});
    let waiting = desk.agent.call("DELETE /comments/{id}", at_once).await.error("approval_required");
    assert_eq!(desk.title().await, ORIGINAL);

    desk.apply(&desk.plan("Free").await).await.ok();
    done(desk.remote("approver", &format!("approve {}", id(&waiting))).await);
    assert_eq!(desk.apply(&waiting).await.ok()["outcome"], "applied");
}

#[tokio::test]
async fn approvals_refuse_to_start_without_an_approver_or_with_a_selector_that_matches_nothing() {
    type Edit = fn(&mut Value);
    let cases: [(Edit, &str); 5] = [
        (|spec| spec["auth"] = Value::Null, "approver who must sign in"),
        (|spec| spec["auth"]["users"].as_array_mut().unwrap().truncate(2), "approver who must sign in"),
        (|spec| spec["auth"]["tokens"][0]["access"] = "approve".into(), "approve"),
        (
            |spec| {
                spec["targets"][0]["credential"] = json!({"perPerson": true});
                spec["auth"]["users"].as_array_mut().unwrap().retain(|user| user["access"] != "admin");
            },
            "access: admin",
        ),
        (|spec| spec["targets"][0]["requireApproval"] = json!(["DELETE /tikets/*"]), "matches no operation"),
    ];
    for (edit, cause) in cases {
        let logs = Desk::try_start(edit).await.err().expect(cause);
        assert!(logs.contains(cause), "{logs}");
    }
}

#[tokio::test]
async fn the_webhook_hears_once_of_a_plan_is_retried_and_stays_out_of_the_logs() {
    let is_up = AtomicBool::new(false);
    let hook =
        Mock::start(move |_| json_reply(if is_up.swap(true, Ordering::Relaxed) { 200 } else { 503 }, json!({}))).await;
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("url");
    std::fs::write(&file, format!("{}/hooks/secret-path?key=1\n", hook.url)).unwrap();
    let desk = Desk::start(|spec| spec["approvals"] = json!({"webhook": {"file": file}})).await;
    let plan = desk.plan("Private words").await;
    let error = desk.apply(&plan).await.error("approval_required");
    desk.apply(&plan).await.error("approval_required");
    eventually("the second attempt", async || hook.received().len() >= 2).await;
    desk.gateway.logged("the approval webhook failed").await;

    let sent = &hook.received()[1];
    assert_eq!((&*sent.path, &*sent.query), ("/hooks/secret-path", "key=1"));
    assert_eq!((&sent.json()["url"], &sent.json()["summary"]), (&error["url"], &plan["summary"]));
    assert!(!sent.json().to_string().contains("Private words"));
    let logs = desk.gateway.logs();
    assert!(logs.matches("waiting for approval").count() == 1 && !logs.contains("secret-path"), "{logs}");
}

#[tokio::test]
async fn runs_rollback_and_audit_work_by_url_for_those_who_may() {
    let desk = Desk::start(|_| {}).await;
    let plan = desk.plan("Hasty").await;
    done(desk.remote("approver", &format!("approve {}", id(&plan))).await);
    let run = desk.apply(&plan).await.ok()["run"].as_str().unwrap().to_owned();
    let as_agent =
        async |line: &str| desk.shell(&format!("{line} --url {} --token-file token", desk.gateway.url), "").await;

    assert_eq!(done(as_agent("runs --outcome applied --since 1h").await)["runs"][0]["run"], *run);
    assert_eq!(done(desk.remote("writer", &format!("runs {run}")).await)["changes"][0]["diff"][0]["after"], "Hasty");
    refused(desk.remote("reader", "runs").await, "forbidden");

    assert_eq!(
        done(desk.remote("admin", &format!("rollback {run}")).await)["changes"][0]["diff"][0]["after"],
        ORIGINAL
    );
    refused(as_agent(&format!("rollback {run} --apply")).await, "approval_required");
    assert_eq!(desk.title().await, "Hasty");
    assert_eq!(done(desk.remote("approver", &format!("rollback {run} --apply")).await)["outcome"], "applied");
    assert_eq!(desk.title().await, ORIGINAL);

    for line in ["audit verify".into(), format!("audit export {run}"), "audit prune --before 0s".into()] {
        refused(desk.remote("approver", &line).await, "forbidden");
        done(desk.remote("admin", &line).await);
    }
    assert_eq!(done(desk.shell(&format!("audit verify {run} -f gateway.yaml"), "").await)["verified"], true);
    assert!(done(desk.remote("admin", "audit verify").await)["erased"].as_u64() > Some(0));
}

#[tokio::test]
async fn a_persons_plan_is_shown_to_approvers_once_it_waits_and_their_run_only_to_administrators() {
    let desk = Desk::start(|_| {}).await;
    let first = desk.plan("Hasty").await;
    done(desk.remote("approver", &format!("approve {}", id(&first))).await);
    let run = desk.apply(&first).await.ok();
    let plan = done(desk.remote("writer", &format!("rollback {}", run["run"].as_str().unwrap())).await);
    let (approve, apply) = (format!("approve {}", id(&plan)), format!("apply {}", id(&plan)));
    assert_eq!(done(desk.remote("approver", "approve").await)["plans"], json!([]));
    refused(desk.remote("approver", &approve).await, "forbidden");
    assert_eq!(id(&done(desk.remote("admin", "approve").await)["plans"][0]), id(&plan));

    refused(desk.remote("writer", &apply).await, "approval_required");
    done(desk.remote("approver", &approve).await);
    refused(desk.remote("approver", &apply).await, "forbidden");
    done(desk.remote("writer", &apply).await);
    for (name, count) in [("writer", 1), ("approver", 0), ("admin", 1)] {
        let runs = done(desk.remote(name, "runs --caller user:writer").await);
        assert_eq!(runs["runs"].as_array().unwrap().len(), count, "{name}");
    }
}

#[tokio::test]
async fn a_path_value_that_spells_a_selected_route_needs_approval_too() {
    let mock = Mock::start(|_| json_reply(200, json!({}))).await;
    let name = json!([{"name": "name", "in": "path", "required": true, "schema": {"type": "string"}}]);
    let api = description(json!({"/jobs/{name}": {"post": {"parameters": name}}, "/jobs/payroll": {"post": {}}}));
    let desk = Desk::start(|spec| {
        spec["writes"]["mode"] = "immediate".into();
        spec["targets"] = json!([target(&mock, &api, json!({"requireApproval": ["POST /jobs/payroll"]}))]);
    })
    .await;
    let start = |name: &str| desk.agent.call("POST /jobs/{name}", json!({"path": {"name": name}, "apply": true}));
    start("payroll").await.error("approval_required");
    start("backup").await.ok();
    assert_eq!(mock.received().iter().map(|request| &*request.path).collect::<Vec<_>>(), ["/jobs/backup"]);
}
