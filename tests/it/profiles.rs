//! Profiles: the format, and the three that are built in.

mod format;
mod paperclip;
mod reading;
mod real;
mod scenarios;
mod stand_in;
mod writing;

use serde_json::{Value, json};

use self::stand_in::{Paperless, TOKEN};
use crate::support::{Client, Gateway};

const DOCUMENT: &str = "PATCH /api/documents/{id}/";

fn merged(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

fn spec_for(paperless: &Paperless, target: Value, spec: Value) -> Value {
    let own = json!({"name": "paperless", "profile": "paperless-ngx", "baseUrl": paperless.mock.url, "credential": {"file": "token"}});
    merged(json!({"targets": [merged(own, target)]}), spec)
}

/// A gateway with the Paperless profile, and with further fields of its target and its spec.
async fn serve(paperless: &Paperless, target: Value, spec: Value) -> Gateway {
    Gateway::with_files(spec_for(paperless, target, spec), &[("token", TOKEN)]).await
}

async fn serve_writes(paperless: &Paperless, switches: &[&str]) -> Gateway {
    serve(paperless, json!({"switches": switches}), json!({"writes": {"mode": "planned"}})).await
}

async fn plan(client: &Client, changes: Value) -> Value {
    client.tool("plan_changes", json!({"changes": changes})).await.ok()
}

/// Applies a plan in full, and gives the run.
async fn apply(client: &Client, plan: &Value) -> Value {
    loop {
        let run = client.tool("apply_plan", json!({"plan": plan["plan"], "summary": plan["summary"]})).await.ok();
        if run["outcome"] != "running" {
            assert_eq!(run["outcome"], "applied", "{run}");
            return run;
        }
    }
}

async fn roll_back(client: &Client, what: Value) -> Value {
    let plan = client.tool("plan_rollback", what).await.ok();
    apply(client, &plan).await;
    plan
}

fn ids(page: &Value) -> Vec<u64> {
    page["body"]["results"].as_array().unwrap().iter().map(|item| item["id"].as_u64().unwrap()).collect()
}
