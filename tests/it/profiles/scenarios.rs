//! Whole jobs on Paperless, as an agent does them.

use serde_json::{Value, json};

use super::{
    DOCUMENT, apply, ids, plan, roll_back, serve_writes, spec_for,
    stand_in::{OCR, Paperless, TOKEN},
    writing::upload,
};
use crate::support::Gateway;

const KINDS: [&str; 5] = ["tags", "correspondents", "document_types", "storage_paths", "saved_views"];

pub async fn set_up_taxonomy(paperless: Paperless) {
    let gateway = serve_writes(&paperless, &["taxonomy"]).await;
    gateway.tool("classification", json!({"action": "help", "resource": "tags"})).await.ok();
    let mut changes = Vec::new();
    for (kind, count) in KINDS.into_iter().zip([6, 5, 5, 4, 4]) {
        for number in 1..=count {
            let (name, algorithm) = (format!("{kind} {number}"), if number % 2 == 0 { json!(1) } else { json!("1") });
            let body = match kind {
                "saved_views" => {
                    json!({"name": name, "filter_rules": [{"rule_type": 6, "value": {"$change": number}}]})
                }
                "storage_paths" => {
                    json!({"name": name, "matching_algorithm": algorithm, "path": "{{ created_year }}/{{ title }}"})
                }
                _ => json!({"name": name, "matching_algorithm": algorithm}),
            };
            changes.push(json!({"operation": format!("POST /api/{kind}/"), "body": body}));
        }
    }
    let run = apply(&gateway, &plan(&gateway, changes.into()).await).await;
    assert_eq!(KINDS.map(|kind| paperless.count(kind)), [6, 5, 5, 4, 4]);
    assert_eq!(paperless.archive().all("saved_views")[&3]["filter_rules"], json!([{"rule_type": 6, "value": "3"}]));
    assert_eq!(paperless.archive().all("storage_paths")[&1]["path"], "{{ created_year }}/{{ title }}");
    roll_back(&gateway, json!({"run": run["run"]})).await;
    assert_eq!(KINDS.map(|kind| paperless.count(kind)), [0; 5]);
}

fn classification(ids: &[u64]) -> Value {
    let body = json!({"tags": {"$add": ["Bank"], "$remove": ["Inbox"]}, "correspondent": "Northwind Bank", "document_type": "Invoice"});
    let change = |id| json!({"operation": DOCUMENT, "path": {"id": id}, "body": body, "reason": "It asks for payment", "confidence": 0.9});
    ids.iter().map(change).collect()
}

fn state(paperless: &Paperless, id: u64) -> Value {
    let document = paperless.document(id);
    json!([document["tags"], document["correspondent"], document["document_type"]])
}

pub async fn upload_and_classify(paperless: Paperless) {
    paperless.archive().fill(0);
    let gateway = serve_writes(&paperless, &["upload"]).await;
    let uploads = (1..=10).map(|number| upload(&format!("{number}.txt"), &format!("Invoice {number}, {OCR}")));
    apply(&gateway, &plan(&gateway, uploads.collect()).await).await;
    let page =
        gateway.tool("documents", json!({"action": "search", "query": {"inbox": true, "excerpt": true}})).await.ok();
    assert_eq!(page["body"]["results"][0]["content"], format!("Invoice 10, {OCR}"));

    let first = plan(&gateway, classification(&ids(&page))).await;
    paperless.archive().edit(7, json!({"tags": [1, 4]}));
    let writes = paperless.writes();
    gateway.tool("apply_plan", json!({"plan": first["plan"], "summary": first["summary"]})).await.error("stale_plan");
    assert_eq!(paperless.writes(), writes);

    let run = apply(&gateway, &plan(&gateway, classification(&ids(&page))).await).await;
    assert_eq!([state(&paperless, 1), state(&paperless, 7)], [json!([[2, 3], 1, 1]), json!([[2, 3, 4], 1, 1])]);
    roll_back(&gateway, json!({"run": run["run"]})).await;
    assert_eq!([state(&paperless, 1), state(&paperless, 7)], [json!([[1], null, null]), json!([[1, 4], null, null])]);
}

