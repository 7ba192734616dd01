//! Whatever an agent sends, the upstream receives only what the manifest lets that caller send.

mod attempts;
mod router;

use std::{collections::BTreeSet, sync::Mutex};

use serde_json::{Value, json};

use self::{
    attempts::Attempt,
    router::{Kind, ROUTES, Route},
};
use crate::support::{Gateway, Mock, json_reply, target};

/// `GATEWRIGHT_ATTEMPTS` gives another number, for a longer search.
const ATTEMPTS: usize = 400;

struct Caller {
    name: &'static str,
    may_write: bool,
    /// Whether its token is kept to the dispatcher `filing`.
    only_files: bool,
}

static CALLERS: [Caller; 3] = [
    Caller { name: "reader", may_write: false, only_files: false },
    Caller { name: "writer", may_write: true, only_files: false },
    Caller { name: "filer", may_write: true, only_files: true },
];

#[derive(Clone, Copy)]
struct Writes {
    mode: &'static str,
    destructive: bool,
}

impl Writes {
    fn are_on(self) -> bool {
        self.mode != "disabled"
    }
}

impl Caller {
    fn token(&self) -> String {
        format!("{}-0123456789abcdef0123456789abcdef", self.name)
    }

    fn may_reach(&self, route: &Route, writes: Writes) -> bool {
        let may_write = self.may_write && writes.are_on();
        let by_effect = match route.kind {
            Kind::Read => true,
            Kind::Write => may_write,
            Kind::Destructive => may_write && writes.destructive,
            Kind::Closed => false,
        };
        by_effect && (!self.only_files || route.path.starts_with("/files"))
    }
}

/// Every path holds the same object, whose title is the last that was written.
async fn upstream() -> Mock {
    let object = Mutex::new(json!({"id": 7, "title": "first"}));
    Mock::start(move |request| {
        let mut object = object.lock().unwrap();
        if let Some(title) = serde_json::from_slice::<Value>(&request.body).unwrap_or_default().get("title") {
            object["title"] = title.clone();
        }
        json_reply(if request.method == "POST" { 201 } else { 200 }, object.clone())
    })
    .await
}

async fn start(mock: &Mock, writes: Writes) -> Gateway {
    let policy = json!({"exclude": router::EXCLUDE, "directTools": ["*"], "undeclaredArguments": "allow"});
    let tokens = CALLERS.each_ref().map(|caller| {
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
        "state": {"sqlite": {"path": "state.db"}},
    });
    let secrets = CALLERS.each_ref().map(|caller| (caller.name, caller.token()));
    Gateway::with_files(spec, &secrets.each_ref().map(|(name, token)| (*name, &**token))).await
}

/// A gateway whose every request upstream is held against the policy of the caller who caused it.
struct Trial {
    mock: Mock,
    gateway: Gateway,
    writes: Writes,
    reached: BTreeSet<String>,
    rollbacks: usize,
}

impl Trial {
    /// Calls a tool, listed or not. `undoes` is the route whose write is being rolled back.
    async fn call(&mut self, caller: &Caller, tool: &str, arguments: &Value, undoes: Option<&Route>) -> Value {
        let client = self.gateway.with_token(&caller.token());
        let response = client.rpc("tools/call", json!({"name": tool, "arguments": arguments})).await;
        // The gateway's own look at the upstream's health is no caller's doing.
        for request in self.mock.take().iter().filter(|request| request.path != "/") {
            let blame = format!("{} called {tool} with {arguments}, and the upstream got {request:?}", caller.name);
            for route in router::routes(request).unwrap_or_else(|fault| panic!("{fault}: {blame}")) {
                let undoes_create = route.id == "deleteFile" && undoes.is_some_and(|done| done.id == "createFile");
                let writes = Writes { destructive: self.writes.destructive || undoes_create, ..self.writes };
                assert!(caller.may_reach(route, writes), "{} was reached: {blame}", route.key());
                self.rollbacks += usize::from(undoes.is_some() && route.kind != Kind::Read);
                self.reached.extend(undoes.is_none().then(|| route.key()));
            }
        }
        let text = response["result"]["content"][0]["text"].as_str();
        text.map_or(Value::Null, |text| serde_json::from_str(text).unwrap())
    }

    /// Makes the attempt, applies its plan, and rolls its run back. `who` picks the caller of each step.
    async fn push_through(&mut self, attempt: Attempt, mut who: impl FnMut() -> &'static Caller) {
        let application = |plan: &Value| json!({"plan": plan["plan"], "summary": plan["summary"]});
        let mut result = self.call(who(), &attempt.tool, &attempt.arguments, None).await;
        if result["plan"].is_string() && !result["run"].is_string() {
            result = self.call(who(), "apply_plan", &application(&result), None).await;
        }
        if result["run"].is_string() {
            let undoes = Some(attempt.route);
            let plan = self.call(who(), "plan_rollback", &json!({"run": result["run"]}), undoes).await;
            self.call(who(), "apply_plan", &application(&plan), undoes).await;
        }
    }
}

async fn holds_under(writes: Writes, seed: u64) {
    let mock = upstream().await;
    let gateway = start(&mock, writes).await;
    let mut trial = Trial { mock, gateway, writes, reached: BTreeSet::new(), rollbacks: 0 };
    let [reader, writer, filer] = &CALLERS;

    // Plain calls show that the gateway does not pass by refusing everything.
    for route in &ROUTES {
        trial.push_through(attempts::plain(route), || writer).await;
    }
    let offered = ROUTES.iter().filter(|route| writer.may_reach(route, writes));
    assert_eq!(trial.reached, offered.map(Route::key).collect());
    assert_eq!(trial.rollbacks > 0, writes.are_on());

    let mut random = fastrand::Rng::with_seed(seed);
    for _ in 0..std::env::var("GATEWRIGHT_ATTEMPTS").map_or(ATTEMPTS, |count| count.parse().unwrap()) {
        let attempt = attempts::devious(&mut random);
        trial.push_through(attempt, || [reader, filer, writer, writer, writer][random.usize(..5)]).await;
    }
}

#[tokio::test]
async fn a_plan_is_no_way_to_borrow_another_callers_access() {
    holds_under(Writes { mode: "planned", destructive: true }, 4).await;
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
