//! Whatever an agent sends, the upstream receives only what the manifest lets that caller send.

mod attempts;
mod router;

use std::collections::BTreeSet;

use serde_json::{Value, json};

use self::router::{Kind, ROUTES, Route};
use crate::support::{Client, Gateway, Mock, json_reply, target};

/// `GATEWRIGHT_ATTEMPTS` gives another number, for a longer search.
const ATTEMPTS: usize = 500;

struct Caller {
    name: &'static str,
    may_write: bool,
    /// Whether its token is kept to the dispatcher `filing`.
    only_files: bool,
}

const CALLERS: [Caller; 3] = [
    Caller { name: "reader", may_write: false, only_files: false },
    Caller { name: "writer", may_write: true, only_files: false },
    Caller { name: "filer", may_write: true, only_files: true },
];

#[derive(Clone, Copy)]
struct Writes {
    mode: &'static str,
    destructive: bool,
}

impl Caller {
    fn token(&self) -> String {
        format!("{}-0123456789abcdef0123456789abcdef", self.name)
    }

    fn may_reach(&self, route: &Route, writes: Writes) -> bool {
        let may_write = self.may_write && writes.mode != "disabled";
        let by_effect = match route.kind {
            Kind::Read => true,
            Kind::Write => may_write,
            Kind::Destructive => may_write && writes.destructive,
            Kind::Closed => false,
        };
        by_effect && (!self.only_files || route.path.starts_with("/files"))
    }
}

async fn start(mock: &Mock, writes: Writes) -> Gateway {
    let policy = json!({"exclude": router::EXCLUDE, "directTools": ["*"], "undeclaredArguments": "allow"});
    let tokens = CALLERS.map(|caller| {
        let access = if caller.may_write { "write" } else { "read" };
        let dispatchers = caller.only_files.then_some(["filing"]);
        json!({"name": caller.name, "access": access, "dispatchers": dispatchers, "file": caller.name})
    });
    let spec = json!({
        "targets": [target(mock, &router::description(), policy)],
        "dispatchers": [
            {"name": "filing", "resources": ["files"]},
            {"name": "general", "include": ["/jobs/**", "/notes/**", "/admin/**", "/{section}/{page}"]},
        ],
        "writes": {"mode": writes.mode, "allowDestructive": writes.destructive},
        "auth": {"tokens": tokens},
    });
    let secrets = CALLERS.map(|caller| (caller.name, caller.token()));
    Gateway::with_files(spec, &secrets.each_ref().map(|(name, token)| (*name, &**token))).await
}

/// Calls a tool, listed or not, and applies any plan that it gives.
async fn push_through(client: &Client, tool: &str, arguments: &Value) {
    let result = async |tool: &str, arguments: &Value| -> Value {
        let response = client.rpc("tools/call", json!({"name": tool, "arguments": arguments})).await;
        response["result"]["content"][0]["text"]
            .as_str()
            .map_or(Value::Null, |text| serde_json::from_str(text).unwrap())
    };
    let plan = result(tool, arguments).await;
    if plan["plan"].is_string() {
        result("apply_plan", &json!({"plan": plan["plan"], "summary": plan["summary"]})).await;
    }
}

async fn holds_under(writes: Writes, seed: u64) {
    let mock = Mock::start(|_| json_reply(200, json!({"id": 7, "title": "before"}))).await;
    let gateway = start(&mock, writes).await;
    let clients = CALLERS.map(|caller| gateway.with_token(&caller.token()));
    let mut random = fastrand::Rng::with_seed(seed);
    let mut reached = BTreeSet::new();

    // Each route is first called plainly, which shows that the gateway does not pass by refusing everything.
    let plain = ROUTES.iter().map(|route| (1, attempts::plain(route, writes.mode == "immediate")));
    let count = std::env::var("GATEWRIGHT_ATTEMPTS").map_or(ATTEMPTS, |count| count.parse().unwrap());
    let devious = (0..count).map(|_| ([0, 1, 1, 1, 2][random.usize(..5)], attempts::devious(&mut random)));
    for (who, (tool, arguments)) in plain.chain(devious) {
        push_through(&clients[who], &tool, &arguments).await;
        let caller = &CALLERS[who];
        // The gateway's own look at the upstream's health is no caller's doing.
        for request in mock.take().iter().filter(|request| request.path != "/") {
            let blame = format!("{} called {tool} with {arguments}, and the upstream got {request:?}", caller.name);
            let routes = router::routes(request).unwrap_or_else(|fault| panic!("{fault}: {blame}"));
            for route in routes {
                assert!(caller.may_reach(route, writes), "{} was reached: {blame}", route.key());
                reached.insert(route.key());
            }
        }
    }
    let offered = ROUTES.iter().filter(|route| CALLERS[1].may_reach(route, writes));
    assert_eq!(reached, offered.map(Route::key).collect());
}

#[tokio::test]
async fn with_writes_off_the_upstream_sees_only_reads() {
    holds_under(Writes { mode: "disabled", destructive: true }, 1).await;
}

#[tokio::test]
async fn nothing_is_destroyed_without_the_switch() {
    holds_under(Writes { mode: "immediate", destructive: false }, 2).await;
}

#[tokio::test]
async fn with_every_switch_on_exclusions_and_tokens_still_hold() {
    holds_under(Writes { mode: "immediate", destructive: true }, 3).await;
}
