//! Appending to the chain, and reading a run's entries back.

use sqlx::{Any, Transaction};

use super::{
    Entry, Event, Head, Owner, Record, Run, Store, StoreError, digest,
    entry::{RECORD_FORMAT, Row, SIGNED_AS, Salted, broken, place},
    now, random_id, timestamp,
};

/// A transaction that holds the journal's head, and so excludes every other writer of the journal.
pub(super) struct Writer<'a> {
    store: &'a Store,
    pub transaction: Transaction<'static, Any>,
    pub head: Head,
    /// The time of the head.
    pub at: i64,
    _turn: tokio::sync::MutexGuard<'a, ()>,
}

impl Writer<'_> {
    pub async fn append(&mut self, owner: &Owner, run: Option<(&str, i64)>, event: Event) -> Result<(), StoreError> {
        let (keys, seq, at) = (&self.store.keys, self.head.seq + 1, now().max(self.at + 1));
        let plain = event.body.map(|body| to_text(&Salted { salt: random_id(""), body }));
        let record = to_text(&Record {
            format: RECORD_FORMAT,
            seq,
            previous: self.head.mac.clone(),
            at: timestamp(at),
            gateway: owner.gateway.clone(),
            caller: owner.caller.clone(),
            run: run.map(|(id, number)| (id.into(), number)),
            kind: event.kind,
            facts: event.facts,
            digest: plain.as_ref().map(|plain| digest(plain.as_bytes())),
        });
        let mac = keys.sign(SIGNED_AS, record.as_bytes());
        sqlx::query("INSERT INTO entries (seq, at, run, record, mac, body) VALUES ($1, $2, $3, $4, $5, $6)")
            .bind(seq)
            .bind(at)
            .bind(run.map(|(id, _)| id))
            .bind(record)
            .bind(&mac)
            .bind(plain.map(|plain| keys.seal(&place(seq), plain.as_bytes())))
            .execute(&mut *self.transaction)
            .await?;
        (self.head, self.at) = (Head { seq, mac }, at);
        Ok(())
    }

    pub async fn commit(mut self) -> Result<Head, StoreError> {
        let update = sqlx::query("UPDATE head SET seq = $1, at = $2, mac = $3");
        update.bind(self.head.seq).bind(self.at).bind(&self.head.mac).execute(&mut *self.transaction).await?;
        self.transaction.commit().await?;
        Ok(self.head)
    }
}

pub(super) fn to_text(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("stored types have string keys")
}

impl Store {
    pub(super) async fn writer(&self) -> Result<Writer<'_>, StoreError> {
        let turn = self.turn.lock().await;
        let mut transaction = self.pool.begin().await?;
        // Writing first takes PostgreSQL's row lock and SQLite's write lock alike.
        let lock = sqlx::query_as("UPDATE head SET seq = seq RETURNING seq, at, mac");
        let (seq, at, mac) = lock.fetch_all(&mut *transaction).await?.pop().ok_or_else(headless)?;
        Ok(Writer { store: self, transaction, head: Head { seq, mac }, at, _turn: turn })
    }

    pub async fn head(&self) -> Result<Head, StoreError> {
        let row = sqlx::query_as("SELECT seq, mac FROM head").fetch_optional(&self.pool).await?;
        row.map(|(seq, mac)| Head { seq, mac }).ok_or_else(headless)
    }

    /// Records something that is no part of a run.
    pub async fn note(&self, owner: &Owner, event: Event) -> Result<(), StoreError> {
        let mut writer = self.writer().await?;
        writer.append(owner, None, event).await?;
        writer.commit().await.map(drop)
    }

    /// A run's entries in order, each verified, with none missing. The cost is that of the run,
    /// not of the journal.
    pub async fn entries(&self, run: &Run) -> Result<Vec<Entry>, StoreError> {
        let query = sqlx::query_as("SELECT seq, at, run, record, mac, body FROM entries WHERE run = $1 ORDER BY seq");
        let rows: Vec<Row> = query.bind(&run.id).fetch_all(&self.pool).await?;
        let entries = rows.into_iter().map(|row| Entry::from_row(&self.keys, row)).collect::<Result<Vec<_>, _>>()?;
        check_numbering(&entries)?;
        let head = self.head().await?;
        // Had the run's last entries been removed, the chain would not go on from what is left.
        if let Some(last) = entries.last().filter(|last| last.record.seq != head.seq) {
            let query = sqlx::query_as("SELECT record, mac FROM entries WHERE seq = $1").bind(last.record.seq + 1);
            let next = query.fetch_optional(&self.pool).await?;
            let (text, mac) = next.ok_or_else(|| broken(last.record.seq + 1, "was removed"))?;
            if Entry::check(&self.keys, last.record.seq + 1, text, mac)?.record.previous != last.mac {
                return Err(broken(last.record.seq, "is not the one that the next entry follows"));
            }
        }
        run.agrees_with(&entries)?;
        Ok(entries)
    }
}

/// Whether these are the entries of one run from its start, with none left out.
pub(super) fn check_numbering(entries: &[Entry]) -> Result<(), StoreError> {
    let run = entries.first().and_then(Entry::run);
    let misplaced = entries.iter().zip(1..).find(|(entry, expected)| {
        entry.run() != run || entry.record.run.as_ref().is_none_or(|(_, number)| number != expected)
    });
    misplaced.map_or(Ok(()), |(entry, _)| Err(broken(entry.record.seq, "follows an entry that was removed")))
}

fn headless() -> StoreError {
    StoreError::Broken("its head was removed".into())
}
