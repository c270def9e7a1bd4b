//! Adds entries to a shard's inbox. Writers cannot outrun the flushing, so an inbox stays small enough to read.

use std::sync::Arc;
use std::time::{Duration, Instant};

use firn_core::UnixMillis;

use crate::caches::Caches;
use crate::inbox::{self, Note};
use crate::tables::{Entry, Tables};
use crate::worker::Worker;
use crate::{Error, Result};

const WRITE_WITHIN: Duration = Duration::from_secs(20);
const FULL_INBOX_PAUSE: Duration = Duration::from_millis(20);
const NOTES_AN_ENTRY: usize = 16_384;
/// Other processes fill the same epoch, so a writer asks for its weight each time that it has added this much.
const WEIGH_EVERY: u64 = inbox::FULL / 8;

/// What a process knows of how full an epoch is.
#[derive(Clone, Copy, Default)]
pub(crate) struct Filling {
    epoch: i64,
    weight: u64,
    /// The part of `weight` that it has added since it last asked.
    unweighed: u64,
}

pub(crate) struct Writer<'a> {
    pub tables: Arc<dyn Tables>,
    pub caches: &'a Arc<Caches>,
}

impl Writer<'_> {
    /// `entry` is made anew for each epoch that is tried, and is `None` if there is nothing to write.
    pub async fn put<F: Future<Output = Result<Option<Entry>>>>(
        &self,
        entry: impl Fn() -> F,
    ) -> Result<bool> {
        let deadline = Instant::now() + WRITE_WITHIN;
        let mut epoch = self.tables.open_epoch().await?;
        while Instant::now() < deadline {
            if self.is_full(epoch).await? {
                let flush = move |worker: &Worker| worker.flush(UnixMillis::now(), epoch);
                if !Worker::run(self.tables.clone(), self.caches.clone(), flush).await? {
                    tokio::time::sleep(FULL_INBOX_PAUSE).await;
                }
                epoch = self.tables.open_epoch().await?;
                continue;
            }
            let Some(entry) = entry().await? else { return Ok(false) };
            let weight = entry.weight;
            self.tables.put_entry(epoch, entry).await?;
            self.note_written(epoch, weight);
            if std::mem::replace(&mut epoch, self.tables.open_epoch().await?) == epoch {
                return Ok(true);
            }
        }
        Err(Error::Unconfirmed("the inbox of the statistics stayed full".into()))
    }

    pub async fn put_notes(&self, notes: &[Note]) -> Result<()> {
        for notes in notes.chunks(NOTES_AN_ENTRY) {
            self.put(|| async { Ok(Some(Note::entry(notes))) }).await?;
        }
        Ok(())
    }

    async fn is_full(&self, epoch: i64) -> Result<bool> {
        let filling = &self.caches.of(self.tables.shard()).filling;
        let known = *filling.lock();
        if known.epoch != epoch || known.weight >= inbox::FULL || known.unweighed < WEIGH_EVERY {
            return Ok(known.epoch == epoch && known.weight >= inbox::FULL);
        }
        filling.lock().unweighed = 0;
        let weight = self.tables.weight(epoch).await?;
        let mut known = filling.lock();
        if known.epoch == epoch {
            known.weight = known.weight.max(weight);
        }
        Ok(weight >= inbox::FULL)
    }

    fn note_written(&self, epoch: i64, weight: u64) {
        let mut filling = self.caches.of(self.tables.shard()).filling.lock();
        // A slow writer may come with the epoch before. Only a restore goes back further.
        if filling.epoch == epoch + 1 {
            return;
        }
        if filling.epoch != epoch {
            *filling = Filling { epoch, ..Filling::default() };
        }
        filling.weight += weight;
        filling.unweighed += weight;
    }
}
