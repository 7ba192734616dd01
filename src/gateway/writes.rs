//! The one door for writes.

use serde_json::{Value, json};

use super::{Call, Gateway, input::Input, route::Turn};
use crate::{
    call::{Code, Failure},
    manifest::{Access, WriteMode},
};

impl Gateway {
    /// Previews a write, or with `apply` sends it.
    pub(super) async fn write(&self, call: Call, apply: bool) -> Result<Value, Failure> {
        if !apply {
            return Ok(json!({"applied": false, "changes": [{"request": call.preview()}]}));
        }
        if call.ready().writes.mode != WriteMode::Immediate {
            return Err(Failure::new(Code::WritesDisabled, "`apply` needs writes.mode: immediate"));
        }
        if call.caller.access != Access::Write {
            return Err(Failure::new(Code::Forbidden, "this token may only read"));
        }
        let sent = call.send().await?;
        sent.exchange().succeeded()?;
        Ok(sent.exchange().summary(self.result_bytes()).into())
    }

    pub(super) async fn write_tool(&self, _: &mut Turn<'_>, name: &str, _: Input) -> Result<Value, Failure> {
        Err(Failure::new(Code::WritesDisabled, format!("`{name}` is not offered")))
    }
}
