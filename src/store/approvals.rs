//! Requests for a plan's approval, and the decisions on them. They last as long as the plan.

use serde_json::Value;

use super::{Event, Kind, Owner, Store, StoreError, now};

#[derive(Debug, Default)]
pub struct Approval {
    pub is_asked: bool,
    pub decision: Option<Vec<u8>>,
}

/// A decision is sealed to its plan, as the plan is to its id, so it cannot be moved to another.
fn place(plan: &str) -> String {
    format!("decision on {plan}")
}

impl Store {
    /// Of all who ask for one plan, it is true for the first.
    pub async fn ask_approval(&self, plan: &str) -> Result<bool, StoreError> {
        let _turn = self.turn.lock().await;
        let ask = sqlx::query("UPDATE plans SET asked_at = $1 WHERE id = $2 AND asked_at IS NULL").bind(now());
        Ok(ask.bind(plan).execute(&self.pool).await?.rows_affected() > 0)
    }

    pub async fn approval(&self, plan: &str) -> Result<Approval, StoreError> {
        let query = sqlx::query_as("SELECT asked_at, decision FROM plans WHERE id = $1").bind(plan);
        let (asked, sealed): (Option<i64>, Option<Vec<u8>>) =
            query.fetch_optional(&self.pool).await?.unwrap_or_default();
        let decision = sealed.map(|sealed| self.keys.open(&place(plan), &sealed)).transpose()?;
        Ok(Approval { is_asked: asked.is_some(), decision })
    }

    /// Keeps a decision and journals its `facts`, unless the plan is gone, was rejected or has a run.
    pub async fn decide(
        &self,
        plan: &str,
        by: &Owner,
        approves: bool,
        decision: &[u8],
        facts: Value,
    ) -> Result<bool, StoreError> {
        let mut writer = self.writer().await?;
        let update = sqlx::query(
            "UPDATE plans SET decision = $1, asked_at = COALESCE(asked_at, $2), rejected_at = NULLIF($3, 0) \
             WHERE id = $4 AND rejected_at IS NULL AND NOT EXISTS (SELECT 1 FROM runs WHERE runs.plan = plans.id)",
        )
        .bind(self.keys.seal(&place(plan), decision))
        .bind(now())
        .bind(if approves { 0 } else { now() })
        .bind(plan);
        if update.execute(&mut *writer.transaction).await?.rows_affected() == 0 {
            return Ok(false);
        }
        writer.append(by, None, Event { kind: Kind::Decided, facts, body: None }).await?;
        writer.commit().await.map(|_| true)
    }

    /// The ids of plans that have neither run nor expired: the undecided requests first, and then the newest.
    pub async fn open_plans(&self, gateway: &str, caller: Option<&str>, most: u32) -> Result<Vec<String>, StoreError> {
        let query = sqlx::query_scalar(
            "SELECT id FROM plans WHERE gateway = $1 AND expires_at > $2 AND ($3 = '' OR caller = $3) \
             AND NOT EXISTS (SELECT 1 FROM runs WHERE runs.plan = plans.id) \
             ORDER BY asked_at IS NULL, decision IS NOT NULL, expires_at DESC LIMIT $4",
        );
        let query = query.bind(gateway).bind(now()).bind(caller.unwrap_or_default()).bind(i64::from(most));
        Ok(query.fetch_all(&self.pool).await?)
    }

    /// Whether the journal also holds the runs of another gateway.
    pub async fn is_shared(&self, gateway: &str) -> Result<bool, StoreError> {
        let other = sqlx::query("SELECT id FROM runs WHERE gateway <> $1 LIMIT 1").bind(gateway);
        Ok(other.fetch_optional(&self.pool).await?.is_some())
    }
}
