//! Verifying the whole chain, and erasing old bodies without breaking it.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;

use super::{
    Entry, Event, Head, Kind, Owner, Run, Store, StoreError,
    entry::{Row, broken},
    marks::{Mark, changed_by},
    run::edited,
};

/// Entries handled at a time, so that memory and locks do not grow with the journal.
const PAGE: i64 = 200;

#[derive(Debug, Serialize)]
pub struct Verified {
    pub entries: i64,
    pub runs: u64,
    /// Entries whose bodies were pruned.
    pub erased: u64,
    pub head: Head,
}

#[derive(Debug, Serialize)]
pub struct Pruned {
    pub erased: u64,
    /// The last entry that no longer has a body.
    pub through: i64,
}

/// What a walk along the chain has seen so far.
#[derive(Default)]
struct Walk {
    seq: i64,
    at: i64,
    mac: String,
    runs: u64,
    erased: u64,
    last_erased: i64,
    pruned_through: i64,
    undone: HashSet<Mark>,
    /// Runs whose entries have not all been seen, with those that have.
    open: HashMap<String, (Run, Vec<Entry>)>,
}

impl Walk {
    fn step(&mut self, mut entry: Entry) -> Result<(), StoreError> {
        let seq = entry.record.seq;
        if seq != self.seq + 1 {
            return Err(broken(self.seq + 1, "was removed"));
        }
        if entry.record.previous != self.mac {
            return Err(broken(seq, "does not follow the entry before it"));
        }
        if entry.is_erased() {
            (self.erased, self.last_erased) = (self.erased + 1, seq);
        }
        if entry.record.kind == Kind::Pruned {
            self.pruned_through = self.pruned_through.max(entry.record.facts["through"].as_i64().unwrap_or(0));
        }
        (self.seq, self.at, self.mac) = (seq, entry.record.at.as_microsecond(), entry.mac.clone());

        let Some(id) = entry.run().map(str::to_owned) else { return Ok(()) };
        for (mark, is_undone) in changed_by(entry.record.kind, &entry.record.facts) {
            match is_undone {
                true => self.undone.insert(mark),
                false => self.undone.remove(&mark),
            };
        }
        let starts = entry.record.kind == Kind::Started;
        self.runs += u64::from(starts);
        match self.open.get_mut(&id) {
            Some((run, seen)) => {
                entry.plain = None;
                seen.push(entry);
                if i64::try_from(seen.len()) == Ok(run.entries) {
                    run.agrees_with(seen)?;
                    self.open.remove(&id);
                }
                Ok(())
            }
            None if starts => Err(StoreError::Broken(format!("the row of run {id} was removed"))),
            None => Err(edited(&id)),
        }
    }
}

