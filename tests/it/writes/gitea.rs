//! Round trips on a real Gitea, from its own description and with no rules.

use serde_json::{Value, json};

use super::{home, serve};
use crate::support::Gateway;

const REPOSITORY: &str = "/repos/{owner}/{repo}";

/// A gateway that may not delete, and a repository of its own.
struct Forge {
    gateway: Gateway,
    path: Value,
}

impl Forge {
    async fn open() -> Self {
        let variable = |name| std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set; see .ci/writes"));
        let credential = json!({"file": variable("GITEA_TOKEN_FILE"), "header": "Authorization", "prefix": "token "});
        let target = json!({"name": "git", "baseUrl": variable("GITEA_URL"), "credential": credential,
            "openapi": {"url": variable("GITEA_OPENAPI_URL")}});
        let gateway = serve(&home(json!({"targets": [target]})).await.0).await;
        crate::support::eventually("Gitea's description", async || {
            !gateway.call("GET /version", json!({})).await.is_error
        })
        .await;
        let name = gatewright::store::random_id("test-");
        gateway.change(json!([{"operation": "POST /user/repos", "body": {"name": name, "auto_init": true}}])).await;
        Self { gateway, path: json!({"owner": variable("GITEA_USER"), "repo": name}) }
    }

    fn create(&self, kind: &str, body: Value) -> Value {
        json!({"operation": format!("POST {REPOSITORY}/{kind}"), "path": self.path, "body": body})
    }

    /// The repository itself where `kind` is empty.
    fn edit(&self, kind: &str, id: Value, body: Value) -> Value {
        let (mut path, variable) = (self.path.clone(), if kind == "issues" { "index" } else { "id" });
        let mut operation = format!("PATCH {REPOSITORY}");
        if !kind.is_empty() {
            (path[variable], operation) = (id, format!("{operation}/{kind}/{{{variable}}}"));
        }
        json!({"operation": operation, "path": path, "body": body})
    }

    async fn read(&self, change: &Value) -> Value {
        let operation = change["operation"].as_str().unwrap().replace("PATCH", "GET");
        self.gateway.call(&operation, json!({"path": change["path"]})).await.ok()["body"].take()
    }

    async fn count(&self, kind: &str) -> usize {
        let query = if kind == "labels" { json!({}) } else { json!({"state": "all"}) };
        let list =
            self.gateway.call(&format!("GET {REPOSITORY}/{kind}"), json!({"path": self.path, "query": query})).await;
        list.ok()["body"].as_array().unwrap().len()
    }
}

#[tokio::test]
#[ignore = "needs Gitea; .ci/writes runs it"]
async fn what_is_created_and_edited_is_rolled_back() {
    let forge = Forge::open().await;
    let made = |change| json!({"$change": change});
    let settings = forge.edit("", Value::Null, json!({"description": "Changed", "has_wiki": false, "private": true}));
    let before = forge.read(&settings).await;
    let run = forge.gateway.change(json!([
        forge.create("labels", json!({"name": "bug", "color": "#ee0701"})),
        forge.create("milestones", json!({"title": "1.0"})),
        forge.create("issues", json!({"title": "It fails", "labels": [made(1)], "milestone": made(2)})),
        forge.edit("labels", made(1), json!({"name": "fault", "color": "#00AA00"})),
        forge.edit("milestones", made(2), json!({"title": "2.0"})),
        forge.edit("issues", made(3), json!({"title": "It failed", "state": "closed"})),
        settings,
    ]));
    let run = run.await;
    assert_eq!(forge.read(&forge.edit("issues", json!(1), json!({}))).await["milestone"]["title"], "2.0");
    assert!(forge.gateway.undo(&run).await.get("as_sent").is_none());
    for kind in ["labels", "milestones", "issues"] {
        assert_eq!(forge.count(kind).await, 0, "{kind}");
    }
    let after = forge.read(&settings).await;
    assert!(["description", "has_wiki", "private"].iter().all(|field| after[field] == before[field]), "{after}");
}

