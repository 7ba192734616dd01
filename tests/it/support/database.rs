//! A gateway's folder with a store of its own.

use std::sync::Arc;

use gatewright::store::{KeyRing, random_id};
use serde_json::{Value, json};
use sqlx::{AssertSqlSafe, Connection, Executor};
use tempfile::TempDir;

use super::Gateway;

/// Also gives the database's URL: SQLite, or PostgreSQL where `GATEWRIGHT_TEST_POSTGRES` is a server's URL.
pub async fn home_with_store(mut spec: Value, files: &[(&str, &str)]) -> (Arc<TempDir>, String) {
    let mut url = String::new();
    spec["state"] = json!({"sqlite": {"path": "state.db"}});
    if let Ok(server) = std::env::var("GATEWRIGHT_TEST_POSTGRES") {
        let name = random_id("test_").to_lowercase();
        let mut admin = sqlx::PgConnection::connect(&format!("{server}/postgres")).await.unwrap();
        admin.execute(AssertSqlSafe(format!("CREATE DATABASE {name}"))).await.unwrap();
        url = format!("{server}/{name}");
        (spec["state"], spec["keys"]) = (json!({"postgres": {"file": "database"}}), json!({"file": "keys"}));
    }
    let keys = KeyRing::generate().to_text();
    let home = Gateway::home(spec, &[&[("database", &*url), ("keys", &*keys)], files].concat());
    if url.is_empty() {
        url = format!("sqlite:{}", home.path().join("state.db").display());
    }
    (home, url)
}
