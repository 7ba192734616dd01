//! Upstreams that wrap their replies, mask values, delete softly, or do not do as they say.

use serde_json::{Value, json};

use super::{Rig, create, delete, patch, put};
use crate::support::json_reply;

/// Has the shop put each reply into an envelope.
fn wrap(rig: &Rig, envelope: fn(Value) -> Value) {
    rig.shop.intercept(move |request, state| async move {
        let answer = state.lock().unwrap().answer(&request);
        let status = answer.status().as_u16();
        let bytes = axum::body::to_bytes(answer.into_body(), usize::MAX).await.unwrap();
        json_reply(
            if status == 204 { 200 } else { status },
            envelope(serde_json::from_slice(&bytes).unwrap_or_default()),
        )
    });
}

#[tokio::test]
async fn an_object_in_an_envelope_is_guarded_and_restored_like_any_other() {
    let envelopes: [fn(Value) -> Value; 2] = [|it| json!({"data": it}), |it| json!({"success": true, "result": it})];
    for envelope in envelopes {
        let rig = Rig::with_rules(json!([])).await;
        wrap(&rig, envelope);
        let before = rig.shop.all();
        rig.undo(&rig.change(json!([create("items", json!({"title": "A"})), patch(1, json!({"title": "A"}))])).await)
            .await;
        assert_eq!(rig.shop.all(), before);

        let run = rig.change(json!([create("items", json!({"title": "A"}))])).await;
        rig.shop.set(&format!("/items/{}", run["changes"][0]["id"]), json!({"title": "Theirs"}));
        rig.plan_undo(&run).await.error("stale_plan");
        for (change, item) in [(patch(1, json!({"title": "A"})), "/items/1"), (delete(2), "/items/2")] {
            let plan = rig.plan(json!([change])).await;
            rig.shop.set(item, json!({"title": "Theirs"}));
            assert_eq!(rig.apply(&plan).await.error("stale_plan")["fields"][0]["field"], "title");
        }
    }
}

#[tokio::test]
async fn a_500_is_indeterminate_where_no_read_can_disprove_the_write() {
    let unseen = [(create("items", json!({"title": "A"})), "/items"), (patch(1, json!({"pin": "4711"})), "/items/1")];
    for (change, path) in unseen {
        let rig = Rig::plain().await;
        rig.shop.fail(path, 500, true);
        assert_eq!(rig.apply(&rig.plan(json!([change])).await).await.json["outcome"], "indeterminate");
    }
}

#[tokio::test]
async fn no_mask_is_stored_or_restored() {
    let rig = Rig::plain().await;
    rig.shop.set("/items/1", json!({"text": "****1234"}));
    for body in [json!({"text": "****1234"}), json!({"password": "********"}), json!({"note": "[not kept]"})] {
        rig.try_plan(json!([patch(1, body)])).await.error("invalid_arguments");
    }
    let run = rig.change(json!([patch(1, json!({"text": "new"}))])).await;
    rig.plan_undo(&run).await.error("invalid_arguments");
}

#[tokio::test]
async fn a_complaint_does_not_echo_a_secret_and_no_digest_is_shown() {
    let rig = Rig::with_rules(json!([{"operations": ["PATCH /items/*"], "private": ["size.width"]}])).await;
    rig.shop.intercept(|request, state| async move {
        let complaint = json!({"detail": [{"input": "hunter2xyz", "msg": "hunter2xyz is short, 987654 is wide"}]});
        if request.method == "GET" { state.lock().unwrap().answer(&request) } else { json_reply(422, complaint) }
    });
    let plan = rig.plan(json!([patch(1, json!({"password": "hunter2xyz", "size": {"width": 987_654}}))])).await;
    let error = rig.apply(&plan).await.error("upstream_error");
    let shown = format!("{}{}{}", plan["changes"][0]["diff"], error["body"], rig.journal(&error).await["changes"]);
    assert!(shown.contains("[masked] is short"), "{shown}");
    assert!(["hunter2", "987654", "[not kept:"].iter().all(|secret| !shown.contains(secret)), "{shown}");
}

#[tokio::test]
async fn a_delete_that_only_sets_a_flag_is_restored() {
    let restore = json!({"operation": "PATCH /items/{id}", "arguments": {"body": {"note": "old"}}});
    let rig = Rig::with_rules(json!([{"operations": ["DELETE /items/*"], "restore": restore}])).await;
    let (plan, gate) = (rig.plan(json!([delete(1)])).await, std::sync::Arc::new(tokio::sync::Notify::new()));
    let flagged = gate.clone();
    rig.shop.intercept(move |request, state| {
        let flagged = flagged.clone();
        async move {
            if request.method == "DELETE" {
                flagged.notified().await;
                return json_reply(200, json!({}));
            }
            state.lock().unwrap().answer(&request)
        }
    });
    let flag = async {
        rig.shop.has_received_writes(1).await;
        rig.shop.set("/items/1", json!({"note": "deleted"}));
        gate.notify_one();
    };
    let run = tokio::join!(rig.apply(&plan), flag).0.ok();
    assert_eq!(run["changes"][0]["still_there"], true);
    rig.undo(&run).await;
    assert_eq!(rig.shop.get("/items/1")["note"], "old");
}

#[tokio::test]
async fn an_edit_between_a_write_and_its_read_back_is_not_rolled_back() {
    let rig = Rig::plain().await;
    let (plan, gate) = (rig.plan(json!([patch(1, json!({"title": "A"}))])).await, rig.shop.hold("/items/1"));
    let meddle = async {
        crate::support::eventually("the write", async || rig.shop.titles()[0] == "A").await;
        rig.shop.set("/items/1", json!({"title": "Theirs"}));
        gate.close();
    };
    let run = tokio::join!(rig.apply(&plan), meddle).0.ok();
    assert_eq!(rig.plan_undo(&run).await.error("stale_plan")["fields"][0]["expected"], "A");
}

#[tokio::test]
async fn an_undo_that_the_upstream_ignored_can_be_planned_again() {
    let rig = Rig::plain().await;
    let run = rig.change(json!([put(1, json!({"title": "A"}))])).await;
    rig.shop.fail("/items/1", 200, false);
    assert_eq!(rig.undo(&run).await["as_sent"], false);
    rig.shop.behave();
    rig.undo(&run).await;
    assert_eq!(rig.shop.titles()[0], "Item 1");
}
