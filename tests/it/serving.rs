//! The server: who gets in, sources and reloads, stdio, telemetry and shutdown.

use std::{
    process::Stdio,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
};

use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use prost::Message;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    sync::Semaphore,
};

use crate::support::{Gateway, Mock, command, description, eventually, http, json_reply, manifest, reply, target};

fn api() -> Value {
    description(json!({"/notes": {"get": {}}}))
}

async fn upstream() -> Mock {
    Mock::start(|_| json_reply(200, json!({"text": "private"}))).await
}

fn read_notes() -> Value {
    json!({"name": "call_operation", "arguments": {"operation": "GET /notes"}})
}

#[tokio::test]
async fn a_token_is_needed_and_never_goes_upstream() {
    let mock = upstream().await;
    let auth = json!({"tokens": [{"name": "laptop", "file": "token"}]});
    let spec = json!({"targets": [target(&mock, &api(), json!({}))], "auth": auth, "limits": {"requestBytes": 2000}});
    let gateway = Gateway::with_files(spec, &[("token", "right\r\n")]).await;
    for client in [(*gateway).clone(), gateway.with_token("wrong"), gateway.with_token("righ")] {
        let response = client.request("tools/call", read_notes()).send().await.unwrap();
        assert_eq!(response.status(), 401);
        assert!(response.headers()["www-authenticate"].to_str().unwrap().starts_with("Bearer"));
    }
    let client = gateway.with_token("right");
    for (name, value) in [("host", "other.test"), ("origin", "https://other.test")] {
        assert_eq!(client.request("tools/call", read_notes()).header(name, value).send().await.unwrap().status(), 403);
    }
    assert_eq!(client.request("ping", json!({"pad": "x".repeat(2000)})).send().await.unwrap().status(), 413);
    assert!(mock.received().is_empty());
    client.call("GET /notes", json!({})).await.ok();
    assert_eq!(mock.received()[0].header("authorization"), None);
    for (path, status) in [("/healthz", 200), ("/readyz", 200), ("/metrics", 404), ("/status", 404)] {
        assert_eq!(http().get(format!("{}{path}", gateway.url)).send().await.unwrap().status(), status, "{path}");
    }
}

#[tokio::test]
async fn unsafe_setups_do_not_start() {
    let mock = upstream().await;
    let signed = target(&mock, &api(), json!({"credential": {"file": "key"}}));
    let same = json!({"targets": [signed], "auth": {"tokens": [{"name": "laptop", "file": "key"}]}});
    let refusal = Gateway::try_start(same, &[("key", "sesame")]).await.err().unwrap();
    assert!(refusal.contains("same as token:laptop") && !refusal.contains("sesame"), "{refusal}");

    let typo = json!({"targets": [target(&mock, &api(), json!({"exclude": ["GET /note"]}))]});
    assert!(Gateway::try_start(typo, &[]).await.err().unwrap().contains("matches no operation"));

    let home = Gateway::home(json!({"targets": [target(&mock, &api(), json!({}))]}), &[]);
    let open =
        Gateway::launch(home, |command| command.args(["serve", "-f", "gateway.yaml", "--listen", "0.0.0.0:0"])).await;
    assert!(open.err().unwrap().contains("spec.auth"));
}

