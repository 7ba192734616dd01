//! Rates, concurrency and load shedding.

use futures::future::join_all;
use serde_json::{Value, json};
use tokio::{sync::watch, task::JoinHandle};

use crate::support::{
    Client, Gateway, Mock, Outcome, description, desk::Desk, eventually, json_reply, manifest, target,
};

const TOKENS: [(&str, &str); 2] = [("busy", "token-of-the-busy-agent"), ("quiet", "token-of-the-quiet-agent")];

/// Two targets and two callers. `GET /slow` answers only once it is released.
struct Rig {
    gateway: Gateway,
    busy: Client,
    quiet: Client,
    mock: Mock,
    spec: Value,
    released: watch::Sender<bool>,
}

impl Rig {
    async fn start(limits: Value, of_first_target: Value) -> Self {
        let (released, release) = watch::channel(false);
        let mock = Mock::start_async(move |request| {
            let mut release = release.clone();
            async move {
                drop(release.wait_for(|released| *released || request.path != "/slow").await);
                json_reply(200, json!({}))
            }
        })
        .await;
        let query = json!([{"name": "q", "in": "query", "schema": {"type": "string"}}]);
        let api = description(json!({"/slow": {"get": {"parameters": query}}, "/quick": {"get": {}}}));
        let targets = [
            target(&mock, &api, json!({"limits": of_first_target, "timeout": "10m"})),
            target(&mock, &api, json!({"name": "other"})),
        ];
        let tokens = TOKENS.map(|(name, _)| json!({"name": name, "file": name}));
        let spec = json!({"targets": targets, "limits": limits, "auth": {"tokens": tokens}});
        let gateway = Gateway::with_files(spec.clone(), &TOKENS).await;
        let [busy, quiet] = TOKENS.map(|(_, token)| gateway.with_token(token));
        Self { gateway, busy, quiet, mock, spec, released }
    }

    /// Has the busy caller hold this many slow calls, each with `padding` bytes of argument.
    async fn hold(&self, count: usize, padding: usize) -> JoinHandle<Vec<Outcome>> {
        let (busy, arguments) = (self.busy.clone(), json!({"target": "api", "query": {"q": "x".repeat(padding)}}));
        let calls = async move { join_all((0..count).map(|_| busy.call("GET /slow", arguments.clone()))).await };
        let calls = tokio::spawn(calls);
        let arrived = || self.mock.received().iter().filter(|request| request.path == "/slow").count();
        eventually("the slow calls arrive", async || arrived() == count).await;
        calls
    }

    async fn release(&self, held: JoinHandle<Vec<Outcome>>) {
        self.released.send_replace(true);
        held.await.unwrap().into_iter().for_each(|outcome| drop(outcome.ok()));
    }

    async fn reload(&self, limits: Value) {
        let reloads = || self.gateway.logs().matches("\"reloaded\"").count();
        let (mut spec, before) = (self.spec.clone(), reloads());
        spec["limits"].as_object_mut().unwrap().extend(limits.as_object().unwrap().clone());
        self.gateway.write("gateway.yaml", &manifest(spec).to_string());
        eventually("a reload", async || reloads() > before).await;
    }
}

async fn quick(client: &Client, target: &str) -> Outcome {
    client.call("GET /quick", json!({"target": target})).await
}

#[tokio::test]
async fn a_caller_over_its_rate_is_told_when_to_retry_and_a_reload_does_not_reset_it() {
    let rig = Rig::start(json!({"perCaller": {"calls": 2, "per": "2h"}}), Value::Null).await;
    quick(&rig.busy, "api").await.ok();
    rig.busy.tool("search_operations", json!({})).await.ok();
    let error = quick(&rig.busy, "api").await.error("rate_limited");
    assert_eq!(error["message"], "you are over your limit of 2 calls per 2h");
    assert!((3000..=3600).contains(&error["retry_after_seconds"].as_u64().unwrap()), "{error}");
    assert_eq!(rig.mock.received().len(), 1);
    quick(&rig.quiet, "api").await.ok();

    rig.reload(json!({"resultBytes": 5000})).await;
    quick(&rig.busy, "api").await.error("rate_limited");
    rig.reload(json!({"perCaller": {"calls": 100}})).await;
    quick(&rig.busy, "api").await.ok();
}

