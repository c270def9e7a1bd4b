//! Limits guessing. Failures are counted for each guesser, a minute at a time, in bounded memory.

use std::hash::{BuildHasher, Hash, RandomState};
use std::net::IpAddr;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

const WINDOW: Duration = Duration::from_secs(60);
/// Guessers share these counts by a secret hash. A flood of them makes the limit stricter, and never lifts it.
const SLOTS: usize = 1 << 16;

pub struct Attempts {
    limit: u32,
    hasher: RandomState,
    window: Mutex<Window>,
}

struct Window {
    began: Instant,
    counts: Vec<u32>,
}

impl Attempts {
    pub fn per_minute(limit: u32) -> Self {
        Self {
            limit,
            hasher: RandomState::new(),
            window: Mutex::new(Window { began: Instant::now(), counts: Vec::new() }),
        }
    }

    /// Counts an attempt before it is judged, so that parallel ones cannot slip past. The error is how long to wait.
    pub fn begin(&self, guesser: impl Hash, now: Instant) -> Result<(), Duration> {
        let mut window = self.window.lock();
        if window.counts.is_empty() || now >= window.began + WINDOW {
            *window = Window { began: now, counts: vec![0; SLOTS] };
        }
        let ends = window.began + WINDOW;
        let count = &mut window.counts[self.slot(guesser)];
        if *count >= self.limit {
            return Err(ends - now);
        }
        *count += 1;
        Ok(())
    }

    /// How long `guesser` must wait, if they are at the limit. It counts nothing.
    pub fn wait_for(&self, guesser: impl Hash, now: Instant) -> Option<Duration> {
        let window = self.window.lock();
        window.counts.get(self.slot(guesser)).filter(|&&count| count >= self.limit)?;
        (window.began + WINDOW).checked_duration_since(now)
    }

    /// Takes back an attempt that was right.
    pub fn succeeded(&self, guesser: impl Hash) {
        if let Some(count) = self.window.lock().counts.get_mut(self.slot(guesser)) {
            *count = count.saturating_sub(1);
        }
    }

    fn slot(&self, guesser: impl Hash) -> usize {
        self.hasher.hash_one(guesser) as usize % SLOTS
    }
}

/// One subscriber holds a whole /64 of IPv6, so that is one guesser.
pub fn network_of(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V4(_) => address,
        IpAddr::V6(address) => IpAddr::V6((address.to_bits() >> 64 << 64).into()),
    }
}