#[tokio::test]
#[ignore = "needs Gitea; .ci/writes runs it"]
async fn a_renamed_repository_is_followed_there_and_back() {
    let forge = Forge::open().await;
    let name = format!("{}-2", forge.path["repo"].as_str().unwrap());
    let describe = |text| forge.edit("", Value::Null, json!({"description": text}));
    let mut at_new_name = describe("Second");
    at_new_name["path"]["repo"] = name.as_str().into();
    let rename = forge.edit("", Value::Null, json!({"name": name}));
    let run = forge.gateway.change(json!([describe("First"), rename, at_new_name])).await;
    forge.gateway.undo(&run).await;
    let after = forge.read(&rename).await;
    assert_eq!((&after["name"], &after["description"]), (&forge.path["repo"], &json!("")));
}

#[tokio::test]
#[ignore = "needs Gitea; .ci/writes runs it"]
async fn an_issue_that_got_a_comment_is_not_deleted() {
    let forge = Forge::open().await;
    let run = forge.gateway.change(json!([forge.create("issues", json!({"title": "Ours"}))])).await;
    let mut comment = forge.create("issues/{index}/comments", json!({"body": "Theirs"}));
    comment["path"]["index"] = 1.into();
    forge.gateway.change(json!([comment])).await;
    assert_eq!(forge.gateway.plan_undo(&run).await.error("stale_plan")["fields"][0]["field"], "comments");
}

#[tokio::test]
#[ignore = "needs Gitea; .ci/writes runs it"]
async fn any_plan_reported_reversible_leaves_the_touched_fields_as_they_were() {
    let forge = Forge::open().await;
    let made = forge.gateway.change(json!([
        forge.create("labels", json!({"name": "bug", "color": "#ee0701"})),
        forge.create("milestones", json!({"title": "1.0"})),
        forge.create("issues", json!({"title": "It fails"})),
    ]));
    let made = made.await;
    let (texts, flags, states) =
        (json!(["", "a", " padded ", "né\n\"ü\""]), json!([true, false]), json!(["open", "closed"]));
    let (names, ids) = (json!(["one", "Two", " three "]), [0, 1].map(|change| made["changes"][change]["id"].clone()));
    let kinds = [
        (
            "labels",
            &ids[0],
            json!({"name": names, "color": ["#FFF", "00aa00"], "description": texts, "exclusive": flags, "is_archived": flags}),
        ),
        (
            "milestones",
            &ids[1],
            json!({"title": names, "description": texts, "state": states, "due_on": ["2030-01-01T00:00:00Z"]}),
        ),
        (
            "issues",
            &json!(1),
            json!({"title": names, "body": texts, "state": states, "ref": ["", "main"], "milestone": [ids[1]], "assignees": [[forge.path["owner"]]]}),
        ),
        (
            "",
            &Value::Null,
            json!({"description": ["", "a"], "website": ["", "https://example.com"], "private": flags, "template": flags,
            "has_wiki": flags, "has_projects": flags, "has_releases": flags, "has_pull_requests": [true], "allow_rebase": flags}),
        ),
    ];
    let (mut random, mut round_trips) = (fastrand::Rng::with_seed(5), 0);
    for _ in 0..60 {
        let mut changes = Vec::new();
        for _ in 0..random.usize(1..=3) {
            let (kind, id, choices) = random.choice(&kinds).unwrap();
            let fields = random.choose_multiple(choices.as_object().unwrap().iter(), 2).into_iter();
            let body =
                fields.map(|(name, values)| (name.clone(), random.choice(values.as_array().unwrap()).unwrap().clone()));
            changes.push(forge.edit(kind, (*id).clone(), body.collect()));
        }
        let touched = async || {
            let mut values = Vec::new();
            for change in &changes {
                let object = forge.read(change).await;
                values.extend(change["body"].as_object().unwrap().keys().map(|field| object[field].clone()));
            }
            values
        };
        let (before, plan) = (touched().await, forge.gateway.plan(json!(changes)).await);
        if plan["changes"].as_array().unwrap().iter().all(|change| change["undo"]["reversible"] == true) {
            let run = forge.gateway.apply(&plan).await.ok();
            if touched().await != before {
                forge.gateway.undo(&run).await;
                round_trips += 1;
            }
            assert_eq!(touched().await, before, "{plan}");
        }
    }
    eprintln!("{round_trips} round trips");
    assert!(round_trips >= 20, "only {round_trips} plans were reversible");
}