pub async fn share_and_set_up_mail(paperless: Paperless) {
    const PASSWORD: &str = "made-up-mail-password";
    let (laptop, phone) = ("laptop-0123456789abcdef0123456789abcdef", "phone-0123456789abcdef0123456789abcdef");
    let token = |name, dispatchers| json!({"name": name, "access": "write", "file": name, "dispatchers": dispatchers});
    let tokens = [token("laptop", json!(["classification", "mail"])), token("phone", json!(["classification"]))];
    let spec = json!({"writes": {"mode": "planned"}, "auth": {"tokens": tokens}});
    let spec = spec_for(&paperless, json!({"switches": ["taxonomy", "mail"]}), spec);
    let gateway = Gateway::with_files(spec, &[("token", TOKEN), ("laptop", laptop), ("phone", phone)]).await;
    let (laptop, phone) = (gateway.with_token(laptop), gateway.with_token(phone));

    for (maker, reader, name) in [(&laptop, &phone, "From laptop"), (&phone, &laptop, "From phone")] {
        let create = json!({"resource": "tags", "action": "create", "body": {"name": name}});
        apply(maker, &maker.tool("classification", create).await.ok()).await;
        assert!(reader.tool("classification", json!({"resource": "tags", "action": "list"})).await.text.contains(name));
    }
    let runs = &laptop.tool("list_runs", json!({})).await.ok()["runs"];
    assert_eq!([&runs[0]["caller"], &runs[1]["caller"]], ["token:phone", "token:laptop"]);

    let account =
        json!({"name": "Home", "imap_server": "mail.test", "imap_port": 993, "username": "alex", "password": PASSWORD});
    let rule = json!({"name": "Bills", "account": {"$change": 1}, "assign_tags": ["From phone"]});
    let changes = json!([{"operation": "POST /api/mail_accounts/", "body": account}, {"operation": "POST /api/mail_rules/", "body": rule}]);
    phone.tool("plan_changes", json!({"changes": changes})).await.error("forbidden");
    let plan = plan(&laptop, changes).await;
    let run = apply(&laptop, &plan).await;
    assert_eq!(paperless.archive().all("mail_accounts")[&1]["password"], PASSWORD);
    assert_eq!(paperless.archive().all("mail_rules")[&1]["assign_tags"], json!([2]));
    let journal = laptop.tool("list_runs", json!({"run": run["run"]})).await.ok();
    let accounts = laptop.tool("mail", json!({"resource": "mail_accounts", "action": "list"})).await.ok();
    assert!(!format!("{plan}{run}{journal}{accounts}{}", gateway.logs()).contains(PASSWORD));
}

#[tokio::test]
async fn a_taxonomy_is_set_up_in_two_calls_and_rolled_back() {
    set_up_taxonomy(Paperless::start().await).await;
}

#[tokio::test]
async fn uploads_are_classified_by_a_plan_that_notices_a_change_behind_its_back() {
    upload_and_classify(Paperless::start().await).await;
}

#[tokio::test]
async fn five_hundred_documents_are_classified_in_sixty_calls_and_rolled_back_by_one_plan() {
    let paperless = Paperless::with_inbox(500).await;
    let gateway = serve_writes(&paperless, &[]).await;
    let (mut next, mut pages) = (json!({"action": "search", "query": {"inbox": true, "excerpt": true}}), 0);
    while !next.is_null() {
        let page = gateway.tool("documents", next).await.ok();
        let plan =
            gateway.tool("plan_changes", json!({"changes": classification(&ids(&page)), "label": "inbox"})).await.ok();
        apply(&gateway, &plan).await;
        (next, pages) = (page["next"].clone(), pages + 1);
    }
    assert_eq!(pages, 20);
    assert!((1..=500).all(|id| state(&paperless, id) == json!([[2, 3], 1, 1])));

    paperless.archive().edit(250, json!({"tags": [4]}));
    gateway.tool("plan_rollback", json!({"label": "inbox"})).await.error("stale_plan");
    roll_back(&gateway, json!({"label": "inbox", "skip_stale": true})).await;
    let left: Vec<_> = (1..=500).filter(|id| state(&paperless, *id) != json!([[1], null, null])).collect();
    assert_eq!((left, state(&paperless, 250)), (vec![250], json!([[4], 1, 1])));
}

#[tokio::test]
async fn two_clients_share_an_archive_and_a_mail_password_is_never_shown() {
    share_and_set_up_mail(Paperless::start().await).await;
}

#[tokio::test]
async fn with_a_wrong_token_help_answers_and_reads_say_why_they_cannot() {
    let paperless = Paperless::with_inbox(1).await;
    let gateway = Gateway::with_files(spec_for(&paperless, json!({}), json!({})), &[("token", "a-wrong-token")]).await;
    assert!(gateway.tool("documents", json!({"action": "help"})).await.ok()["resources"]["documents"].is_array());
    for read in
        [json!({"action": "list"}), json!({"action": "search"}), json!({"action": "search", "query": {"tag": "Tax"}})]
    {
        gateway.tool("documents", read).await.error("authentication_failed");
    }
    assert_eq!(gateway.tool("health", json!({})).await.ok()["targets"][0]["error"]["code"], "authentication_failed");
}
