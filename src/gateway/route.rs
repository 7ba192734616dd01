//! Takes a tool call to its use case, and accounts for it in logs, metrics and traces.

use std::{pin::pin, time::Instant};

use serde_json::{Map, Value};

use super::{Gateway, call::Found, input::Input};
use crate::{
    auth::Caller,
    call::{Code, Failure, Output, SecretFields, shrink},
    lanes::leave_lane,
    manifest::{BUILT_IN_TOOLS, Dispatcher},
    telemetry::{FREQUENT, metrics, traces::Span},
};

/// One tool call in progress.
pub(super) struct Turn<'a> {
    pub caller: &'a Caller,
    /// The operation that it turned out to be about.
    pub subject: Option<Found>,
}

impl Gateway {
    /// Whether any caller has a tool of this name.
    pub fn has_tool(&self, name: &str) -> bool {
        BUILT_IN_TOOLS.contains(&name) || self.dispatcher(name).is_some() || self.direct_tool(name).is_some()
    }

    pub(super) fn dispatcher(&self, name: &str) -> Option<&Dispatcher> {
        self.manifest.spec.dispatchers.iter().find(|dispatcher| dispatcher.name == name)
    }

    fn direct_tool(&self, name: &str) -> Option<Found> {
        self.targets.iter().find_map(|target| {
            let ready = target.ready().ok()?;
            Some(Found { target: target.clone(), index: *ready.direct_tools.get(name)?, ready })
        })
    }

    pub async fn call_tool(
        &self,
        caller: &Caller,
        name: &str,
        arguments: Map<String, Value>,
    ) -> Result<Output, Failure> {
        if !self.has_tool(name) {
            return Err(self.bounded(Failure::new(Code::UnknownOperation, format!("there is no tool `{name}`"))));
        }
        let (started, span) = (Instant::now(), Span::serving(|| format!("tools/call {name}")));
        let mut turn = Turn { caller, subject: None };
        let outcome = match self.count_call(caller, started) {
            Ok(()) => span.around(pin!(self.route(&mut turn, name, Input::new(arguments)))).await,
            Err(failure) => Err(failure),
        };

        let subject = turn.subject.as_ref();
        let (target, operation) =
            subject.map_or(("", name), |found| (found.target.name(), &found.entry().operation().key));
        let (code, took) = (outcome.as_ref().err().map(|failure| failure.code.to_string()), started.elapsed());
        span.note("gen_ai.tool.name", name);
        span.note("gatewright.target", target);
        span.note("gatewright.operation", operation);
        code.iter().for_each(|code| span.fail(code));
        metrics::call(target, operation, code.as_deref(), took);
        let duration_us = u64::try_from(took.as_micros()).unwrap_or(u64::MAX);
        let caller = &*caller.id;
        tracing::info!(name: FREQUENT, caller, tool = name, target, operation, error = code, duration_us, "call");
        outcome.map_err(|failure| self.bounded(failure))
    }

    async fn route(&self, turn: &mut Turn<'_>, name: &str, mut input: Input) -> Result<Output, Failure> {
        let caller = turn.caller;
        if name == "call_operation" {
            let (key, target) = (input.required_text("operation"), input.text("target"));
            let address = [("operation", Some(&key)), ("target", target.as_ref())];
            let found = || self.find(caller, target.as_deref(), &key);
            return self.run(turn, found, &address, input).await;
        } else if let Some(dispatcher) = self.dispatcher(name) {
            return Box::pin(self.dispatch(turn, dispatcher, input)).await;
        } else if let Some(found) = self.direct_tool(name) {
            return Box::pin(self.run(turn, || Ok(found), &[], input)).await;
        }
        leave_lane().await;
        let result = match name {
            "search_operations" => self.search(caller, input)?,
            "describe_operation" => self.describe(caller, input)?,
            "health" => Box::pin(self.health(caller, input)).await?,
            _ => Box::pin(self.write_tool(turn, name, input)).await?,
        };
        Ok(self.output(result))
    }

    /// Reads, or plans a write. `address` holds the arguments that chose the operation.
    pub(super) async fn run(
        &self,
        turn: &mut Turn<'_>,
        found: impl FnOnce() -> Result<Found, Failure>,
        address: &[(&str, Option<&String>)],
        mut input: Input,
    ) -> Result<Output, Failure> {
        let (arguments, mut view, apply) = (input.arguments(), input.view(), input.flag("apply"));
        input.finish()?;
        let found = turn.subject.insert(found()?).clone();
        if found.is_write(&arguments) {
            return Box::pin(self.write(turn.caller, &found, arguments, apply)).await;
        }
        let (call, asked) = if found.is_tailored_read() {
            // It may read many pages, and analyse them.
            leave_lane().await;
            let (call, asked) = Box::pin(self.tailor(turn.caller, found, arguments, &mut view)).await?;
            (call, Some(asked))
        } else {
            (self.prepare_found(turn.caller, found, arguments)?, None)
        };
        // Its arguments may have made a write of it.
        if !call.is_read {
            return Box::pin(self.write(turn.caller, &call.found, call.arguments, apply)).await;
        }
        if self.manifest.spec.writes.journal_reads {
            Box::pin(self.journal_read(&call)).await?;
        }
        let address: Vec<_> = address.iter().filter_map(|(name, value)| Some((*name, (*value)?.as_str()))).collect();
        match asked {
            Some(asked) => Box::pin(self.tailored_result(&call, asked, &view, &address)).await,
            None => call.send_now().await?.exchange().result(&view, &address),
        }
    }

    /// A result that the gateway wrote itself. It may quote a description, which may quote a secret.
    pub(super) fn output(&self, mut result: Value) -> Output {
        self.masker.value(&mut result, SecretFields::Shown);
        shrink(&mut result, self.result_bytes());
        result.into()
    }

    /// A failure may quote the caller's arguments, which can be of any length and hold anything.
    fn bounded(&self, failure: Failure) -> Failure {
        let Failure { code, message, hint, details } = failure;
        let mut parts = Value::Object(*details);
        (parts["message"], parts["hint"]) = (message.into(), hint.into());
        self.masker.value(&mut parts, SecretFields::Shown);
        shrink(&mut parts, self.result_bytes() - 64);
        let mut details = if let Value::Object(details) = parts { details } else { Map::new() };
        let mut text = |name| details.shift_remove(name).and_then(|text| text.as_str().map(String::from));
        Failure { code, message: text("message").unwrap_or_default(), hint: text("hint"), details: details.into() }
    }
}
