//! Turns at work that is costly. A key queues behind its own requests first, so it delays others by few turns.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use firn_core::Id;
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit};

pub struct Turns {
    /// In the plural, such as "reports".
    what: &'static str,
    in_all: usize,
    for_a_key: usize,
    patience: Duration,
    shared: Semaphore,
    /// It holds only keys that were valid at some time, so it needs no sweeping.
    own: Mutex<BTreeMap<Id, Weak<Semaphore>>>,
}

/// Held for as long as the work goes on.
pub struct Turn {
    _own: OwnedSemaphorePermit,
    _shared: SemaphorePermit<'static>,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "no turn came within {patience:?}: the limit for {what} at once is {for_a_key} for a key, and {in_all} in all"
)]
pub struct NoTurn {
    what: &'static str,
    in_all: usize,
    for_a_key: usize,
    pub patience: Duration,
}

impl Turns {
    pub const fn new(what: &'static str, in_all: usize, for_a_key: usize, patience: Duration) -> Self {
        Self {
            what,
            in_all,
            for_a_key,
            patience,
            shared: Semaphore::const_new(in_all),
            own: Mutex::new(BTreeMap::new()),
        }
    }

    pub async fn take(&'static self, key: Id) -> Result<Turn, NoTurn> {
        let taking = async {
            let own = self.of(key).acquire_owned().await.ok()?;
            Some(Turn { _own: own, _shared: self.shared.acquire().await.ok()? })
        };
        let &Self { what, in_all, for_a_key, patience, .. } = self;
        tokio::time::timeout(patience, taking).await.ok().flatten().ok_or(NoTurn {
            what,
            in_all,
            for_a_key,
            patience,
        })
    }

    fn of(&self, key: Id) -> Arc<Semaphore> {
        let mut own = self.own.lock();
        let known = own.entry(key).or_default();
        known.upgrade().unwrap_or_else(|| {
            let new = Arc::new(Semaphore::new(self.for_a_key));
            *known = Arc::downgrade(&new);
            new
        })
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn a_key_with_a_long_queue_is_passed_by_the_next_key() {
        static TURNS: Turns = Turns::new("tests", 2, 1, Duration::from_millis(50));
        let [greedy, other, third] = [1, 2, 3].map(Id::from_bits);
        let _held = TURNS.take(greedy).await.ok().unwrap();
        let mut queue: Vec<_> = (0..10).map(|_| TURNS.take(greedy).boxed()).collect();
        assert!(queue.iter_mut().all(|waiting| waiting.now_or_never().is_none()));
        let passed = TURNS.take(other).now_or_never().unwrap().ok().unwrap();
        assert!(TURNS.take(third).await.err().unwrap().to_string().contains("2 in all"));
        drop(passed);
        assert!(TURNS.take(third).await.is_ok());
    }
}