#[tokio::test]
async fn a_target_over_its_rate_leaves_other_targets_and_search_alone() {
    let rig = Rig::start(json!({}), json!({"calls": 1, "per": "1h"})).await;
    quick(&rig.busy, "api").await.ok();
    let error = quick(&rig.quiet, "api").await.error("rate_limited");
    assert_eq!(error["message"], "target `api` is over its limit of 1 requests per 1h");
    quick(&rig.busy, "other").await.ok();
    rig.busy.tool("search_operations", json!({"target": "api"})).await.ok();
}

#[tokio::test]
async fn a_slow_upstream_holds_up_neither_other_callers_nor_other_targets() {
    let rig = Rig::start(json!({"perCaller": {"concurrent": 3}}), Value::Null).await;
    let held = rig.hold(3, 0).await;
    assert_eq!(quick(&rig.busy, "api").await.error("rate_limited")["retry_after_seconds"], 1);
    quick(&rig.busy, "other").await.ok();
    quick(&rig.quiet, "api").await.ok();
    rig.release(held).await;
    quick(&rig.busy, "api").await.ok();
}

#[tokio::test]
async fn requests_in_progress_still_count_after_a_reload() {
    let rig = Rig::start(json!({}), json!({"concurrent": 2})).await;
    let held = rig.hold(2, 0).await;
    rig.reload(json!({"resultBytes": 5000})).await;
    let error = quick(&rig.busy, "api").await.error("rate_limited");
    assert_eq!(error["message"], "target `api` is at its limit of 2 requests at once");
    rig.release(held).await;
    quick(&rig.busy, "api").await.ok();
}

#[tokio::test]
async fn past_capacity_the_listener_sheds_the_busy_callers_load_and_recovers() {
    let by_requests = (json!({"requestsInFlight": 8}), 6, 0, "requestsInFlight");
    let by_bytes = (json!({"requestBytes": 10_000, "bytesInFlight": 20_000}), 2, 6000, "bytesInFlight");
    for (limits, count, padding, limit) in [by_requests, by_bytes] {
        let rig = Rig::start(limits, Value::Null).await;
        let held = rig.hold(count, padding).await;
        let list = || rig.busy.request("tools/list", json!({"_meta": {"padding": "x".repeat(padding)}})).send();
        let shed = list().await.unwrap();
        assert_eq!((shed.status().as_u16(), shed.headers()["retry-after"].to_str().unwrap()), (503, "1"));
        let error = &shed.json::<Value>().await.unwrap()["error"];
        assert!(error["code"] == "rate_limited" && error["message"].as_str().unwrap().ends_with(limit), "{error}");

        quick(&rig.quiet, "api").await.ok();
        assert_eq!(rig.gateway.admin("/readyz").await, "ready\n");
        assert!(rig.gateway.admin("/metrics").await.contains(r#"refused_requests_total{reason="overload"} 1"#));
        rig.release(held).await;
        assert_eq!(list().await.unwrap().status(), 200);
    }
}

#[tokio::test]
async fn a_limit_that_cannot_be_meant_fails_the_start() {
    let mock = Mock::start(|_| json_reply(200, json!({}))).await;
    let api = target(&mock, &description(json!({"/a": {"get": {}}})), json!({}));
    for (pace, cause) in [(json!({"per": "1m"}), "`per` needs `calls`"), (json!({"concurrent": 0}), "nonzero")] {
        let spec = json!({"targets": [api], "limits": {"perCaller": pace}});
        let logs = Gateway::try_start(spec, &[]).await.err().unwrap();
        assert!(logs.contains(cause), "{logs}");
    }
}

#[tokio::test]
async fn a_limit_slows_a_batch_down_and_does_not_break_it_off() {
    let desk = Desk::start(|spec| {
        spec["writes"]["mode"] = "planned".into();
        spec["limits"] = json!({"perTarget": {"calls": 1, "per": "50ms"}, "perCaller": {"concurrent": 1}});
    })
    .await;
    let change = |id| json!({"operation": "updateTicket", "path": {"id": id}, "body": {"title": "Paced"}});
    let plan = desk.agent.tool("plan_changes", json!({"changes": ([1, 2, 3].map(change))})).await.ok();
    eventually("the run ends", async || desk.apply(&plan).await.ok()["outcome"] == "applied").await;
    assert_eq!(desk.apply(&plan).await.ok()["applied"], 3);
}
