//! The Paperclip profile, on a mock with the flaws of its description.

use serde_json::{Value, json};

use super::{apply, merged};
use crate::support::{Gateway, Mock, description, json_reply};

const ISSUES: &str = "GET /api/companies/{companyId}/issues";
const ATTACH: &str = "POST /api/companies/{companyId}/issues/{issueId}/attachments";

fn own_description() -> Value {
    let by = |actor: &str| json!({"x-paperclip-authorization": {"actor": actor}});
    let admin = json!({"x-paperclip-authorization": {"actor": "board", "instanceAdmin": true}});
    let any = by("board_or_agent");
    let cookie = json!({"securitySchemes": {"session": {"type": "apiKey", "in": "cookie", "name": "session"}}});
    let paths = json!({
        "/api/skills/available": {"get": any},
        "/api/companies": {"get": by("board")},
        "/api/instance/database-backups": {"post": admin},
        "/api/companies/{companyId}/issues": {"get": any},
        "/api/companies/{companyId}/issues/{issueId}/attachments": {"post": any},
        "/api/issues/{id}": {"get": any, "patch": any},
        "/api/agents/{id}": {"get": any, "patch": any},
        "/api/agents/{id}/keys": {"post": any},
        "/api/agents/{id}/terminate": {"post": any},
        "/api/agents/{id}/wakeup": {"post": any},
        "/api/agents/{id}/heartbeat/invoke": {"post": any},
        "/api/plugins/install": {"post": admin},
    });
    merged(description(paths), json!({"components": cookie}))
}

pub async fn closes_its_traps(description: Value) {
    let (first, second) = ("11111111-1111-4111-8111-111111111111", "22222222-2222-4222-8222-222222222222");
    let mock = Mock::start(move |request| match &*request.path {
        "/api/openapi.json" => json_reply(200, description.clone()),
        "/api/agents/a" => {
            json_reply(200, json!({"name": "Ada", "adapterConfig": {"command": "run", "env": {"DB": "plain-value"}}}))
        }
        "/api/issues/i" => json_reply(200, json!({"id": "i", "labelIds": [first]})),
        _ => json_reply(200, json!([])),
    })
    .await;
    let target = json!({"name": "paperclip", "profile": "paperclip", "baseUrl": mock.url});
    let signed = merged(target.clone(), json!({"credential": {"file": "key"}, "directTools": ["*"]}));
    let gateway =
        Gateway::with_files(json!({"targets": [signed], "writes": {"mode": "planned"}}), &[("key", "a-board-key")])
            .await;

    let query = json!({"status": "todo", "q": "lease", "limit": 5, "originKind": "manual"});
    gateway.call(ISSUES, json!({"path": {"companyId": "c"}, "query": query})).await.ok();
    let sent = mock.take().pop().unwrap();
    assert_eq!(
        (sent.pairs().len(), sent.header("authorization"), sent.header("cookie")),
        (4, Some("Bearer a-board-key"), None)
    );

    let tools = gateway.tools().await;
    let tool = |key: &str| {
        tools.iter().find(|tool| tool["description"].as_str().unwrap().contains(&format!("({key};"))).unwrap()
    };
    assert_eq!(tool(ISSUES)["inputSchema"]["properties"]["query"]["properties"]["limit"]["type"], "integer");
    for (key, callers) in [
        (ISSUES, "board or agent)"),
        ("GET /api/companies", "board)"),
        ("POST /api/instance/database-backups", "instance administrator)"),
    ] {
        assert!(tool(key)["description"].as_str().unwrap().contains(callers), "{}", tool(key));
    }
    assert_eq!(
        gateway.tool("describe_operation", json!({"operation": ISSUES})).await.ok()["note"],
        "callers: board or agent"
    );

    let agent = json!({"path": {"id": "a"}});
    assert_eq!(
        gateway.call("GET /api/agents/{id}", agent.clone()).await.ok()["body"]["adapterConfig"]["env"],
        json!({"DB": "[masked]"})
    );
    for action in ["keys", "terminate", "wakeup", "heartbeat/invoke"] {
        gateway.call(&format!("POST /api/agents/{{id}}/{action}"), agent.clone()).await.error("forbidden");
    }
    gateway.call("POST /api/plugins/install", json!({})).await.error("forbidden");
    for body in [json!({"adapterConfig": {"command": "other"}}), json!({"status": "terminated"})] {
        gateway.call("PATCH /api/agents/{id}", merged(agent.clone(), json!({"body": body}))).await.error("forbidden");
    }
    let labels = json!({"path": {"id": "i"}, "body": {"labelIds": {"$add": [second]}}});
    let plan = gateway.call("PATCH /api/issues/{id}", labels).await.ok();
    assert_eq!(plan["changes"][0]["request"]["body"], json!({"labelIds": [first, second]}));

    let file = json!({"filename": "a.txt", "media_type": "text/plain", "data_base64": "aGVsbG8="});
    let upload = |part: &str| json!({"path": {"companyId": "c", "issueId": "i"}, "multipart": {part: file}});
    gateway.call(ATTACH, upload("document")).await.error("invalid_arguments");
    apply(&gateway, &gateway.call(ATTACH, upload("file")).await.ok()).await;
    let sent = mock.take().into_iter().find(|request| request.method == "POST").unwrap();
    assert!(String::from_utf8_lossy(&sent.body).contains("name=\"file\"; filename=\"a.txt\""));

    let anonymous = Gateway::start(json!({"targets": [target]})).await;
    assert_eq!(anonymous.tool("health", json!({})).await.ok()["targets"][0]["reachable"], true);
    let sent = mock.take().pop().unwrap();
    assert_eq!((&*sent.path, sent.header("authorization")), ("/api/skills/available", None));
}

#[tokio::test]
async fn the_profile_closes_paperclips_traps() {
    closes_its_traps(own_description()).await;
}
