//! Rate limits for those who have not signed in. Memory stays fixed, whatever keys they invent.

use std::{
    hash::{BuildHasher, Hash, RandomState},
    net::{IpAddr, Ipv6Addr},
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use http::HeaderMap;

const SLOTS: usize = 4096;

/// Allows each key a burst, and then one attempt in each period.
pub struct Throttle {
    burst: u32,
    period: Duration,
    hasher: RandomState,
    start: Instant,
    /// When each slot's attempts will all have been forgotten. Keys that collide share a slot.
    slots: Mutex<Vec<Duration>>,
}

impl Throttle {
    pub fn new(burst: u32, period: Duration) -> Self {
        Self { burst, period, hasher: RandomState::new(), start: Instant::now(), slots: Mutex::default() }
    }

    /// Counts an attempt. The error is how long to wait.
    pub fn attempt(&self, key: impl Hash) -> Result<(), Duration> {
        let now = self.start.elapsed();
        self.with_slot(key, |clear_at| {
            let next = now.max(*clear_at) + self.period;
            let wait = next.saturating_sub(now + self.period * self.burst);
            if !wait.is_zero() {
                return Err(Duration::from_secs(wait.as_secs() + 1));
            }
            *clear_at = next;
            Ok(())
        })
    }

    /// Takes back an attempt that turned out well.
    pub fn forgive(&self, key: impl Hash) {
        self.with_slot(key, |clear_at| *clear_at = clear_at.saturating_sub(self.period));
    }

    fn with_slot<T>(&self, key: impl Hash, change: impl FnOnce(&mut Duration) -> T) -> T {
        let mut slots = self.slots.lock().unwrap_or_else(PoisonError::into_inner);
        slots.resize(SLOTS, Duration::ZERO);
        change(&mut slots[self.hasher.hash_one(key) as usize % SLOTS])
    }
}

/// The network that a request came from. Only a peer that could be the owner's proxy is believed
/// about that, and only about the hop that it saw itself.
pub fn network(peer: IpAddr, headers: &HeaderMap) -> IpAddr {
    let is_near = match peer.to_canonical() {
        IpAddr::V4(peer) => peer.is_loopback() || peer.is_private(),
        IpAddr::V6(peer) => peer.is_loopback() || peer.is_unique_local(),
    };
    let last_hop = || {
        let hops = headers.get_all("x-forwarded-for").iter().next_back()?.to_str().ok()?;
        hops.rsplit(',').next()?.trim().parse().ok()
    };
    match last_hop().filter(|_| is_near).unwrap_or(peer).to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}
