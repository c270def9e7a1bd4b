//! Look-ups by code. Those that arrive together share one trip to another thread and one snapshot, which cost several
//! times what a look-up does.

use firn_core::{Link, LinkKey};
use parking_lot::Mutex;
use tokio::sync::oneshot;

use super::{Db, rows};
use crate::{Result, StoreError};

/// So that a slow disk is read by several threads.
const MAX_A_TRIP: usize = 64;

/// A link is large, and is boxed so that it is not copied at each step of its way.
type Waiting = Vec<(LinkKey, oneshot::Sender<Result<Option<Box<Link>>>>)>;

/// Those who wait for the next trip. The first of them makes it.
#[derive(Default)]
pub(super) struct Lookups(Mutex<Waiting>);

/// If the first gives up, the others see their channels close, and ask again.
struct Lead<'a>(&'a Lookups);

impl Drop for Lead<'_> {
    fn drop(&mut self) {
        self.0.0.lock().clear();
    }
}

impl Lookups {
    pub async fn get(&self, db: &Db, key: &LinkKey) -> Result<Option<Link>> {
        loop {
            let (sender, answer) = oneshot::channel();
            let is_first = {
                let mut waiting = self.0.lock();
                waiting.push((key.clone(), sender));
                waiting.len() == 1
            };
            if is_first {
                let mut waiting = self.gather().await.into_iter();
                let count = waiting.len().div_ceil(MAX_A_TRIP);
                let trips = (0..count).map(|_| read(db, waiting.by_ref().take(MAX_A_TRIP).collect()));
                Box::pin(futures_util::future::join_all(trips)).await;
            }
            if let Ok(found) = answer.await {
                return Ok(found?.map(|link| *link));
            }
        }
    }

    /// Lets the tasks that are ready join. The snapshot is taken afterwards, so it is no older than any of their calls.
    async fn gather(&self) -> Waiting {
        let lead = Lead(self);
        tokio::task::yield_now().await;
        std::mem::forget(lead);
        std::mem::take(&mut *self.0.lock())
    }
}

async fn read(db: &Db, waiting: Waiting) {
    let (keys, senders): (Vec<_>, Vec<_>) = waiting.into_iter().unzip();
    let each = move |db: &rusqlite::Connection| {
        let mut select = db.prepare_cached(rows::SELECT_BY_CODE)?;
        let get = |key: &LinkKey| Ok(rows::get_with(&mut select, &key.domain, &key.code)?.map(Box::new));
        Ok(keys.iter().map(get).collect::<Vec<_>>())
    };
    match db.read("SELECT links", each).await {
        Ok(found) => senders.into_iter().zip(found).for_each(|(sender, found)| drop(sender.send(found))),
        Err(error) => {
            let error = std::sync::Arc::new(error);
            senders
                .into_iter()
                .for_each(|sender| drop(sender.send(Err(StoreError::NotSent(error.clone().into())))));
        }
    }
}
