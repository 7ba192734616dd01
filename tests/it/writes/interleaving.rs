//! Plans that meet other plans, and other people's edits.

use serde_json::{Value, json};

use super::{Rig, command, create, delete, patch, put};

/// A run of a create and this change to the first item, which is refused.
async fn stopped(rig: &Rig, change: Value) -> Value {
    rig.shop.fail("/items/1", 422, false);
    let plan = rig.plan(json!([create("tags", json!({"name": "new"})), change])).await;
    let error = rig.apply(&plan).await.error("upstream_error");
    rig.shop.behave();
    json!({"run": error["run"]})
}

#[tokio::test]
async fn the_rest_of_a_run_is_applied_once_and_never_after_a_rollback() {
    let rig = Rig::plain().await;
    let run = stopped(&rig, patch(1, json!({"text": "unread"}))).await;
    let early = rig.tool("plan_changes", run.clone()).await.ok();
    rig.undo(&run).await;
    rig.apply(&early).await.error("already_applied");
    rig.tool("plan_changes", run).await.error("already_applied");

    let run = stopped(&rig, patch(1, json!({"pin": "4711"}))).await;
    let (first, second) =
        (rig.tool("plan_changes", run.clone()).await.ok(), rig.tool("plan_changes", run.clone()).await.ok());
    rig.apply(&first).await.ok();
    rig.apply(&second).await.error("already_applied");
    rig.tool("plan_changes", run).await.error("already_applied");
    assert_eq!(command(&rig.gateway.home, "audit verify").await.0, 0);
}

#[tokio::test]
async fn a_list_edit_keeps_what_others_added_when_it_is_continued_or_forced() {
    let rig = Rig::new(json!({}), json!({"writes": {"allowForce": true}})).await;
    let run = stopped(&rig, patch(1, json!({"tags": {"$add": [3]}}))).await;
    rig.shop.set("/items/1", json!({"tags": [1, 4]}));
    let rest = rig.tool("plan_changes", run).await.ok();
    assert_eq!(rest["changes"][0]["request"]["body"]["tags"], json!([1, 4, 3]));
    rig.shop.set("/items/1", json!({"tags": [1, 4, 5]}));
    rig.tool("apply_plan", json!({"plan": rest["plan"], "summary": rest["summary"], "force": true})).await.ok();
    assert_eq!(rig.shop.get("/items/1")["tags"], json!([1, 4, 5, 3]));
}

#[tokio::test]
async fn an_undo_that_a_rule_names_is_sent_once_and_only_if_nothing_has_changed() {
    let restore = json!({"operation": "POST /trash/restore", "arguments": {"body": {"id": "$path.id"}}});
    let rig = Rig::with_rules(json!([{"operations": ["PATCH /items/*"], "restore": restore}])).await;
    let run = rig.change(json!([patch(1, json!({"title": "A"}))])).await;
    let (first, second) = (rig.plan_undo(&run).await.ok(), rig.plan_undo(&run).await.ok());
    rig.shop.set("/items/1", json!({"title": "Theirs"}));
    rig.plan_undo(&run).await.error("stale_plan");
    rig.apply(&first).await.error("stale_plan");
    rig.shop.set("/items/1", json!({"title": "A"}));
    rig.apply(&first).await.ok();
    rig.apply(&second).await.error("already_applied");
    assert_eq!(rig.shop.writes().len(), 2);
}

#[tokio::test]
async fn an_expected_stamp_must_hold_when_the_plan_is_applied() {
    let rig = Rig::with_rules(json!([])).await;
    for (mut change, item) in [(patch(1, json!({"title": "A"})), "/items/1"), (delete(2), "/items/2")] {
        change["expect"] = json!({"updated_at": 0});
        let plan = rig.plan(json!([change])).await;
        rig.shop.set(item, json!({"updated_at": 9}));
        assert_eq!(rig.apply(&plan).await.error("stale_plan")["fields"][0]["field"], "updated_at");
    }
}

#[tokio::test]
async fn a_put_is_stale_once_it_would_drop_a_new_field() {
    let rig = Rig::plain().await;
    let plan = rig.plan(json!([put(1, json!({"title": "A"}))])).await;
    rig.shop.set("/items/1", json!({"text": "theirs"}));
    assert_eq!(rig.apply(&plan).await.error("stale_plan")["fields"][0]["field"], "text");
}

#[tokio::test]
async fn an_object_that_was_edited_between_two_runs_of_a_label_is_not_deleted() {
    let rig = Rig::plain().await;
    let labelled = async |change: Value| {
        rig.apply(&rig.tool("plan_changes", json!({"changes": [change], "label": "tidy"})).await.ok()).await.ok()
    };
    let id = labelled(create("items", json!({"title": "A"}))).await["changes"][0]["id"].take();
    rig.shop.set(&format!("/items/{id}"), json!({"title": "Theirs"}));
    labelled(patch(id, json!({"title": "Theirs and mine"}))).await;
    assert_eq!(
        rig.tool("plan_rollback", json!({"label": "tidy"})).await.error("stale_plan")["fields"][0]["found"],
        "Theirs"
    );
}

#[tokio::test]
async fn a_change_whose_undo_was_undone_is_rolled_back_again_and_a_needless_rollback_is_a_no_op() {
    let rig = Rig::plain().await;
    let run = rig.change(json!([patch(1, json!({"title": "A"}))])).await;
    rig.undo(&rig.undo(&run).await).await;
    rig.undo(&run).await;
    assert_eq!(rig.shop.titles()[0], "Item 1");
    assert_eq!(command(&rig.gateway.home, "audit verify").await.0, 0);

    let run = rig.change(json!([patch(2, json!({"title": "A"}))])).await;
    rig.shop.set("/items/2", json!({"title": "Item 2"}));
    assert_eq!(rig.undo(&run).await["outcome"], "no_op");
}
