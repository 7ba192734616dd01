//! The one door for writes: planning, applying, rolling back, and the journal.
//!
//! A write goes through `planner` and `kept`, and once it is applied through `apply`, `recheck`, `runner`
//! and `report`. `rollback` is a second planner, whose plans go the same way.

mod apply;
mod approval;
mod expand;
mod history;
mod kept;
mod ledger;
mod lookups;
mod observe;
mod page;
mod planner;
mod recheck;
mod recorded;
mod report;
mod reverse;
mod review;
mod rollback;
mod runner;
mod source;
mod survey;
mod task;
mod tools;
mod webhook;

pub use apply::{lost_track, with_progress};
pub use approval::{Decision, Standing};
pub use history::{heading as run_heading, whole_run};
pub use kept::Kept;
pub use ledger::Ledger;
pub use recorded::{Recorded, stopped_by};
pub use review::{LONGEST_NOTE, MOST_PLANS, Review};
pub use rollback::Rollback;
use serde_json::{Value, json};
pub use source::StoreSource;
pub use tools::{change_of_run, moment};
pub(super) use webhook::Webhook;

use super::{Call, Gateway, Ready, call::Found};
use crate::{
    auth::Caller,
    call::{Arguments, Code, Failure, Output, Payload, Request},
    catalog::Lookup,
    lanes::leave_lane,
    manifest::{Access, WriteMode},
    plan::{Account, Address, Change, Rules, Stale, Veil, Watch, Write, without_uploads},
    store::{Event, Kind, Owner},
};

impl Gateway {
    /// Plans one write and, with `apply`, applies that plan.
    pub(super) async fn write(
        &self,
        caller: &Caller,
        found: &Found,
        arguments: Arguments,
        apply: bool,
    ) -> Result<Output, Failure> {
        leave_lane().await;
        if apply {
            if found.ready.writes.mode != WriteMode::Immediate {
                return Err(Failure::new(Code::WritesDisabled, "`apply` needs writes.mode: immediate")
                    .hint("Call without `apply` for a plan."));
            }
            may_write(caller)?;
        }
        let address = Address { operation: found.entry().operation().key.clone(), arguments };
        let change = Change { target: Some(found.target.name().into()), address, ..Change::default() };
        let plan = self.plan(caller, vec![change], None).await?;
        let kept = self.keep(caller, &plan).await?;
        let (Some(kept), true) = (&kept, apply) else {
            return Ok(self.output(self.page(caller, &plan, kept.as_ref(), 0)));
        };
        let summary = plan.summary();
        // The run reads the stored plan, and this one may hold an upload.
        drop(plan);
        let mut result = self.apply(caller, &kept.id, &summary, false).await?;
        // The reply is where a read has it.
        for key in ["status", "content_type", "headers", "encoding", "body"] {
            let change = result.pointer_mut("/changes/0").and_then(Value::as_object_mut);
            if let Some(value) = change.and_then(|change| change.shift_remove(key)) {
                result[key] = value;
            }
        }
        Ok(self.output(result))
    }

    /// Records a read before it is sent.
    pub(super) async fn journal_read(&self, call: &Call) -> Result<(), Failure> {
        let facts = json!({"target": call.ready().name, "operation": call.entry().operation().key});
        let event = Event { kind: Kind::Read, facts, body: Some(json!({"path": call.arguments.path})) };
        Ok(self.store().await?.note(&self.owner(&call.caller), event).await?)
    }

    pub fn owner(&self, caller: &Caller) -> Owner {
        Owner { gateway: self.full_name.clone(), caller: caller.id.to_string() }
    }

    /// Checks a call that a plan holds. `removes` is for the undo of a create, which is the one
    /// delete that needs no `allowDestructive`.
    fn prepare_planned(
        &self,
        caller: &Caller,
        target: &str,
        address: &Address,
        removes: bool,
    ) -> Result<Call, Failure> {
        let found = self.locate(caller, target, &address.operation)?;
        self.prepare_waiving(caller, found, address.arguments.clone(), removes)
    }

