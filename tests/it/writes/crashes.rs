//! A gateway that is killed, or whose disk fills, writes nothing twice and nothing unrecorded.

use std::{collections::HashMap, sync::Arc, time::Duration};

use serde_json::{Value, json};
use tokio::sync::Semaphore;

use super::{Rig, command, create, patch, serve};
use crate::support::{Gateway, eventually};

/// Four writes, each with a title of its own.
fn batch(rig: &Rig, round: u64) -> Value {
    let (id, title) = (10_000 + round, |change| json!({"title": format!("{round}.{change}")}));
    rig.shop.set(&format!("/items/{id}"), json!({"id": id, "title": "Old"}));
    json!([
        create("items", title(1)),
        patch(id, title(2)),
        patch(json!({"$change": 1}), title(3)),
        create("items", title(4))
    ])
}

/// Retries each plan, and holds the journal to what the upstream received. Counts the outcomes.
async fn settle_up(rig: &Rig, plans: &[Value]) -> HashMap<String, usize> {
    let (mut known, mut outcomes) = (HashMap::new(), HashMap::new());
    for (round, plan) in plans.iter().enumerate() {
        let run = rig.apply(plan).await.json;
        *outcomes.entry(run["outcome"].as_str().unwrap_or_else(|| panic!("{run}")).to_owned()).or_default() += 1;
        let journal = rig.journal(&run).await;
        let changes = journal["changes"].as_array().unwrap().iter();
        known.extend(changes.map(|change| (format!("{round}.{}", change["change"]), change["outcome"].clone())));
    }
    for write in rig.shop.writes() {
        let title = write.json()["title"].take();
        let outcome = known.remove(title.as_str().unwrap());
        assert!(
            outcome.is_some_and(|outcome| outcome != "rejected"),
            "{title} was sent twice, or is not in the journal"
        );
    }
    assert!(known.values().all(|outcome| outcome == "indeterminate"), "recorded as applied, but never sent: {known:?}");
    assert_eq!(command(&rig.gateway.home, "audit verify").await.0, 0);
    outcomes
}

async fn kill_at_seeded_points(points: u64) -> HashMap<String, usize> {
    /// The reads and writes that applying a batch takes.
    const REQUESTS: u32 = 11;
    let (rig, mut random, mut plans) = (Rig::plain().await, fastrand::Rng::with_seed(9), Vec::new());
    for round in 0..points {
        plans.push(rig.plan(batch(&rig, round)).await);
        let mut victim = serve(&rig.gateway.home).await;
        let arrivals = Arc::new(Semaphore::new(0));
        let counter = arrivals.clone();
        rig.shop.intercept(move |request, state| {
            counter.add_permits(1);
            std::future::ready(state.lock().unwrap().answer(&request))
        });
        let (requests, delay) = (random.u32(1..=REQUESTS), Duration::from_micros(random.u64(..12_000)));
        let point = async {
            arrivals.acquire_many(requests).await.unwrap().forget();
            tokio::time::sleep(delay).await;
        };
        tokio::select! { _ = victim.apply(&plans[plans.len() - 1]) => {}, () = point => {} }
        victim.process.kill().await.unwrap();
    }
    rig.sql("UPDATE runs SET lease_until = 0").await;
    settle_up(&rig, &plans).await
}

#[tokio::test]
async fn killed_at_a_few_points() {
    assert_eq!(kill_at_seeded_points(8).await.values().sum::<usize>(), 8);
}

#[tokio::test]
#[ignore = "needs a minute or two; .ci/writes runs it"]
async fn killed_at_200_points() {
    let outcomes = kill_at_seeded_points(200).await;
    eprintln!("outcomes: {outcomes:?}");
    assert!(outcomes.contains_key("indeterminate") && outcomes.contains_key("partial"), "{outcomes:?}");
}

/// A limit on the size of files fails SQLite's writes as a full disk does.
#[tokio::test]
async fn a_store_that_fills_up_stops_the_writes() {
    let mut rig = Rig::plain().await;
    if !rig.database.starts_with("sqlite") {
        return;
    }
    let (home, mut plans) = (rig.gateway.home.clone(), Vec::new());
    for round in 0..6 {
        plans.push(rig.plan(batch(&rig, round)).await);
    }
    rig.gateway.terminate().await;
    rig.gateway.process.wait().await.unwrap();
    let limited = Gateway::launch(home.clone(), |command| {
        let script = r#"trap '' XFSZ; ulimit -f 600; exec "$0" serve -f gateway.yaml --listen 127.0.0.1:0 --admin-listen 127.0.0.1:0"#;
        let binary = command.as_std().get_program().to_owned();
        *command = tokio::process::Command::new("sh");
        command.args(["-c", script]).arg(binary).env_clear().current_dir(home.path()).kill_on_drop(true)
    });
    let mut limited = limited.await.unwrap();
    let mut codes = Vec::new();
    for plan in &plans {
        codes.push(limited.apply(plan).await.json["error"]["code"].take());
    }
    assert!(codes.last().unwrap() == "journal_failure" && !rig.shop.writes().is_empty(), "{codes:?}");
    limited.process.kill().await.unwrap();
    rig.gateway = serve(&home).await;
    rig.sql("UPDATE runs SET lease_until = 0").await;
    settle_up(&rig, &plans).await;
}

#[tokio::test]
async fn a_create_that_was_never_read_back_is_undone_by_its_reply() {
    let mut rig = Rig::plain().await;
    let (before, plan) = (rig.shop.all(), rig.plan(json!([create("tags", json!({"name": "new"}))])).await);
    rig.shop.intercept(|request, state| async move {
        if request.method == "GET" {
            std::future::pending::<()>().await;
        }
        state.lock().unwrap().answer(&request)
    });
    let read_back = eventually("the read-back", async || rig.shop.mock.received().len() == 2);
    tokio::select! { _ = rig.apply(&plan) => panic!("it is held"), () = read_back => {} }
    rig.restart(|_| ()).await;
    rig.shop.behave();
    rig.sql("UPDATE runs SET lease_until = 0").await;
    rig.undo(&rig.apply(&plan).await.json).await;
    assert_eq!(rig.shop.all(), before);
}