#[tokio::test]
async fn changed_files_are_picked_up_and_a_bad_one_is_not() {
    let mock = upstream().await;
    let spec = |more| json!({"targets": [target(&mock, &api(), more)]});
    let from_files = json!({"openapi": {"file": "api/root.json"}, "credential": {"file": "key"}});
    let root = description(json!({"/notes": {"$ref": "notes.yaml"}})).to_string();
    let files = [("api/root.json", &*root), ("api/notes.yaml", "get: {}"), ("key", "first-key")];
    let gateway = Gateway::with_files(spec(from_files), &files).await;
    let sends = async |key: &str| {
        gateway.call("GET /notes", json!({})).await.ok();
        mock.take().last().unwrap().header("authorization") == Some(&format!("Bearer {key}"))
    };
    assert!(sends("first-key").await);
    gateway.write("key", "second-key");
    eventually("the new key", async || sends("second-key").await).await;
    gateway.write("api/notes.yaml", "get: {}\nhead: {}");
    eventually("the new operation", async || !gateway.call("HEAD /notes", json!({})).await.is_error).await;

    gateway.write("gateway.yaml", "kind: McpGateway\nspec: [");
    gateway.logged("reload refused").await;
    assert!(sends("second-key").await && gateway.admin("/status").await.contains(r#""reload_failed":true"#));
    gateway.write("key", "third-key");
    eventually("a new key under the last good manifest", async || sends("third-key").await).await;
    gateway.write("gateway.yaml", &manifest(spec(json!({"name": "renamed"}))).to_string());
    eventually("the mended manifest", async || gateway.admin("/status").await.contains("renamed")).await;
    assert!(gateway.admin("/status").await.contains(r#""reload_failed":false"#));
}

#[tokio::test]
async fn a_description_url_is_retried_and_gets_only_its_own_origins_credential() {
    let is_up = Arc::new(AtomicBool::new(false));
    let answers = is_up.clone();
    let late = Mock::start(move |request| match request.header("authorization") {
        Some("Bearer sesame") if answers.load(SeqCst) => json_reply(200, api()),
        _ => reply(404, &[], ""),
    })
    .await;
    let elsewhere = Mock::start(|_| json_reply(200, api())).await;
    let from = |name, host: &Mock| {
        let more = json!({"name": name, "openapi": {"url": format!("{}/openapi.json", host.url)}, "credential": {"file": "key"}});
        target(&late, &api(), more)
    };
    let gateway =
        Gateway::with_files(json!({"targets": [from("late", &late), from("early", &elsewhere)]}), &[("key", "sesame")])
            .await;
    eventually("the other target", async || gateway.admin("/readyz").await == "ready\n").await;
    assert_eq!(elsewhere.received()[0].header("authorization"), None);
    assert!(gateway.admin("/status").await.contains("description_unavailable"));
    assert!(gateway.tool("search_operations", json!({"query": "notes"})).await.ok()["unavailable"]["late"].is_string());
    assert!(gateway.call("GET /notes", json!({"target": "late"})).await.is_error);
    is_up.store(true, SeqCst);
    eventually("the late target", async || !gateway.call("GET /notes", json!({"target": "late"})).await.is_error).await;
}

#[tokio::test]
async fn stdio_answers_what_was_asked_before_the_client_hung_up() {
    let mock = upstream().await;
    let home = Gateway::home(json!({"targets": [target(&mock, &api(), json!({}))]}), &[]);
    let mut command = command(home.path());
    let piped = command.args(["serve", "-f", "gateway.yaml", "--stdio"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut process = piped.stderr(Stdio::null()).spawn().unwrap();
    let hello =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    let messages = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": read_notes()}),
    ];
    let lines: String = messages.iter().map(|message| format!("{message}\n")).collect();
    process.stdin.take().unwrap().write_all(lines.as_bytes()).await.unwrap();
    let mut answers = BufReader::new(process.stdout.take().unwrap()).lines();
    assert!(answers.next_line().await.unwrap().unwrap().contains("2025-06-18"));
    assert!(answers.next_line().await.unwrap().unwrap().contains("private"));
    assert!(process.wait().await.unwrap().success());
}

#[tokio::test]
async fn a_call_is_logged_counted_and_traced_without_its_content() {
    const TRACE: &str = "0af7651916cd43dd8448eb211c80319c";
    let (mock, collector) = (upstream().await, Mock::start(|_| reply(200, &[], "")).await);
    let spec = json!({"targets": [target(&mock, &api(), json!({}))]});
    let exporting = Gateway::launch(Gateway::home(spec.clone(), &[]), |command| {
        let command = command.env("OTEL_EXPORTER_OTLP_ENDPOINT", &collector.url).env("OTEL_BSP_SCHEDULE_DELAY", "50");
        command.args(["serve", "-f", "gateway.yaml", "--verbose"])
    });
    let gateways = [Gateway::start(spec).await, exporting.await.unwrap()];
    for gateway in &gateways {
        let parent = format!("00-{TRACE}-b7ad6b7169203331-01");
        gateway.request("tools/call", read_notes()).header("traceparent", parent).send().await.unwrap();
        assert!(mock.take()[0].header("traceparent").unwrap().contains(TRACE));
        gateway.logged(r#""operation":"GET /notes","duration_us""#).await;
        assert!(
            gateway.logs().lines().all(|line| serde_json::from_str::<Value>(line).is_ok() && !line.contains("private"))
        );
        let metrics = gateway.admin("/metrics").await;
        assert!(
            metrics.contains(r#"gatewright_calls_total{operation="GET /notes",outcome="ok",target="api"} 1"#),
            "{metrics}"
        );
        mock.take();
    }
    let spans = || {
        let batches =
            collector.received().into_iter().map(|request| ExportTraceServiceRequest::decode(request.body).unwrap());
        let scopes = batches.flat_map(|batch| batch.resource_spans).flat_map(|resource| resource.scope_spans);
        scopes.flat_map(|scope| scope.spans).collect::<Vec<_>>()
    };
    eventually("both spans", async || spans().len() == 2).await;
    let [client, server] = &spans()[..] else { unreachable!() };
    assert_eq!((&*client.name, &*server.name), ("GET /notes", "tools/call call_operation"));
    assert!(hex::encode(&server.trace_id) == TRACE && client.parent_span_id == server.span_id);
}

#[tokio::test]
async fn shutdown_lets_a_call_in_progress_finish() {
    let gate = Arc::new(Semaphore::new(0));
    let opened = gate.clone();
    let mock = Mock::start_async(move |_| {
        let opened = opened.clone();
        async move { opened.acquire().await.map(|_| json_reply(200, json!({}))).unwrap() }
    })
    .await;
    let mut gateway = Gateway::start(json!({"targets": [target(&mock, &api(), json!({}))]})).await;
    let stop = async {
        eventually("the request", async || !mock.received().is_empty()).await;
        gateway.terminate().await;
        gateway.logged("stopping").await;
        gate.add_permits(1);
    };
    tokio::join!(gateway.call("GET /notes", json!({})), stop).0.ok();
    assert!(gateway.process.wait().await.unwrap().success());
}
