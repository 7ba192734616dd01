//! The help desk's records, and the rules that keep their ids consistent.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};

pub type Id = u64;

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("there is no {0} {1}")]
    NotFound(&'static str, Id),
    #[error("{0}")]
    Invalid(String),
}

#[derive(Default)]
pub struct Desk {
    pub tickets: Table<Ticket>,
    pub comments: Table<Comment>,
    pub labels: Table<Label>,
    pub people: Table<Person>,
}

impl Desk {
    pub fn get<R: Record>(&mut self, id: Id) -> Result<Row<R>, Refusal> {
        R::table(self).rows.get(&id).cloned().ok_or(Refusal::NotFound(R::NOUN, id))
    }

    pub fn create<R: Record>(&mut self, fields: Map<String, Value>) -> Result<Row<R>, Refusal> {
        let record = self.checked(fields)?;
        Ok(R::table(self).add(record, now()))
    }

    /// Replaces the given fields and keeps the rest.
    pub fn update<R: Record>(&mut self, id: Id, changes: Map<String, Value>) -> Result<Row<R>, Refusal> {
        let mut fields: Map<_, _> = serde_json::to_value(self.get::<R>(id)?.record).and_then(serde_json::from_value)?;
        fields.extend(changes);
        let row = Row { id, record: self.checked(fields)?, updated_at: now() };
        R::table(self).rows.insert(id, row.clone());
        Ok(row)
    }

    pub fn delete<R: Record>(&mut self, id: Id) -> Result<(), Refusal> {
        R::table(self).rows.remove(&id).ok_or(Refusal::NotFound(R::NOUN, id))?;
        R::drop_references(id, self);
        Ok(())
    }

    fn checked<R: Record>(&mut self, fields: Map<String, Value>) -> Result<R, Refusal> {
        let record: R = serde_json::from_value(fields.into())?;
        record.check_references(self).map_err(|missing| Refusal::Invalid(missing.to_string()))?;
        Ok(record)
    }
}

impl From<serde_json::Error> for Refusal {
    fn from(error: serde_json::Error) -> Self {
        Self::Invalid(error.to_string())
    }
}

fn now() -> Timestamp {
    Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default()
}

/// Rows in the order of their ids, which are never used twice.
pub struct Table<R> {
    rows: BTreeMap<Id, Row<R>>,
    last_id: Id,
}

impl<R> Default for Table<R> {
    fn default() -> Self {
        Self { rows: BTreeMap::new(), last_id: 0 }
    }
}

impl<R: Clone> Table<R> {
    pub fn add(&mut self, record: R, updated_at: Timestamp) -> Row<R> {
        self.last_id += 1;
        let row = Row { id: self.last_id, record, updated_at };
        self.rows.insert(row.id, row.clone());
        row
    }

    pub fn rows(&self) -> impl Iterator<Item = &Row<R>> {
        self.rows.values()
    }
}

#[derive(Clone, Serialize)]
pub struct Row<R> {
    pub id: Id,
    #[serde(flatten)]
    pub record: R,
    pub updated_at: Timestamp,
}

pub trait Record: Clone + Serialize + DeserializeOwned + Send + 'static {
    const NOUN: &'static str;

    fn table(desk: &mut Desk) -> &mut Table<Self>;

    /// The text that `q` searches.
    fn texts(&self) -> Vec<&str>;

    fn check_references(&self, _: &mut Desk) -> Result<(), Refusal> {
        Ok(())
    }

    fn drop_references(_deleted: Id, _: &mut Desk) {}
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Ticket {
    pub title: String,
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub status: Status,
    #[serde(default)]
    pub priority: Priority,
    pub assignee: Option<Id>,
    #[serde(default)]
    pub labels: Vec<Id>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Open,
    Waiting,
    Closed,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Priority {
    Low,
    #[default]
    Normal,
    Urgent,
}

impl Record for Ticket {
    const NOUN: &'static str = "ticket";

    fn table(desk: &mut Desk) -> &mut Table<Self> {
        &mut desk.tickets
    }

    fn texts(&self) -> Vec<&str> {
        vec![&self.title, &self.description]
    }

    fn check_references(&self, desk: &mut Desk) -> Result<(), Refusal> {
        self.assignee.map(|id| desk.get::<Person>(id)).transpose()?;
        self.labels.iter().try_for_each(|id| desk.get::<Label>(*id).map(drop))
    }

    fn drop_references(deleted: Id, desk: &mut Desk) {
        desk.comments.rows.retain(|_, comment| comment.record.ticket != deleted);
    }
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Comment {
    pub ticket: Id,
    pub author: Id,
    pub text: String,
}

impl Record for Comment {
    const NOUN: &'static str = "comment";

    fn table(desk: &mut Desk) -> &mut Table<Self> {
        &mut desk.comments
    }

    fn texts(&self) -> Vec<&str> {
        vec![&self.text]
    }

    fn check_references(&self, desk: &mut Desk) -> Result<(), Refusal> {
        desk.get::<Ticket>(self.ticket)?;
        desk.get::<Person>(self.author).map(drop)
    }
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Label {
    pub name: String,
    #[serde(default)]
    pub description: String,
}

impl Record for Label {
    const NOUN: &'static str = "label";

    fn table(desk: &mut Desk) -> &mut Table<Self> {
        &mut desk.labels
    }

    fn texts(&self) -> Vec<&str> {
        vec![&self.name, &self.description]
    }

    fn drop_references(deleted: Id, desk: &mut Desk) {
        for ticket in desk.tickets.rows.values_mut() {
            ticket.record.labels.retain(|id| *id != deleted);
        }
    }
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Person {
    pub name: String,
    pub team: String,
}

impl Record for Person {
    const NOUN: &'static str = "person";

    fn table(desk: &mut Desk) -> &mut Table<Self> {
        &mut desk.people
    }

    fn texts(&self) -> Vec<&str> {
        vec![&self.name, &self.team]
    }
}
