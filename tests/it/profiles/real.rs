//! The built-in profiles against the real descriptions, and the stand-in against a real Paperless.

use std::{fmt::Write, io::Read};

use base64::{Engine, prelude::BASE64_STANDARD};
use gatewright::{
    gateway::Gateway,
    manifest::{Manifest, PROFILES},
    sources::{ManifestSource, Setup},
};
use serde_json::{Value, json};

use super::{
    paperclip, scenarios,
    stand_in::{Paperless, TOKEN},
};
use crate::support::{self, Mock, http, json_reply, manifest, shared};

fn real_description(name: &str) -> Value {
    let mut text = String::new();
    let file = std::fs::File::open(shared().join(format!("specs/{name}.json.gz"))).unwrap();
    flate2::read::GzDecoder::new(file).read_to_string(&mut text).unwrap();
    serde_json::from_str(&text).unwrap()
}

fn recordings() -> Vec<Value> {
    let text = std::fs::read_to_string(shared().join("recordings/paperless.jsonl")).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn each_profile_fits_its_description_and_keeps_its_names() {
    for (name, _) in PROFILES {
        let file = shared().join(format!("specs/{name}.json.gz"));
        let target =
            json!({"name": name, "profile": name, "baseUrl": "http://unused.invalid", "openapi": {"file": file}});
        let given = Manifest::parse(manifest(json!({"targets": [target]})).to_string().as_bytes()).unwrap();
        let setup =
            Setup { manifest: ManifestSource::Given(given.into()), secrets_dir: None, config_dir: None, state: None };
        let gateway = Gateway::load(&setup).await.unwrap();
        let catalog = &gateway.targets()[0].ready().unwrap().catalog;
        assert_eq!(catalog.drift(), [""; 0], "{name}");

        let mut names = String::new();
        for entry in catalog.resources(&|_| true).into_values().flatten() {
            let dispatchers = gateway.manifest().spec.dispatchers.iter().filter(|each| entry.held_by(&each.name));
            let tool: String = dispatchers.map(|each| format!("{} ", each.name)).collect();
            let switch = if entry.switched_off().is_some() { ", by a switch" } else { "" };
            let (resource, action, key) = (entry.resource(), entry.action(), &entry.operation().key);
            writeln!(names, "{tool}{resource} {action}: {key} ({:?}{switch})", entry.effect()).unwrap();
        }
        insta::assert_snapshot!(*name, names);
    }
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn the_scenarios_hold_with_the_real_descriptions() {
    let paperless = async || Paperless::describing(real_description("paperless-ngx")).await;
    scenarios::set_up_taxonomy(paperless().await).await;
    scenarios::upload_and_classify(paperless().await).await;
    scenarios::share_and_set_up_mail(paperless().await).await;
    paperclip::closes_its_traps(real_description("paperclip")).await;
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn a_recorded_list_shrinks_to_a_tenth_even_if_paperless_sends_it_whole() {
    let whole = recordings().into_iter().find(|each| each["name"] == "documents.list.default").unwrap();
    let (list, description) = (whole["response"]["body"].clone(), real_description("paperless-ngx"));
    let size = list.to_string().len();
    let mock = Mock::start(move |request| {
        json_reply(200, if request.path == "/api/schema/" { description.clone() } else { list.clone() })
    })
    .await;
    let gateway =
        support::Gateway::start(json!({"targets": [{"name": "api", "profile": "paperless-ngx", "baseUrl": mock.url}]}))
            .await;
    for action in ["list", "search"] {
        let page = gateway.tool("documents", json!({"action": action})).await;
        println!("{action}: {} of {size} bytes", page.text.len());
        assert!(page.text.len() * 10 <= size && super::ids(&page.json).len() == 25, "{}", page.text);
    }
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn a_plain_write_cannot_hide_a_dangerous_one() {
    let mock = Mock::start(|_| json_reply(200, json!({}))).await;
    let targets = PROFILES.iter().map(|(name, _)| {
        let switches = if *name == "paperless-ngx" { json!(["taxonomy", "mail"]) } else { json!([]) };
        let file = shared().join(format!("specs/{name}.json.gz"));
        json!({"name": name, "profile": name, "switches": switches, "baseUrl": mock.url, "openapi": {"file": file}})
    });
    let spec = json!({"targets": targets.collect::<Value>(), "writes": {"mode": "planned"}});
    let gateway = support::Gateway::start(spec).await;
    let (id, issue) = (json!({"id": "1"}), json!({"owner": "o", "repo": "r", "index": 1}));
    let overriding = json!({"assigneeAdapterOverrides": {"adapterConfig": {"command": "other"}}});
    let refused = [
        ("PATCH /api/custom_fields/{id}/", &id, json!({"extra_data": {"select_options": []}}), "forbidden"),
        ("PATCH /api/mail_rules/{id}/", &id, json!({"action": 1}), "forbidden"),
        ("PATCH /api/issues/{id}", &id, overriding, "invalid_arguments"),
        ("PATCH /orgs/{org}", &json!({"org": "o"}), json!({"visibility": "public"}), "forbidden"),
        ("PATCH /repos/{owner}/{repo}/issues/{index}", &issue, json!({"assignee": "ada"}), "invalid_arguments"),
    ];
    for (operation, path, body, code) in refused {
        gateway.call(operation, json!({"path": path, "body": body})).await.error(code);
    }
}

/// Whether all that the stand-in says is what was recorded, but for what differs on every run.
fn agrees(own: &Value, recorded: &Value) -> bool {
    const OWN: [&str; 10] = [
        "added",
        "modified",
        "created",
        "task_id",
        "input_data",
        "slug",
        "original_file_name",
        "detail",
        "extra_data",
        "document_count",
    ];
    match (own, recorded) {
        (Value::Object(own), Value::Object(recorded)) => own
            .iter()
            .all(|(key, value)| OWN.contains(&&**key) || recorded.get(key).is_some_and(|other| agrees(value, other))),
        (Value::Array(own), Value::Array(recorded)) => {
            own.len() == recorded.len() && own.iter().all(|item| recorded.iter().any(|other| agrees(item, other)))
        }
        _ => own == recorded,
    }
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn the_stand_in_keeps_to_the_recordings() {
    // The exchanges whose earlier state was recorded too, or is made below.
    const REPLAYED: &str = "empty. version.too_ error.no_token error.wrong_token error.bearer_prefix error.unknown_path \
        error.not_found tags.create.finance tags.create.legal tags.create.tax tags.create.insurance tags.create.urgent \
        tags.create.archive tags.create.inbox tags.create.child tags.create.duplicate tags.create.other_case \
        tags.create.unknown_field tags.list.past_end tags.filter.unknown tags.delete.again correspondents. document_types. \
        storage_paths.create.1 custom_fields.create.1 saved_views.create.1 upload.task.at_once upload.task.done \
        documents.patch.tags_replace documents.patch.child_adds_parent documents.patch.same_tags_again \
        documents.patch.fields_drops_write documents.retrieve.trashed trash.restore share_links.create mail_accounts.create \
        mail_rules.create mail_accounts.delete mail_rules.list tags.delete.parent.child_after";
    const WHOLE_NAMES: &str = "upload tags.delete documents.delete tags.delete.parent";
    let (paperless, mut replayed) = (Paperless::start().await, 0);
    for exchange in recordings() {
        let (name, request) = (exchange["name"].as_str().unwrap(), &exchange["request"]);
        let is_replayed = REPLAYED.split(' ').any(|start| name.starts_with(start))
            || WHOLE_NAMES.split(' ').any(|whole| whole == name);
        if !is_replayed || name.ends_with(".v9") || name.ends_with(".gone") {
            continue;
        }
        if name == "documents.patch.fields_drops_write" {
            let id = paperless.archive().consume("House policy", "");
            paperless.archive().edit(id, json!({"correspondent": 2, "archive_serial_number": 7}));
        }
        let mut url = url::Url::parse(&format!("{}{}", paperless.mock.url, request["path"].as_str().unwrap())).unwrap();
        for (key, value) in request["query"].as_object().unwrap() {
            let own_task = (key == "task_id").then(|| paperless.archive().all("tasks")[&1]["task_id"].clone());
            url.query_pairs_mut().append_pair(key, own_task.as_ref().unwrap_or(value).as_str().unwrap());
        }
        let mut sending = http().request(request["method"].as_str().unwrap().parse().unwrap(), url);
        for header in ["accept", "authorization"] {
            let value = request["headers"][header].as_str().map(|value| value.replace("<TOKEN>", TOKEN));
            sending = value.into_iter().fold(sending, |sending, value| sending.header(header, value));
        }
        let sending = match request["body"]["document"]["data_base64"].as_str() {
            Some(data) => {
                let file = reqwest::multipart::Part::bytes(BASE64_STANDARD.decode(data).unwrap()).file_name("a.txt");
                sending.multipart(reqwest::multipart::Form::new().part("document", file))
            }
            None => sending.json(&request["body"]),
        };
        let response = sending.send().await.unwrap();
        assert_eq!(response.status().as_u16(), exchange["response"]["status"], "{name}");
        let (own, recorded) = (response.json().await.unwrap_or(Value::Null), &exchange["response"]["body"]);
        assert!(agrees(&own, recorded) || (name == "upload" && own.is_string()), "{name}:\n{own}\n{recorded}");
        replayed += 1;
    }
    println!("{replayed} exchanges");
    assert!(replayed >= 60, "{replayed}");
}
