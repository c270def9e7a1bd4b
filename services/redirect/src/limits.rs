//! Click limits. A link has one call to the store in flight, and the visitors who arrive meanwhile share the next.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use firn_core::Id;
use firn_core::error::causes;
use firn_runtime::Tasks;
use firn_store::StoreError;
use firn_store::usage::UsageStore;
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use crate::cache::Unavailable;

const DEADLINE: Duration = Duration::from_secs(15);
const MAX_WAITING: usize = 4096;

pub struct Limits {
    store: Arc<dyn UsageStore>,
    tasks: Tasks,
    /// A link is here for as long as a task serves it.
    waiting: Mutex<HashMap<Id, Vec<Waiter>>>,
    places: Arc<Semaphore>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wish {
    /// To use a click up.
    Take,
    /// Only to know whether one is left.
    Look,
}

struct Waiter {
    wish: Wish,
    limit: u64,
    /// Dropped unused when the outcome is unknown.
    reply: oneshot::Sender<bool>,
    _place: OwnedSemaphorePermit,
}

impl Limits {
    pub fn new(store: Arc<dyn UsageStore>, tasks: Tasks) -> Arc<Self> {
        Arc::new(Self {
            store,
            tasks,
            waiting: Mutex::default(),
            places: Arc::new(Semaphore::new(MAX_WAITING)),
        })
    }

    /// Whether there was a click left. After an error, one may have been used up.
    pub async fn ask(self: &Arc<Self>, link: Id, limit: u64, wish: Wish) -> Result<bool, Unavailable> {
        let place = self.places.clone().try_acquire_owned().map_err(|_| Unavailable)?;
        let (reply, answer) = oneshot::channel();
        let is_first = {
            let mut waiting = self.waiting.lock();
            let is_first = !waiting.contains_key(&link);
            waiting.entry(link).or_default().push(Waiter { wish, limit, reply, _place: place });
            is_first
        };
        if is_first {
            self.tasks.spawn_until_stop("keeping a click limit", self.clone().serve(link));
        }
        answer.await.map_err(|_| Unavailable)
    }

    async fn serve(self: Arc<Self>, link: Id) -> anyhow::Result<()> {
        while let Some(waiters) = self.next_round(link) {
            let round = tokio::time::timeout(DEADLINE, self.answer(link, waiters)).await;
            if let Err(error) = round.unwrap_or_else(|late| Err(StoreError::Unknown(late.into()))) {
                tracing::warn!(%link, error = causes(&error), "cannot check a click limit");
            }
        }
        Ok(())
    }

    /// The waiters who saw the same limit as the first. Around an edit, the others have a round of their own.
    fn next_round(&self, link: Id) -> Option<Vec<Waiter>> {
        let mut waiting = self.waiting.lock();
        let queue = waiting.get_mut(&link)?;
        queue.retain(|waiter| !waiter.reply.is_closed());
        let Some(limit) = queue.first().map(|first| first.limit) else {
            waiting.remove(&link);
            return None;
        };
        Some(queue.extract_if(.., |waiter| waiter.limit == limit).collect())
    }

    async fn answer(&self, link: Id, waiters: Vec<Waiter>) -> Result<(), StoreError> {
        let limit = waiters.first().map_or(0, |first| first.limit);
        let (takers, lookers): (Vec<_>, Vec<_>) =
            waiters.into_iter().partition(|waiter| waiter.wish == Wish::Take);
        if !takers.is_empty() {
            let granted = self.store.take(link, takers.len() as u64, limit).await?;
            for (place, taker) in (0..).zip(takers) {
                let _ = taker.reply.send(place < granted);
            }
        }
        if !lookers.is_empty() {
            let is_left = self.store.used(link).await? < limit;
            for looker in lookers {
                let _ = looker.reply.send(is_left);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use async_trait::async_trait;
    use futures_util::future::join_all;

    use super::*;

    /// Usage after each write. With `loses_replies`, a write is applied and not acknowledged.
    struct Ledger {
        writes: Mutex<Vec<u64>>,
        loses_replies: bool,
    }

    #[async_trait]
    impl UsageStore for Ledger {
        async fn used(&self, _: Id) -> firn_store::Result<u64> {
            Ok(self.writes.lock().last().copied().unwrap_or(0))
        }

        async fn take(&self, id: Id, wanted: u64, limit: u64) -> firn_store::Result<u64> {
            let used = self.used(id).await?;
            let granted = wanted.min(limit.saturating_sub(used));
            self.writes.lock().push(used + granted);
            if self.loses_replies { Err(StoreError::Unknown("lost".into())) } else { Ok(granted) }
        }

        async fn forget(&self, _: Id) -> firn_store::Result<()> {
            self.writes.lock().clear();
            Ok(())
        }
    }

    /// How many of 200 visitors at once are let through, refused and told to try again, and the writes made.
    async fn crowd(loses_replies: bool) -> ([usize; 3], Vec<u64>) {
        let ledger = Arc::new(Ledger { writes: Mutex::default(), loses_replies });
        let limits = Limits::new(ledger.clone(), Tasks::here());
        let answers = join_all((0..200).map(|_| limits.ask(Id::from_bits(1), 10, Wish::Take))).await;
        let count = |wanted| answers.iter().filter(|&&answer| answer == wanted).count();
        ([Ok(true), Ok(false), Err(Unavailable)].map(count), ledger.writes.lock().clone())
    }

    #[tokio::test]
    async fn visitors_who_wait_on_one_limit_share_a_write() {
        assert_eq!(crowd(false).await, ([10, 190, 0], vec![10]));
    }

    #[tokio::test]
    async fn an_unknown_outcome_lets_nobody_through() {
        assert_eq!(crowd(true).await, ([0, 0, 200], vec![10]));
    }
}
