//! `describe_operation`.

use serde_json::{Map, Value};

use super::{Gateway, Ready, input::Input};
use crate::{
    auth::Caller,
    call::{Failure, json_size},
    catalog::{Entry, describe::describe},
};

/// Enough for nearly any operation. A deeper schema is folded, and can be asked for.
const USUAL_ROOM: usize = 8000;

impl Gateway {
    pub(super) fn describe(&self, caller: &Caller, mut input: Input) -> Result<Value, Failure> {
        let (key, target, schema) = (input.required_text("operation"), input.text("target"), input.text("schema"));
        input.finish()?;
        let found = self.find(caller, target.as_deref(), &key)?;
        let room = self.result_bytes().min(USUAL_ROOM);
        self.described(&found.ready, found.entry(), schema.as_deref(), room).map(Into::into)
    }

    pub(super) fn described(
        &self,
        ready: &Ready,
        entry: Entry<'_>,
        schema: Option<&str>,
        room: usize,
    ) -> Result<Map<String, Value>, Failure> {
        let mut described = self.headline(ready, entry);
        let room = room.saturating_sub(json_size(&described));
        let details = describe(ready.catalog.description(), entry.operation(), &ready.rules.supplied, schema, room);
        described.extend(details.map_err(|cause| Failure::invalid(cause.to_string()))?);
        Ok(described)
    }
}