impl Store {
    /// Checks every entry, and that `earlier`, a head that was noted elsewhere, is among them.
    pub async fn verify(&self, earlier: Option<&Head>) -> Result<Verified, StoreError> {
        let mut transaction = self.pool.begin().await?;
        if !self.is_sqlite {
            // One snapshot, as SQLite gives by default, so that runs can go on meanwhile.
            sqlx::query("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ").execute(&mut *transaction).await?;
        }
        let head = sqlx::query_as("SELECT seq, mac FROM head").fetch_optional(&mut *transaction).await?;
        let mut walk = Walk::default();
        loop {
            let query = "SELECT seq, at, run, record, mac, body FROM entries WHERE seq > $1 ORDER BY seq LIMIT $2";
            let after = if walk.seq == 0 { i64::MIN } else { walk.seq };
            let rows: Vec<Row> = sqlx::query_as(query).bind(after).bind(PAGE).fetch_all(&mut *transaction).await?;
            let entries =
                rows.into_iter().map(|row| Entry::from_row(&self.keys, row)).collect::<Result<Vec<_>, _>>()?;
            let until = entries.last().map_or(i64::MAX, |last| last.record.at.as_microsecond());
            let query = sqlx::query("SELECT * FROM runs WHERE started_at > $1 AND started_at <= $2");
            for row in query.bind(walk.at).bind(until).fetch_all(&mut *transaction).await? {
                let run = Run::from_row(&row)?;
                walk.open.insert(run.id.clone(), (run, Vec::new()));
            }
            if entries.is_empty() {
                break;
            }
            for entry in entries {
                walk.step(entry)?;
                if earlier.is_some_and(|earlier| earlier.seq == walk.seq && earlier.mac != walk.mac) {
                    return Err(broken(walk.seq, "is not the head that was given: the journal was rewritten"));
                }
            }
        }
        let known = head.as_ref().map_or(0, |(seq, _)| *seq).max(earlier.map_or(0, |earlier| earlier.seq));
        if known > walk.seq {
            return Err(StoreError::Broken(format!("it was cut off after entry {}, but reached {known}", walk.seq)));
        }
        if head != Some((walk.seq, walk.mac.clone())) {
            return Err(StoreError::Broken("its head is not its last entry".into()));
        }
        if let Some(id) = walk.open.keys().next() {
            return Err(edited(id));
        }
        let rows: i64 = sqlx::query_scalar("SELECT count(*) FROM runs").fetch_one(&mut *transaction).await?;
        if u64::try_from(rows) != Ok(walk.runs) {
            return Err(StoreError::Broken("the row of a run that never was has been added".into()));
        }
        let undone: Vec<Mark> = sqlx::query_as("SELECT run, change FROM undone").fetch_all(&mut *transaction).await?;
        if undone.into_iter().collect::<HashSet<_>>() != walk.undone {
            return Err(StoreError::Broken("the index of undone changes was edited".into()));
        }
        if walk.last_erased > walk.pruned_through {
            return Err(broken(walk.last_erased, "lost its body, and not by `audit prune`"));
        }
        let head = Head { seq: walk.seq, mac: walk.mac };
        Ok(Verified { entries: head.seq, runs: walk.runs, erased: walk.erased, head })
    }

    /// Erases the bodies of the entries before a time. A run is erased wholly or not at all.
    pub async fn prune(&self, owner: &Owner, before: Timestamp) -> Result<Pruned, StoreError> {
        self.sweep().await?;
        let mut before = before.min(Timestamp::now()).as_microsecond();
        let straddling = "SELECT started_at FROM runs WHERE started_at < $1 \
                          AND (finished_at IS NULL OR finished_at >= $1) ORDER BY started_at LIMIT 1";
        while let Some(start) = sqlx::query_scalar(straddling).bind(before).fetch_optional(&self.pool).await? {
            before = start;
        }
        let last = sqlx::query_scalar("SELECT seq FROM entries WHERE at < $1 ORDER BY seq DESC LIMIT 1").bind(before);
        let Some(through) = last.fetch_optional(&self.pool).await? else { return Ok(Pruned { erased: 0, through: 0 }) };
        // Declared first, so that the chain verifies however far the erasing gets.
        self.note(owner, Event { kind: Kind::Pruned, facts: json!({"through": through}), body: None }).await?;
        let first = sqlx::query_scalar("SELECT seq FROM entries WHERE body IS NOT NULL ORDER BY seq LIMIT 1");
        let first: i64 = first.fetch_optional(&self.pool).await?.unwrap_or(i64::MAX);
        let mut erased = 0;
        for from in (first..=through).step_by(PAGE as usize) {
            let erase = sqlx::query("UPDATE entries SET body = NULL WHERE seq BETWEEN $1 AND $2 AND body IS NOT NULL");
            erased += erase.bind(from).bind(through.min(from + PAGE - 1)).execute(&self.pool).await?.rows_affected();
        }
        sqlx::query("DELETE FROM plans WHERE EXISTS (SELECT 1 FROM runs WHERE plan = plans.id AND finished_at < $1)")
            .bind(before)
            .execute(&self.pool)
            .await?;
        if self.is_sqlite {
            // The log still holds the pages as they were.
            sqlx::query("PRAGMA wal_checkpoint(TRUNCATE)").execute(&self.pool).await?;
        }
        Ok(Pruned { erased, through })
    }
}
