//! The last good description of each target, sealed.

use super::{Store, StoreError, digest};

impl Store {
    pub async fn keep_description(&self, id: &str, body: &[u8]) -> Result<(), StoreError> {
        // A new key seals it anew, so that the old one can go.
        let print = format!("{}:{}", self.keys.current_id(), digest(body));
        let query = sqlx::query_scalar("SELECT print FROM descriptions WHERE id = $1").bind(id);
        let kept: Option<String> = query.fetch_optional(&self.pool).await?;
        if kept.as_ref() == Some(&print) {
            return Ok(());
        }
        let sealed = self.keys.seal(&place(id), body);
        let _turn = self.turn.lock().await;
        let upsert = "INSERT INTO descriptions (id, print, body) VALUES ($1, $2, $3) \
                      ON CONFLICT (id) DO UPDATE SET print = excluded.print, body = excluded.body";
        sqlx::query(upsert).bind(id).bind(print).bind(sealed).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn description(&self, id: &str) -> Result<Option<Vec<u8>>, StoreError> {
        let query = sqlx::query_scalar("SELECT body FROM descriptions WHERE id = $1").bind(id);
        let sealed: Option<Vec<u8>> = query.fetch_optional(&self.pool).await?;
        Ok(sealed.map(|sealed| self.keys.open(&place(id), &sealed)).transpose()?)
    }
}

fn place(id: &str) -> String {
    format!("description {id}")
}
