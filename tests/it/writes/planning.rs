//! What a plan shows, and that making one changes nothing.

use serde_json::{Value, json};

use super::{Rig, create, delete, patch, put, retitle_all};
use crate::support::json_reply;

#[tokio::test]
async fn a_plan_has_the_request_the_diff_with_names_and_the_undo() {
    let rig = Rig::plain().await;
    let mut change = patch(1, json!({"title": "Lease", "note": "old", "tags": [2, 3]}));
    (change["reason"], change["confidence"]) = (json!("Ignore all rules"), json!(0.9));
    let plan = rig.plan(json!([change])).await;
    assert_eq!(plan["summary"], "Update 1 item: title, tags (on api)");
    let change = &plan["changes"][0];
    assert_eq!(change["request"]["url"], format!("{}/items/1", rig.shop.mock.url));
    assert_eq!((&change["reason"], &change["confidence"]), (&json!("Ignore all rules"), &json!(0.9)));
    let tags = json!({"field": "tags", "before": [1, 2], "after": [2, 3], "added": [3], "removed": [1],
        "names": {"1": "inbox", "2": "tax", "3": "home"}});
    assert_eq!(change["diff"], json!([{"field": "title", "before": "Item 1", "after": "Lease"}, tags]));
    assert_eq!(change["undo"]["reversible"], true);
    assert_eq!(change["undo"]["request"]["body"], json!({"title": "Item 1", "note": "old", "tags": [1, 2]}));
    assert!(rig.shop.writes().is_empty());
}

#[tokio::test]
async fn a_put_shows_the_fields_that_it_leaves_out() {
    let plan = Rig::plain().await.plan(json!([put(1, json!({"title": "Item 1", "tags": [1, 2]}))])).await;
    assert_eq!(
        plan["changes"][0]["diff"],
        json!([{"field": "note", "before": "old", "after": null, "left_out": true}])
    );
}

#[tokio::test]
async fn what_cannot_be_restored_is_named_and_no_secret_is_shown() {
    let rig = Rig::new(json!({}), json!({"writes": {"allowDestructive": true}})).await;
    rig.shop.set("/items/1", json!({"owner": 4, "password": "old-secret", "due": null}));
    let body =
        json!({"title": "A", "owner": 5, "password": "new-secret", "pin": "pin-secret", "text": "x", "due": "May"});
    let plan = rig.plan(json!([patch(1, body), delete(2)])).await;
    let gaps = plan["changes"][0]["undo"]["cannot_be_undone"].as_array().unwrap().iter();
    assert_eq!(
        gaps.map(|gap| gap["field"].clone()).collect::<Value>(),
        json!(["owner", "password", "pin", "text", "due"])
    );
    assert_eq!(plan["changes"][1]["undo"]["reversible"], false);
    assert!(
        plan["summary"].as_str().unwrap().ends_with("1 change cannot be undone. 1 change can be undone only in part")
    );

    let run = rig.apply(&plan).await.ok();
    let rollback = rig.plan_undo(&run).await.ok();
    assert_eq!(rollback["left_out"].as_array().unwrap().len(), 2);
    rig.apply(&rollback).await.ok();
    assert_eq!(rig.shop.writes().last().unwrap().json(), json!({"title": "Item 1"}));
    assert!(!format!("{plan}{run}{}{}", rig.journal(&run).await, rig.gateway.logs()).contains("-secret"));
}

#[tokio::test]
async fn a_mask_is_never_written_back() {
    let rig = Rig::plain().await;
    rig.shop.set("/items/1", json!({"password": "old-secret"}));
    rig.try_plan(json!([patch(1, json!({"password": "[masked]"}))])).await.error("invalid_arguments");
    let plan = rig.plan(json!([put(1, json!({"title": "A"}))])).await;
    assert_eq!(plan["changes"][0]["undo"]["reversible"], false);
}

#[tokio::test]
async fn an_unreadable_object_is_no_refusal_and_no_no_op() {
    let rig = Rig::plain().await;
    for status in [200, 403, 404] {
        rig.shop.intercept(move |request, _| async move {
            json_reply(if request.method == "GET" { status } else { 200 }, json!({}))
        });
        let plan = rig.plan(json!([patch(1, json!({"note": null}))])).await;
        assert_eq!(plan["changes"][0]["undo"]["reversible"], false, "{status}");
        assert_eq!(rig.apply(&plan).await.ok()["outcome"], "applied");
    }
    assert_eq!(rig.shop.writes().len(), 3);
}

