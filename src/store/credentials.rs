//! Each person's own upstream credentials, sealed.

use super::{Owner, Store, StoreError};

fn place(owner: &Owner, target: &str) -> String {
    serde_json::json!(["credential", owner.gateway, owner.caller, target]).to_string()
}

impl Store {
    pub async fn save_credential(&self, owner: &Owner, target: &str, body: &[u8]) -> Result<(), StoreError> {
        let _turn = self.turn.lock().await;
        sqlx::query(
            "INSERT INTO credentials (gateway, caller, target, body) VALUES ($1, $2, $3, $4) \
             ON CONFLICT (gateway, caller, target) DO UPDATE SET body = excluded.body",
        )
        .bind(&owner.gateway)
        .bind(&owner.caller)
        .bind(target)
        .bind(self.keys.seal(&place(owner, target), body))
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    pub async fn remove_credential(&self, owner: &Owner, target: &str) -> Result<(), StoreError> {
        let _turn = self.turn.lock().await;
        let remove = sqlx::query("DELETE FROM credentials WHERE gateway = $1 AND caller = $2 AND target = $3");
        remove.bind(&owner.gateway).bind(&owner.caller).bind(target).execute(&self.pool).await?;
        Ok(())
    }

    /// All of a person's, each with its target.
    pub async fn credentials(&self, owner: &Owner) -> Result<Vec<(String, Vec<u8>)>, StoreError> {
        let query = sqlx::query_as("SELECT target, body FROM credentials WHERE gateway = $1 AND caller = $2");
        let rows: Vec<(String, Vec<u8>)> = query.bind(&owner.gateway).bind(&owner.caller).fetch_all(&self.pool).await?;
        let open = |(target, sealed): (String, Vec<u8>)| {
            let body = self.keys.open(&place(owner, &target), &sealed)?;
            Ok((target, body))
        };
        rows.into_iter().map(open).collect()
    }
}
