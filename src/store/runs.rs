//! Runs: who gets to run a plan, the lease that a run holds, and the index of past runs.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sqlx::AssertSqlSafe;

use super::{
    About, Event, Head, Kind, Outcome, Owner, Run, Store, StoreError,
    journal::{Writer, to_text},
    now, random_id, timestamp,
};

/// How long a run may go unheard before it counts as abandoned.
pub const LEASE: Duration = Duration::from_secs(15);

pub enum Claim {
    /// This caller runs the plan, and must renew the lease until it calls [`Store::finish`].
    Won(Run),
    /// The plan has run, or is running.
    Lost(Run),
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct RunFilter {
    pub gateway: Option<String>,
    pub caller: Option<String>,
    pub label: Option<String>,
    pub outcome: Option<Outcome>,
    pub since: Option<Timestamp>,
    pub before: Option<Timestamp>,
}

fn lease_end() -> i64 {
    now() + LEASE.as_secs().cast_signed() * 1_000_000
}

const BY_ID: &str = "SELECT * FROM runs WHERE id = $1";
const BY_PLAN: &str = "SELECT * FROM runs WHERE plan = $1";

impl Writer<'_> {
    pub async fn find(&mut self, query: &'static str, key: &str) -> Result<Option<Run>, StoreError> {
        let row = sqlx::query(query).bind(key).fetch_optional(&mut *self.transaction).await?;
        row.as_ref().map(Run::from_row).transpose()
    }

    pub async fn run(&mut self, id: &str) -> Result<Run, StoreError> {
        self.find(BY_ID, id).await?.ok_or_else(|| StoreError::Broken(format!("run {id} was removed")))
    }

    async fn advance(&mut self, run: &mut Run, event: Event) -> Result<(), StoreError> {
        let kind = event.kind;
        run.entries += 1;
        self.append(&run.owner, Some((&run.id, run.entries)), event).await?;
        match kind {
            Kind::Intent => run.in_flight = true,
            Kind::Applied => (run.in_flight, run.applied) = (false, run.applied + 1),
            Kind::Refused => run.in_flight = false,
            Kind::Finished => run.finished = Some(timestamp(self.at)),
            _ => {}
        }
        sqlx::query(
            "UPDATE runs SET outcome = $1, finished_at = $2, lease_until = $3, entries = $4, applied = $5, \
             in_flight = $6 WHERE id = $7",
        )
        .bind(run.outcome.to_string())
        .bind(run.finished.map(Timestamp::as_microsecond))
        .bind(lease_end())
        .bind(run.entries)
        .bind(run.applied)
        .bind(i64::from(run.in_flight))
        .bind(&run.id)
        .execute(&mut *self.transaction)
        .await?;
        Ok(())
    }

    async fn end(mut self, mut run: Run, outcome: Outcome, why: Option<Value>) -> Result<Run, StoreError> {
        run.outcome = outcome;
        self.advance(&mut run, Event { kind: Kind::Finished, facts: json!({"outcome": outcome}), body: why }).await?;
        if matches!(outcome, Outcome::Applied | Outcome::NoOp) {
            // A plan may hold secrets, which the journal does not.
            sqlx::query("DELETE FROM plans WHERE id = $1")
                .bind(&run.about.plan)
                .execute(&mut *self.transaction)
                .await?;
        }
        let head: Head = self.commit().await?;
        tracing::info!(run = run.id, caller = run.owner.caller, %outcome, applied = run.applied, %head, "run finished");
        Ok(run)
    }
}

impl Store {
    /// Starts the one run that a plan can have.
    pub async fn claim(&self, owner: &Owner, about: About) -> Result<Claim, StoreError> {
        let mut writer = self.writer().await?;
        if let Some(first) = writer.find(BY_PLAN, &about.plan).await? {
            return Ok(Claim::Lost(first));
        }
        if let Some(earlier) = &about.continues {
            writer.check_continuable(earlier).await?;
        }
        let id = random_id("r_");
        writer.append(owner, Some((&id, 1)), Event { kind: Kind::Started, facts: json!(about), body: None }).await?;
        sqlx::query(
            "INSERT INTO runs (id, plan, gateway, caller, label, about, outcome, started_at, lease_until, entries, \
             applied, in_flight, continues) VALUES ($1, $2, $3, $4, $5, $6, 'running', $7, $8, 1, 0, 0, $9)",
        )
        .bind(&id)
        .bind(&about.plan)
        .bind(&owner.gateway)
        .bind(&owner.caller)
        .bind(about.label.as_deref())
        .bind(to_text(&about))
        .bind(writer.at)
        .bind(lease_end())
        .bind(about.continues.as_deref())
        .execute(&mut *writer.transaction)
        .await?;
        let run = writer.run(&id).await?;
        writer.commit().await?;
        Ok(Claim::Won(run))
    }

