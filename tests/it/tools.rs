//! The tools: what is listed, what they reach, and how they answer a wrong call.

use serde_json::{Value, json};

use crate::support::{Gateway, Mock, description, json_reply, target};

fn api() -> Value {
    let named = json!({"content": {"application/json": {"schema": {"properties": {"name": {"type": "string"}}}}}});
    let id = json!([{"name": "id", "in": "path", "required": true, "schema": {"type": "integer"}}]);
    description(json!({
        "/tags": {
            "get": {"summary": "List tags", "operationId": "listTags", "parameters": [{"name": "color", "in": "query"}]},
            "post": {"summary": "Create a tag", "requestBody": named},
        },
        "/tags/{id}": {"parameters": id, "get": {"summary": "Get a tag"}, "delete": {"summary": "Delete a tag"}},
        "/notes": {"get": {"summary": "List notes"}},
        "/user": {"get": {"summary": "Who is signed in"}},
        "/tokens": {"post": {"summary": "Create an access token"}},
    }))
}

async fn serving(of_target: Value, mut spec: Value) -> (Mock, Gateway) {
    let mock = Mock::start(|request| json_reply(200, json!({"at": request.path}))).await;
    spec["targets"] = json!([target(&mock, &api(), of_target)]);
    (mock, Gateway::with_files(spec, &[("a", "token-a"), ("b", "token-b")]).await)
}

