//! Rate and concurrency limits. The counts outlive a reload, and each check is handed the limits in force.

mod gate;
mod meter;
#[cfg(test)]
mod tests;

use std::{
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

pub(super) use self::gate::Gate;
use self::{
    gate::Ticket,
    meter::{Meter, Recent},
};
use super::{Call, Gateway};
use crate::{
    auth::Caller,
    call::{Code, Failure},
    manifest::Allowance,
};

/// How long a step of a plan or a run keeps trying for its turn.
const PATIENCE: Duration = Duration::from_secs(60);

/// The limit that was reached.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Busy {
    /// With the time until the next call would pass.
    CallerRate(Duration),
    TargetRate(Duration),
    CallerConcurrency,
    TargetConcurrency,
}

impl Busy {
    fn known_wait(self) -> Option<Duration> {
        match self {
            Self::CallerRate(wait) | Self::TargetRate(wait) => Some(wait),
            Self::CallerConcurrency | Self::TargetConcurrency => None,
        }
    }

    fn failure(self, target: &str, limit: Allowance) -> Failure {
        let (calls, per, concurrent) = (limit.calls, humantime::format_duration(limit.per), limit.concurrent);
        let message = match self {
            Self::CallerRate(_) => format!("you are over your limit of {calls} calls per {per}"),
            Self::TargetRate(_) => format!("target `{target}` is over its limit of {calls} requests per {per}"),
            Self::CallerConcurrency => format!("you are at your limit of {concurrent} requests at once to `{target}`"),
            Self::TargetConcurrency => format!("target `{target}` is at its limit of {concurrent} requests at once"),
        };
        let seconds = self.known_wait().map_or(1, |wait| wait.as_secs() + u64::from(wait.subsec_nanos() > 0));
        Failure::new(Code::RateLimited, message)
            .hint(format!("Nothing was sent. Wait {seconds} s, then call again."))
            .with("retry_after_seconds", seconds)
    }
}

/// How fast each caller has been calling.
#[derive(Default)]
pub(super) struct CallRates(Mutex<Recent<Meter>>);

impl CallRates {
    fn count(&self, caller: &Arc<str>, limit: Allowance, now: Instant) -> Result<(), Busy> {
        let mut meters = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        meters.sweep(now, |meter| meter.is_spent(now));
        let meter = meters.of(caller);
        match meter.wait(limit, 1, now) {
            Duration::ZERO => {
                meter.add(limit, 1, now);
                Ok(())
            }
            wait => Err(Busy::CallerRate(wait)),
        }
    }
}

impl Gateway {
    /// Counts a tool call against its caller's rate.
    pub(super) fn count_call(&self, caller: &Caller, now: Instant) -> Result<(), Failure> {
        let limit = self.manifest.spec.limits.of_caller();
        self.call_rates.count(&caller.id, limit, now).map_err(|busy| busy.failure("", limit))
    }
}

impl Call {
    /// A place among the target's requests, held until it is dropped. A patient call waits where
    /// another is refused, so that a limit slows a batch down and does not break it off.
    pub(super) async fn turn(&self, is_patient: bool) -> Result<Ticket<'_>, Failure> {
        let target = &self.found.target;
        let (own, shared) = (self.limits.of_caller(), self.limits.of_target(target.spec().limits));
        let mut patience = if is_patient { PATIENCE } else { Duration::ZERO };
        loop {
            let asked = Instant::now();
            let busy = match target.recipe.gate.enter(&self.caller.id, own.concurrent, shared, asked).await {
                Ok(ticket) => return Ok(ticket),
                Err(busy) => busy,
            };
            let pause = busy.known_wait().unwrap_or_default() + Duration::from_millis(fastrand::u64(5..50));
            let limit = if busy == Busy::CallerConcurrency { own } else { shared };
            patience =
                patience.checked_sub(pause + asked.elapsed()).ok_or_else(|| busy.failure(target.name(), limit))?;
            tokio::time::sleep(pause).await;
        }
    }
}
