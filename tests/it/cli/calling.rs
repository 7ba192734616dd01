//! `search`, `describe`, `call` and `health`, against the sample API.

use serde_json::json;

use super::Desk;

#[tokio::test]
async fn search_then_describe_then_call() {
    let desk = Desk::open().await;
    let found = desk.run("search list tickets --limit 1").await.json();
    assert_eq!(found["operations"].as_array().unwrap().len(), 1);
    assert_eq!(found["operations"][0]["operation"], "GET /tickets");
    assert!(desk.folder.run("search --openapi openapi.yaml").await.json()["resources"]["api"].get("people").is_some());
    assert!(desk.run("describe GET /tickets").await.printed().contains("priority"));

    let closed = desk.run("call GET /tickets --query status=closed --select id").await.json();
    assert_eq!(closed["body"]["results"], json!([{"id": 4}, {"id": 9}, {"id": 13}]));
}

#[tokio::test]
async fn next_is_taken_by_args() {
    let desk = Desk::open().await;
    let first = desk.run("call listTickets -q page_size=13").await.json();
    let rest = desk.run(&format!("call listTickets -q page_size=13 --args '{}'", first["next"])).await.json();
    assert_eq!(rest["body"]["results"][0]["id"], 14);
    assert!(rest.get("next").is_none());
}

#[tokio::test]
async fn a_dispatcher_and_a_direct_tool_are_called_by_name() {
    let desk = Desk::open().await;
    let target = json!({"name": "desk", "openapi": {"file": "openapi.yaml"}, "baseUrl": desk.api.url(), "directTools": ["getPerson"], "toolPrefix": "my_"});
    desk.folder.manifest(json!({"targets": [target], "dispatchers": [{"name": "support", "resources": ["people"]}]}));
    let call = async |words: &str| desk.folder.run(&format!("call -f gateway.json {words}")).await;

    assert!(call("support help").await.printed().contains("people"));
    for words in ["support people retrieve", "support retrieve", "my_getPerson", "getPerson --target desk"] {
        assert_eq!(call(&format!("{words} -p id=3")).await.json()["body"]["name"], "Carol", "{words}");
    }
    assert!(call("suport people list").await.failure(2).contains("dispatchers: support"));
}

#[tokio::test]
async fn a_write_is_sent_only_when_it_is_allowed_and_asked_for() {
    let desk = Desk::open().await;
    let status = async || desk.run("call getTicket -p id=1").await.json()["body"]["status"].clone();
    let close = "call updateTicket -p id=1 -F status=closed";

    assert!(desk.run(close).await.printed().contains("PATCH"));
    assert!(desk.run(&format!("{close} --writes immediate")).await.printed().contains("PATCH"));
    assert_ne!(desk.run(&format!("{close} --apply")).await.code, 0);
    assert_eq!(status().await, "open");

    desk.run(&format!("{close} --writes immediate --apply")).await.json();
    assert_eq!(status().await, "closed");
}

#[tokio::test]
async fn a_failure_is_json_with_an_exit_code_for_its_kind() {
    let desk = Desk::open().await;
    for (line, exit_code, code) in [
        ("call getTicket -p id=99", 1, "upstream_error"),
        ("call getTicket -p id=1 --credential-file absent", 1, "configuration_error"),
        ("call getTicket", 2, "invalid_arguments"),
        ("describe getTikcet", 2, "unknown_operation"),
        ("call deleteTicket -p id=1", 3, "forbidden"),
    ] {
        assert_eq!(desk.run(line).await.error(exit_code)["code"], code, "{line}");
    }
}

#[tokio::test]
async fn health_and_calls_fail_while_the_upstream_is_down() {
    let desk = Desk::open().await;
    assert_eq!(desk.run("health").await.json()["targets"][0]["reachable"], true);

    let down = "--openapi openapi.yaml --base-url http://127.0.0.1:1";
    assert!(desk.folder.run(&format!("health {down}")).await.failure(1).contains("not healthy: api"));
    assert_eq!(desk.folder.run(&format!("call listLabels {down}")).await.error(4)["code"], "upstream_unavailable");
}

#[tokio::test]
async fn verbose_shows_the_request_without_the_credential() {
    let desk = Desk::open().await;
    desk.folder.write("credential", "planted-secret-value");
    let ran = desk.run("call listLabels --credential-file credential --verbose").await;
    assert!(ran.stderr.contains("/labels") && !ran.stderr.contains("planted"), "{}", ran.stderr);
    assert_eq!(ran.json()["body"]["count"], 5);
}