fn keys(found: &Value) -> Vec<&str> {
    found["operations"].as_array().unwrap().iter().map(|hit| hit["operation"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn the_list_of_tools_is_small_and_read_only() {
    let (_mock, gateway) = serving(json!({}), json!({})).await;
    let listed = gateway.rpc("tools/list", json!({})).await;
    assert!(listed.to_string().len() <= 2600, "{} bytes", listed.to_string().len());
    for tool in gateway.tools().await {
        assert_eq!(tool["annotations"]["readOnlyHint"], true);
        jsonschema::meta::validate(&tool["inputSchema"]).unwrap();
    }
    assert_eq!(gateway.rpc("tools/call", json!({"name": "nothing"})).await["error"]["code"], -32602);
}

#[tokio::test]
async fn an_agent_finds_describes_and_calls() {
    let (mock, gateway) = serving(json!({}), json!({})).await;
    let tree = gateway.tool("search_operations", json!({})).await.ok();
    assert_eq!(tree["resources"]["api"]["tags"], json!(["list", "create", "retrieve"]));
    let first = gateway.tool("search_operations", json!({"query": "show all tags", "limit": 1})).await.ok();
    assert_eq!(keys(&first), ["GET /tags"]);
    let second = gateway.tool("search_operations", first["next"].clone()).await.ok();
    assert!(keys(&second).len() == 1 && keys(&second) != keys(&first));

    let described = gateway.tool("describe_operation", json!({"operation": "get /tags/{id}"})).await.ok();
    gateway.tool("call_operation", described["example"].clone()).await.ok();
    let mended = gateway.call("GET /tags/{id}", json!({"path": "{\"id\": \"7\"}", "body": null, "query": null})).await;
    assert_eq!(mended.ok()["body"]["at"], "/tags/7");
    gateway.call("listTags", json!({})).await.ok();
    assert_eq!(mock.received().len(), 3);
}

#[tokio::test]
async fn an_error_says_how_to_mend_the_call() {
    let (mock, gateway) = serving(json!({}), json!({})).await;
    let wrong = [
        ("GET /tags/7", json!({}), "unknown_operation", "Call `GET /tags/{id}`"),
        ("GET /tags", json!({"query": {"colour": "red"}}), "invalid_arguments", "`color`"),
        ("GET /tags", json!({"headers": {}, "offset": -1}), "invalid_arguments", "did you mean `header`"),
        ("GET /tags/{id}", json!({"id": 7}), "invalid_arguments", "inside `path`"),
        ("GET /tags", json!({"target": "apo"}), "invalid_arguments", "did you mean `api`"),
        ("DELETE /tags/{id}", json!({"path": {"id": 7}}), "forbidden", "allowDestructive"),
        ("POST /tokens", json!({}), "forbidden", "allowSensitive"),
        ("POST /tags", json!({"body": {"name": "tax"}, "apply": true}), "writes_disabled", "immediate"),
    ];
    for (operation, arguments, code, cure) in wrong {
        let error = gateway.call(operation, arguments).await.error(code).to_string();
        assert!(error.contains(cure), "{error}");
    }
    assert!(gateway.call(&"x".repeat(100_000), json!({})).await.text.len() <= 24_000);
    assert!(mock.received().iter().all(|request| request.method == "GET"));
}

#[tokio::test]
async fn a_write_is_previewed_as_its_exact_request() {
    let (mock, gateway) = serving(json!({}), json!({})).await;
    let plan = gateway.call("POST /tags", json!({"body": {"name": "tax"}})).await.ok();
    let request = &plan["changes"][0]["request"];
    assert_eq!((&request["method"], &request["body"]), (&json!("POST"), &json!({"name": "tax"})));
    assert_eq!(request["url"], format!("{}/tags", mock.url));
    assert!(mock.received().iter().all(|request| request.method == "GET"));
}

#[tokio::test]
async fn dispatchers_give_help_and_are_the_allowlist() {
    let dispatchers =
        json!([{"name": "labels", "resources": ["tags"]}, {"name": "writing", "include": ["GET /notes"]}]);
    let tokens = json!([{"name": "all", "file": "a"}, {"name": "few", "file": "b", "dispatchers": ["writing"]}]);
    let (mock, gateway) = serving(json!({}), json!({"dispatchers": dispatchers, "auth": {"tokens": tokens}})).await;
    let (all, few) = (gateway.with_token("token-a"), gateway.with_token("token-b"));

    let help = all.tool("labels", json!({"action": "help"})).await.ok();
    assert_eq!(help["resources"], json!({"tags": ["list", "create", "retrieve"]}));
    let help = all.tool("labels", json!({"action": "help", "resource": "tags"})).await.ok();
    assert_eq!(help["actions"]["retrieve"]["arguments"]["properties"]["path"]["properties"]["id"]["type"], "integer");
    assert!(mock.received().is_empty());
    assert_eq!(
        all.tool("labels", json!({"action": "retrieve", "path": {"id": 7}})).await.ok()["body"]["at"],
        "/tags/7"
    );
    all.tool("labels", json!({"action": "delete", "path": {"id": 7}})).await.error("forbidden");
    all.call("GET /user", json!({})).await.error("forbidden");

    assert!(!few.tool_names().await.contains(&"labels".into()));
    assert_eq!(keys(&few.tool("search_operations", json!({"query": "list"})).await.ok()), ["GET /notes"]);
    few.tool("labels", json!({"action": "list"})).await.error("forbidden");
    few.call("GET /tags", json!({})).await.error("forbidden");
    few.tool("describe_operation", json!({"operation": "GET /tags"})).await.error("forbidden");
    assert_eq!(mock.received().len(), 1);
}

#[tokio::test]
async fn direct_tools_are_typed_and_their_names_may_not_clash() {
    let (mock, gateway) = serving(json!({"directTools": ["*"]}), json!({})).await;
    let tools = gateway.tools().await;
    let direct = tools.iter().find(|tool| tool["description"] == "List tags (GET /tags)").unwrap();
    assert!(direct["inputSchema"]["properties"]["query"]["properties"]["color"].is_object());
    gateway.tool(direct["name"].as_str().unwrap(), json!({"query": {"color": "red"}})).await.ok();
    assert_eq!(mock.received()[0].query, "color=red");
    assert!(!json!(tools).to_string().contains("DELETE /tags"));

    let twin = |name| target(&mock, &api(), json!({"name": name, "directTools": ["listTags"]}));
    let refusal = Gateway::try_start(json!({"targets": [twin("one"), twin("two")]}), &[]).await.err().unwrap();
    assert!(refusal.contains("set toolPrefix"), "{refusal}");
}

#[tokio::test]
async fn help_and_other_targets_outlive_a_refused_credential() {
    let refusing = Mock::start(|_| json_reply(401, json!({}))).await;
    let well = Mock::start(|_| json_reply(200, json!({}))).await;
    let signed = |mock, name| target(mock, &api(), json!({"name": name, "credential": {"file": "key"}}));
    let spec = json!({"targets": [signed(&refusing, "refusing"), signed(&well, "well")]});
    let gateway = Gateway::with_files(spec, &[("key", "sesame")]).await;

    gateway.call("GET /tags", json!({"target": "refusing"})).await.error("authentication_failed");
    gateway.tool("describe_operation", json!({"operation": "GET /tags", "target": "refusing"})).await.ok();
    let health = gateway.tool("health", json!({})).await.ok();
    assert_eq!((&health["targets"][0]["reachable"], &health["targets"][0]["signed_in"]), (&json!(true), &json!(false)));
    assert_eq!(
        health["targets"][1],
        json!({"name": "well", "reachable": true, "signed_in": true, "version": "1.0", "operations": 5})
    );
    assert_eq!(well.received()[0].path, "/user");
    let metrics = gateway.admin("/metrics").await;
    assert!(
        metrics.contains("gatewright_target_up{target=\"refusing\"} 0\ngatewright_target_up{target=\"well\"} 1"),
        "{metrics}"
    );
    assert!(gateway.admin("/status").await.contains("credential_refused"));
}