    /// An operation within a target's reach, whatever its effect.
    fn locate(&self, caller: &Caller, target: &str, key: &str) -> Result<Found, Failure> {
        let gone =
            || Failure::new(Code::Forbidden, format!("`{key}` of target `{target}` is not offered by this gateway"));
        let target = self.targets_for(caller, Some(target))?.pop().ok_or_else(gone)?.clone();
        let ready = target.ready()?;
        let Lookup::Found(entry) = ready.catalog.find(key) else { return Err(gone()) };
        Ok(Found { index: entry.operation().index, target, ready })
    }
}

impl Ready {
    fn admit_writes(&self, caller: &Caller) -> Result<(), Failure> {
        if self.writes.mode == WriteMode::Disabled {
            return Err(Failure::new(Code::WritesDisabled, format!("writes to `{}` are disabled", self.name))
                .hint("Only the gateway's owner can change that, with writes.mode."));
        }
        may_write(caller)
    }
}

fn may_write(caller: &Caller) -> Result<(), Failure> {
    if caller.access == Access::Read { Err(Failure::new(Code::Forbidden, "this token may only read")) } else { Ok(()) }
}

impl Found {
    /// Whether a call is a write whatever else its check finds, so that it is the planner's to check.
    pub(super) fn is_write(&self, arguments: &Arguments) -> bool {
        let entry = self.entry();
        if entry.only_reads(entry.effect()) {
            return false;
        } else if !entry.reads_with_some_arguments() {
            return true;
        }
        let mut mended = without_uploads(arguments);
        self.check(&mut mended).ok();
        !entry.only_reads(entry.effect_with(&json!(mended)))
    }
}

impl Call {
    pub(super) fn address(&self) -> Address {
        Address { operation: self.entry().operation().key.clone(), arguments: self.arguments.clone() }
    }

    /// For the calls that rules name, which need no upload.
    fn light_address(&self) -> Address {
        Address { operation: self.entry().operation().key.clone(), arguments: without_uploads(&self.arguments) }
    }

    fn shown_request(&self, account: &Account) -> Value {
        let mut request = self.preview();
        request.get_mut("body").into_iter().for_each(|body| Veil::of(account).cover(body));
        request
    }

    /// Where the request goes, and as which media types. The description has a say in both.
    fn destination(&self) -> String {
        let Request { path, query, headers, payload, .. } = &self.request;
        let base_url = self.request.base_url_or(&self.ready().base_url);
        let mut types = vec![headers.get(http::header::CONTENT_TYPE).and_then(|name| name.to_str().ok())];
        if let Payload::Multipart(parts) = payload {
            types.extend(parts.iter().map(|part| part.media_type.as_deref()));
        }
        json!([base_url, path, query, types]).to_string()
    }

    fn rules(&self) -> Rules<'_> {
        Rules::of(self.entry(), &self.arguments)
    }

    fn as_write(&self, gateway: &Gateway) -> Write<'_> {
        let catalog = &self.ready().catalog;
        Write::new(catalog, self.entry(), &self.arguments, self.effect, &self.masker(), gateway.digest_key())
    }
}

/// The fields that are not as planned, each marked with the members of `whose`.
fn stale_fields(whose: &Value, watch: Option<&Watch>, stale: &[Stale]) -> Vec<Value> {
    let marked = |stale: &Stale| {
        let mut field = whose.clone();
        let [expected, found] = Veil::pair(watch, &stale.field, [stale.expected.clone(), stale.found.clone()]);
        (field["field"], field["expected"], field["found"]) = (json!(stale.field), expected, found);
        crate::plan::drop_digests(&mut field);
        crate::call::shrink(&mut field, 600);
        field
    };
    stale.iter().map(marked).collect()
}

fn stale_plan(fields: Vec<Value>) -> Failure {
    let names: indexmap::IndexSet<_> = fields.iter().filter_map(|field| field["field"].as_str()).collect();
    let names = names.into_iter().take(10).collect::<Vec<_>>().join(", ");
    Failure::new(Code::StalePlan, format!("what the plan touches is not as expected: {names}"))
        .hint("Look at what changed, and plan again.")
        .with("fields", fields)
}

/// Whether it can be the id of a plan or a run, and so is worth asking the database for.
fn is_id(text: &str) -> bool {
    text.len() <= 64 && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}