    /// Adds an entry to a run, durably. A run that was closed as abandoned can state no more
    /// intents, but what it still learns is recorded.
    pub async fn record(&self, run: &str, event: Event) -> Result<(), StoreError> {
        let mut writer = self.writer().await?;
        let mut run = writer.run(run).await?;
        if event.kind == Kind::Intent && run.outcome != Outcome::Running {
            return Err(StoreError::LeaseLost);
        }
        // An outcome is stated again when the answer to its commit was lost.
        if matches!(event.kind, Kind::Applied | Kind::Refused) && !run.in_flight {
            return Ok(());
        }
        writer.mark(event.kind, &event.facts).await?;
        writer.advance(&mut run, event).await?;
        writer.commit().await.map(drop)
    }

    pub async fn renew(&self, run: &str) -> Result<(), StoreError> {
        let _turn = self.turn.lock().await;
        let update = sqlx::query("UPDATE runs SET lease_until = $1 WHERE id = $2").bind(lease_end()).bind(run);
        update.execute(&self.pool).await?;
        Ok(())
    }

    /// Ends a run: complete, or stopped for the reason given. The outcome follows from its entries.
    pub async fn finish(&self, run: &str, stopped: Option<Value>) -> Result<Run, StoreError> {
        let mut writer = self.writer().await?;
        let run = writer.run(run).await?;
        let outcome = match stopped {
            _ if run.outcome != Outcome::Running => return Ok(run),
            None if !run.in_flight && run.applied == 0 => Outcome::NoOp,
            None if !run.in_flight => Outcome::Applied,
            _ => run.outcome_if_stopped(),
        };
        writer.end(run, outcome, stopped).await
    }

    pub async fn run(&self, id: &str) -> Result<Option<Run>, StoreError> {
        self.current(BY_ID, id).await
    }

    pub async fn run_of_plan(&self, plan: &str) -> Result<Option<Run>, StoreError> {
        self.current(BY_PLAN, plan).await
    }

    async fn current(&self, query: &'static str, key: &str) -> Result<Option<Run>, StoreError> {
        let row = sqlx::query(query).bind(key).fetch_optional(&self.pool).await?;
        match row.as_ref().map(Run::from_row).transpose()? {
            Some(run) if run.is_abandoned() => {
                let mut writer = self.writer().await?;
                let run = writer.run(&run.id).await?;
                if !run.is_abandoned() {
                    return Ok(Some(run));
                }
                let outcome = run.outcome_if_stopped();
                writer.end(run, outcome, None).await.map(Some)
            }
            other => Ok(other),
        }
    }

    pub(super) async fn close_abandoned(&self) -> Result<(), StoreError> {
        let query = sqlx::query_scalar("SELECT id FROM runs WHERE outcome = 'running' AND lease_until < $1");
        let abandoned: Vec<String> = query.bind(now()).fetch_all(&self.pool).await?;
        for id in abandoned {
            self.run(&id).await?;
        }
        Ok(())
    }

    /// The newest runs that pass the filter, newest first.
    pub async fn runs(&self, filter: &RunFilter, limit: u32) -> Result<Vec<Run>, StoreError> {
        self.close_abandoned().await?;
        let outcome = filter.outcome.map(|outcome| outcome.to_string());
        let columns =
            [("label", &filter.label), ("outcome", &outcome), ("caller", &filter.caller), ("gateway", &filter.gateway)];
        let given: Vec<_> = columns.iter().filter_map(|(column, value)| Some((column, value.as_ref()?))).collect();
        // SQLite has no statistics to choose an index by. The first column is the most selective,
        // and joining an empty text to the others keeps their indexes out of the choice.
        let conditions = given.iter().enumerate().map(|(place, (column, _))| {
            let unindexed = if place > 0 && self.is_sqlite { " || ''" } else { "" };
            format!(" AND {column}{unindexed} = ${}", place + 3)
        });
        let sql = format!(
            "SELECT * FROM runs WHERE started_at >= $1 AND started_at < $2{} ORDER BY started_at DESC LIMIT {limit}",
            conditions.collect::<String>()
        );
        // A cached plan would not know how rare this label or outcome is.
        let query = sqlx::query(AssertSqlSafe(sql))
            .persistent(self.is_sqlite)
            .bind(filter.since.map_or(0, Timestamp::as_microsecond))
            .bind(filter.before.map_or(i64::MAX, Timestamp::as_microsecond));
        let query = given.iter().fold(query, |query, (_, value)| query.bind(*value));
        query.fetch_all(&self.pool).await?.iter().map(Run::from_row).collect()
    }
}