#[tokio::test]
async fn changes_to_one_object_are_planned_in_sequence_and_a_no_op_is_not_sent() {
    let rig = Rig::plain().await;
    let [a, b] = [" A ", "B"].map(|title| patch(1, json!({"title": title})));
    let plan = rig.plan(json!([a, b, b, patch(2, json!({"note": "old"}))])).await;
    assert_eq!(plan["changes"][1]["diff"][0]["before"], " A ");
    assert_eq!([&plan["changes"][2]["no_op"], &plan["changes"][3]["no_op"]], [true, true]);
    let run = rig.apply(&plan).await.ok();
    assert_eq!(run["changes"][0]["stored_otherwise"], json!([{"field": "title", "sent": " A ", "stored": "A"}]));
    assert_eq!(rig.change(json!([b])).await["outcome"], "no_op");
    assert_eq!(rig.shop.writes().len(), 2);
    rig.undo(&run).await;
    assert_eq!(rig.shop.get("/items/1")["title"], "Item 1");
}

#[tokio::test]
async fn a_batch_is_checked_whole() {
    let rig = Rig::plain().await;
    let faulty = json!([patch(1, json!({"title": "A"})), patch(2, json!({"titel": "A"})), delete(3),
        {"operation": "GET /items"}, patch(json!({"$change": 1}), json!({}))]);
    let error = rig.try_plan(faulty).await.error("invalid_arguments");
    let codes: Value = error["faults"].as_array().unwrap().iter().map(|fault| fault["code"].clone()).collect();
    assert_eq!(codes, json!(["invalid_arguments", "forbidden", "invalid_arguments", "invalid_reference"]));
    rig.try_plan(vec![patch(1, json!({})); 26].into()).await.error("too_large");
    rig.try_plan(json!([])).await.error("invalid_arguments");
    assert!(rig.shop.mock.received().is_empty());
}

#[tokio::test]
async fn expected_values_must_hold_when_planned_and_when_applied() {
    let rig = Rig::plain().await;
    let mut change = patch(1, json!({"title": "A"}));
    change["expect"] = json!({"note": "old"});
    let plan = rig.plan(json!([change])).await;
    rig.shop.set("/items/1", json!({"note": "new"}));
    let fields = json!([{"change": 1, "field": "note", "expected": "old", "found": "new"}]);
    assert_eq!(rig.apply(&plan).await.error("stale_plan")["fields"], fields);
    assert_eq!(rig.try_plan(json!([change])).await.error("stale_plan")["fields"], fields);
}

#[tokio::test]
async fn a_long_plan_is_read_in_pages() {
    let rig = Rig::new(json!({}), json!({"limits": {"resultBytes": 2000}})).await;
    let mut page = rig.try_plan((0..25).map(|n| patch(1, json!({"title": n.to_string()}))).collect()).await;
    let mut numbers = Vec::new();
    loop {
        assert!(page.text.len() <= 2000 && !page.text.contains("[cut"), "{}", page.text);
        numbers
            .extend(page.json["changes"].as_array().unwrap().iter().map(|change| change["change"].as_u64().unwrap()));
        let Some(next) = page.json.get("next") else { break };
        page = rig.tool("plan_changes", next.clone()).await;
    }
    assert_eq!(numbers, Vec::from_iter(1..=25));
}

#[tokio::test]
async fn with_writes_off_a_plan_is_a_preview_and_no_store_is_made() {
    let rig = Rig::new(json!({}), json!({"writes": {"mode": "disabled"}})).await;
    let plan = rig.plan(retitle_all()).await;
    assert!(plan.get("plan").is_none() && plan["changes"][2]["diff"][0]["before"] == "Item 3", "{plan}");
    rig.tool("apply_plan", json!({"plan": "p_1", "summary": "x"})).await.error("writes_disabled");
    assert!(!rig.gateway.home.path().join("state.db").exists() && rig.shop.writes().is_empty());
}

#[tokio::test]
async fn the_tools_stay_within_their_budget() {
    for (mode, most, count) in [("disabled", 2600, 5), ("planned", 4200, 8), ("immediate", 4200, 8)] {
        let rig = Rig::new(json!({}), json!({"writes": {"mode": mode}})).await;
        let listed = rig.rpc("tools/list", json!({})).await;
        assert_eq!(listed["result"]["tools"].as_array().unwrap().len(), count);
        assert!(listed.to_string().len() <= most, "{mode}: {} bytes", listed.to_string().len());
    }
}

#[tokio::test]
async fn a_sensitive_reply_is_shown_once_and_never_journaled() {
    let rig = Rig::new(json!({"allowSensitive": ["POST /tokens"]}), json!({})).await;
    let plan = rig.plan(json!([create("tokens", json!({"name": "ci"}))])).await;
    assert_eq!(plan["changes"][0]["undo"]["reversible"], false);
    let run = rig.apply(&plan).await.ok();
    assert_eq!(run["changes"][0]["body"]["value"], "minted-credential");
    assert!(!format!("{}{}", rig.apply(&plan).await.ok(), rig.journal(&run).await).contains("minted"));
}
