//! The way in to one target, shared fairly between its callers.
//!
//! One caller alone may use the whole limit. Once the limit is reached, a caller who has had less
//! than an equal share waits for the next turn, and one who has had more is refused at once.

use std::{
    pin::pin,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use tokio::{sync::Notify, time};

use super::{
    Busy,
    meter::{Meter, Recent},
};
use crate::manifest::Allowance;

const LONGEST_WAIT: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(in crate::gateway) struct Gate {
    state: Mutex<State>,
    freed: Notify,
}

#[derive(Default)]
struct State {
    running: u32,
    waiting: u32,
    meter: Meter,
    shares: Recent<Share>,
}

#[derive(Default)]
struct Share {
    /// Running or waiting.
    held: u32,
    meter: Meter,
}

/// A request's place: in the queue at first, and then at the target.
pub(in crate::gateway) struct Ticket<'a> {
    gate: &'a Gate,
    caller: &'a Arc<str>,
    is_running: bool,
}

impl Gate {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) async fn enter<'a>(
        &'a self,
        caller: &'a Arc<str>,
        most_of_caller: u32,
        limit: Allowance,
        now: Instant,
    ) -> Result<Ticket<'a>, Busy> {
        let wait = self.state().admit(caller, most_of_caller, limit, now)?;
        let mut ticket = Ticket { gate: self, caller, is_running: wait.is_none() };
        if let Some(wait) = wait {
            let queued = Box::pin(async {
                time::sleep(wait).await;
                time::timeout(LONGEST_WAIT, ticket.start(limit.concurrent)).await
            });
            queued.await.map_err(|_| Busy::TargetConcurrency)?;
        }
        Ok(ticket)
    }
}

impl State {
    /// Gives `None` if the request runs at once, and else the least time that it waits.
    fn admit(
        &mut self,
        caller: &Arc<str>,
        most_of_caller: u32,
        limit: Allowance,
        now: Instant,
    ) -> Result<Option<Duration>, Busy> {
        self.shares.sweep(now, |share| share.held > 0 || share.meter.is_spent(now));
        let sharers = self.shares.count_with(caller);
        let share = self.shares.of(caller);
        if share.held >= most_of_caller {
            return Err(Busy::CallerConcurrency);
        }
        // Those who wait count too, so that nobody overtakes them.
        let is_full = self.running + self.waiting >= limit.concurrent;
        if is_full && share.held >= (limit.concurrent / sharers).max(1) {
            return Err(Busy::TargetConcurrency);
        }
        let wait = self.meter.wait(limit, 1, now);
        let is_owed = || sharers > 1 && wait <= LONGEST_WAIT && share.meter.wait(limit, sharers, now).is_zero();
        if !wait.is_zero() && !is_owed() {
            return Err(Busy::TargetRate(wait));
        }
        self.meter.add(limit, 1, now);
        share.meter.add(limit, sharers, now);
        share.held += 1;
        let waits = is_full || !wait.is_zero();
        *(if waits { &mut self.waiting } else { &mut self.running }) += 1;
        Ok(waits.then_some(wait))
    }
}

impl Ticket<'_> {
    async fn start(&mut self, most: u32) {
        loop {
            let mut freed = pin!(self.gate.freed.notified());
            freed.as_mut().enable();
            {
                let mut state = self.gate.state();
                if state.running < most {
                    (state.running, state.waiting, self.is_running) = (state.running + 1, state.waiting - 1, true);
                    return;
                }
            }
            freed.await;
        }
    }
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        let state = &mut *self.gate.state();
        state.shares.of(self.caller).held -= 1;
        *(if self.is_running { &mut state.running } else { &mut state.waiting }) -= 1;
        if state.waiting > 0 {
            self.gate.freed.notify_one();
        }
    }
}
