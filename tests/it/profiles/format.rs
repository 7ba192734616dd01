//! A profile of one's own, and how a manifest narrows a profile.

use serde_json::{Value, json};

use super::{
    merged, serve, spec_for,
    stand_in::{Paperless, TOKEN},
};
use crate::support::{Gateway, Mock, description, json_reply};

const PROFILE: &str = r#"
openapi: /docs/openapi.json
basePath: /v1
signIn: {header: X-Key}
headers: {X-Version: "3"}
dispatchers: [{name: shop, include: [/pets/**]}]
overlay:
  overlay: 1.0.0
  actions:
    - target: $.paths['/pets'].get
      update: {parameters: [{name: kind, in: query, schema: {type: string}}, {name: size, in: query, schema: {type: integer}}]}
policy:
  arguments: [{operations: [GET /pets], defaults: {query.size: 5}}]
  replies: [{operations: [GET /pets], hide: [owner.address], bounds: {story: 4}}]
calls:
  - name: find_cats
    summary: Find cats
    operation: GET /pets
    arguments: {most: {type: integer}}
    sends: {query.kind: cat, query.size: $query.most}
    select: [name]
"#;

async fn shop() -> Mock {
    let api = description(json!({"/pets": {"get": {}}, "/staff": {"get": {}}}));
    let pets = json!([{"name": "Tom", "story": "Found in a barn", "owner": {"name": "Al", "address": "1 Lane"}}]);
    Mock::start(move |request| {
        json_reply(200, if request.path == "/shop/docs/openapi.json" { api.clone() } else { pets.clone() })
    })
    .await
}

fn spec(mock: &Mock, source: Value) -> Value {
    let url = format!("{}/shop", mock.url);
    json!({"targets": [{"name": "api", "profileFrom": source, "baseUrl": url, "credential": {"file": "key"}}]})
}

#[tokio::test]
async fn a_profile_from_a_file_or_a_config_map_shapes_calls_and_replies() {
    let mock = shop().await;
    let saved_on_windows = format!("\u{feff}{}", PROFILE.replace('\n', "\r\n"));
    for source in [json!({"file": "maps/shop/profile"}), json!({"configMapKeyRef": {"name": "shop", "key": "profile"}})]
    {
        let home =
            Gateway::home(spec(&mock, source), &[("maps/shop/profile", &saved_on_windows), ("key", "secret-key")]);
        let words = ["serve", "-f", "gateway.yaml", "--config-dir", "maps"];
        let gateway = Gateway::launch(home, |command| command.args(words)).await.unwrap();
        let pets = gateway.tool("shop", json!({"action": "list"})).await.ok();
        assert_eq!(
            pets["body"],
            json!([{"name": "Tom", "story": "Foun…[cut: 11 more characters]", "owner": {"name": "Al"}}])
        );
        let sent = mock.take().pop().unwrap();
        assert_eq!((&*sent.path, &*sent.query), ("/shop/v1/pets", "size=5"));
        assert_eq!((sent.header("x-key"), sent.header("x-version")), (Some("secret-key"), Some("3")));

        let cats = gateway.tool("shop", json!({"action": "find_cats", "query": {"most": "2"}})).await.ok();
        assert_eq!((&cats["body"], &*mock.take()[0].query), (&json!([{"name": "Tom"}]), "kind=cat&size=2"));
        let found = gateway.tool("search_operations", json!({"query": "find cats"})).await.ok();
        assert_eq!(found["operations"][0]["signature"], "query {most?: integer}");
        gateway.call("GET /staff", json!({})).await.error("forbidden");
    }
}

#[tokio::test]
async fn a_slip_in_a_profile_fails_the_start_and_is_named() {
    let mock = shop().await;
    for (right, wrong, named) in [
        ("signIn", "singIn", "did you mean `signIn`"),
        ("[GET /pets], hide", "[GET /pest], hide", "`GET /pest` matches no operation"),
        ("['/pets']", "['/pest']", "selects nothing"),
        ("$query.most", "$query.mots", "`mots` is not among its arguments"),
        ("query.kind", "kind", "must be a group and a name"),
        ("operation: GET /pets", "operation: GET /cats", "`GET /cats` is not"),
        ("X-Version", "Authorization", "as the credential"),
    ] {
        let files = [("shop.yaml", &*PROFILE.replace(right, wrong)), ("key", "secret-key")];
        let logs = Gateway::try_start(spec(&mock, json!({"file": "shop.yaml"})), &files).await.err().unwrap();
        assert!(logs.contains(named), "{wrong}: {logs}");
    }
}

#[tokio::test]
async fn a_slip_in_a_target_with_a_profile_is_named() {
    let paperless = Paperless::start().await;
    let token = json!({"auth": {"tokens": [{"name": "me", "file": "mine", "dispatchers": ["document"]}]}});
    let twice = spec_for(&paperless, json!({}), json!({}))["targets"][0].clone();
    let twice = json!({"targets": [twice, merged(twice.clone(), json!({"name": "second"}))]});
    for (target, spec, named) in [
        (json!({"profile": "paperless"}), json!({}), "there are gitea, paperclip, paperless-ngx"),
        (json!({"switches": ["uploads"]}), json!({}), "it has mail, sharing, taxonomy, upload"),
        (json!({"baseUrl": null}), json!({}), "baseUrl: give it"),
        (
            json!({"profile": "gitea", "openapi": {"url": format!("{}/api/schema/", paperless.mock.url)}}),
            json!({}),
            "is this the API",
        ),
        (json!({}), token, "did you mean `documents`"),
        (json!({}), twice, "targets[second].toolPrefix"),
    ] {
        let files = [("token", TOKEN), ("mine", "mine-0123456789abcdef0123456789abcdef")];
        let logs = Gateway::try_start(spec_for(&paperless, target, spec), &files).await.err().unwrap();
        assert!(logs.contains(named), "{named}: {logs}");
    }
}

#[tokio::test]
async fn a_manifest_narrows_a_profile_and_cannot_widen_it() {
    let paperless = Paperless::with_inbox(1).await;
    let policy = json!({
        "effects": [{"operations": ["POST /api/documents/delete/"], "effect": "write"}],
        "replies": [{"operations": ["*"], "mask": ["content"], "hide": ["title"]}],
    });
    let target = json!({"exclude": ["GET /api/tags/", "correspondent_usage"], "policy": policy});
    let gateway = serve(&paperless, target, json!({"dispatchers": [{"name": "all", "include": ["*"]}]})).await;
    assert!(!gateway.tool_names().await.contains(&"documents".into()));
    for operation in ["GET /api/users/", "tag_usage", "correspondent_usage", "POST /api/documents/delete/"] {
        gateway.call(operation, json!({})).await.error("forbidden");
    }
    gateway.call("correspondent_duplicates", json!({})).await.ok();
    let text = gateway.call("read_document_text", json!({"path": {"id": 1}})).await.ok();
    assert_eq!(text["body"]["content"], "[masked]");
    assert!(!gateway.tool("all", json!({"action": "search"})).await.text.contains("Scan"));
}
