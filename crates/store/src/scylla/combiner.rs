//! Lets callers that come at once share a write. A lone caller waits for nobody.

use parking_lot::Mutex;
use tokio::sync::{Semaphore, oneshot};

use crate::{Result, StoreError};

const MAX_GROUP: usize = 256;

type Waiting<T> = (T, oneshot::Sender<Result<(), String>>);

pub(super) struct Combiner<T> {
    waiting: Mutex<Vec<Waiting<T>>>,
    turn: Semaphore,
}

impl<T> Default for Combiner<T> {
    fn default() -> Self {
        Self { waiting: Mutex::default(), turn: Semaphore::new(1) }
    }
}

impl<T> Combiner<T> {
    /// Returns once some caller's `write` has had `item`, with all that gathered while the write before it ran.
    pub async fn submit<F>(&self, item: T, write: impl Fn(Vec<T>) -> F) -> Result<()>
    where
        F: Future<Output = Result<()>>,
    {
        let (sender, mut outcome) = oneshot::channel();
        self.waiting.lock().push((item, sender));
        let outcome = loop {
            let _turn = tokio::select! {
                biased;
                outcome = &mut outcome => break outcome,
                turn = self.turn.acquire() => turn,
            };
            let (items, callers): (Vec<_>, Vec<_>) = {
                let mut waiting = self.waiting.lock();
                let count = waiting.len().min(MAX_GROUP);
                waiting.drain(..count).unzip()
            };
            if !items.is_empty() {
                let written = write(items).await.map_err(|error| firn_core::error::causes(&error));
                callers.into_iter().for_each(|caller| _ = caller.send(written.clone()));
            }
        };
        let outcome = outcome.unwrap_or_else(|_| Err("the caller that carried the write gave up".into()));
        outcome.map_err(|cause| StoreError::Unknown(cause.into()))
    }
}

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;

    use super::*;

    #[tokio::test]
    async fn callers_that_wait_share_the_next_write_and_its_outcome() {
        let (combiner, groups) = (Combiner::default(), Mutex::new(Vec::new()));
        let write = async |items: Vec<usize>| {
            tokio::task::yield_now().await;
            groups.lock().push(items.len());
            if items.contains(&299) { Err(StoreError::NotSent("down".into())) } else { Ok(()) }
        };
        let outcomes = join_all((0..300).map(|item| combiner.submit(item, &write))).await;
        assert_eq!(*groups.lock(), [1, 256, 43]);
        assert_eq!(outcomes.iter().position(Result::is_err), Some(257));
        assert!(outcomes[257..].iter().all(Result::is_err));
    }
}
