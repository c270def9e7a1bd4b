//! The engine's calls. `firn_store::clicks::ClickStore` says what each one promises.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use firn_core::stats::{Block, Quarter};
use firn_core::{Domain, Link, UnixMillis};
use futures_util::stream::{self, BoxStream};
use futures_util::{FutureExt, StreamExt};
use tokio::sync::{Semaphore, mpsc};

use crate::caches::Caches;
use crate::error::busy;
use crate::inbox::{self, Note, Packed};
use crate::manifest::Manifest;
use crate::tables::{Entry, Tables};
use crate::view::View;
use crate::worker::Worker;
use crate::{Batch, Enough, Expiry, Position, Question, Rank, Ranked, Report};
use crate::{Error, Result};

/// Each holds the inbox in memory.
const READS_AT_ONCE: usize = 4;
const READ_WITHIN: Duration = Duration::from_secs(100);
const WRITE_WITHIN: Duration = Duration::from_secs(20);
const FULL_INBOX_PAUSE: Duration = Duration::from_millis(10);
const NOTES_AN_ENTRY: usize = 16_384;

pub struct Engine {
    tables: Arc<dyn Tables>,
    caches: Arc<Caches>,
    read_turns: Semaphore,
}

impl Engine {
    pub fn over(tables: impl Tables) -> Self {
        Self { tables: Arc::new(tables), caches: Arc::default(), read_turns: Semaphore::new(READS_AT_ONCE) }
    }

    pub async fn record(&self, batch: Batch) -> Result<bool> {
        let batch = Packed::new(batch);
        let entry = || async {
            let counted = self.tables.counted(batch.id).await?;
            Ok((counted < batch.length).then(|| batch.entry(counted)))
        };
        self.put(entry).await
    }

    pub async fn record_imported(&self, links: &[Link]) -> Result<()> {
        let imported = links.iter().filter(|link| link.imported_clicks > 0);
        self.put_notes(&imported.map(|link| Note::new(link, Some(link.imported_clicks))).collect::<Vec<_>>())
            .await
    }

    pub async fn retract_imported(&self, links: &[Link]) -> Result<()> {
        self.put_notes(&links.iter().map(|link| Note::new(link, Some(0))).collect::<Vec<_>>()).await
    }

    pub async fn purge(&self, link: &Link) -> Result<()> {
        self.put_notes(&[Note::new(link, None)]).await
    }

    pub async fn report(&self, question: Question) -> Result<Report> {
        self.read(move |view| view.report(&question)).await
    }

    pub async fn misses(&self, domains: Option<Vec<Domain>>, range: Range<Quarter>) -> Result<Report> {
        self.read(move |view| view.misses(domains.as_deref(), &range)).await
    }

    pub async fn ranking(
        &self,
        question: Question,
        after: Option<Rank>,
        limit: usize,
    ) -> Result<Vec<Ranked>> {
        self.read(move |view| view.ranking(&question, after, limit)).await
    }

    pub async fn raw_clicks(
        &self,
        question: Question,
        bots: Option<bool>,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Block> {
        self.read(move |view| view.raw_clicks(question, bots, after, limit)).await
    }

    pub async fn kept_from(&self) -> Result<Quarter> {
        Ok(Quarter::first_of_day(Manifest::decode(self.tables.manifest().await?)?.first_day))
    }

    pub async fn salt(&self, day: u32, until: UnixMillis) -> Result<[u8; 16]> {
        let salt = self.tables.salt(day, rand::random(), until).await?;
        salt.try_into().map_err(|_| Error::Corrupt("a salt is 16 bytes".into()))
    }

    pub async fn flush(&self, now: UnixMillis, enough: Enough) -> Result<()> {
        self.work(move |worker| worker.flush_if(now, enough)).await
    }

    pub async fn compact(&self, now: UnixMillis, expiry: Expiry) -> Result<()> {
        self.work(move |worker| worker.compact(now, expiry)).await
    }

    pub async fn oldest_day(&self) -> Result<Option<UnixMillis>> {
        let days = Manifest::decode(self.tables.manifest().await?)?.days(&Quarter::ALL);
        Ok(days.last().map(|&day| Quarter::first_of_day(day).start()))
    }

    pub fn backup(&self) -> BoxStream<'static, Result<Vec<u8>>> {
        let (sender, mut chunks) = mpsc::channel(4);
        let send = move |chunk| sender.blocking_send(chunk).map_err(|_| busy("the backup was abandoned"));
        let failure =
            self.work(|worker| worker.backup(send)).into_stream().filter_map(async |end| end.err().map(Err));
        stream::select(stream::poll_fn(move |context| chunks.poll_recv(context)).map(Ok), failure).boxed()
    }

    pub async fn restore(&self, chunk: Vec<u8>) -> Result<()> {
        self.work(move |worker| worker.restore(&chunk)).await
    }

    pub async fn is_empty(&self) -> Result<bool> {
        self.work(Worker::is_empty).await
    }

    fn work<R: Send + 'static, W: FnOnce(&Worker) -> Result<R> + Send + 'static>(
        &self,
        work: W,
    ) -> impl Future<Output = Result<R>> + use<R, W> {
        Worker::run(self.tables.clone(), self.caches.clone(), work)
    }

    async fn read<R: Send + 'static>(
        &self,
        read: impl FnOnce(&View<'_>) -> Result<R> + Send + 'static,
    ) -> Result<R> {
        let in_turn = async {
            let _turn = self.read_turns.acquire().await;
            self.work(|worker| read(&worker.view()?)).await
        };
        tokio::time::timeout(READ_WITHIN, in_turn).await.map_err(|_| busy("the report took too long"))?
    }

    /// `entry` is made anew for each epoch that is tried, and is `None` if there is nothing to write.
    async fn put<F: Future<Output = Result<Option<Entry>>>>(&self, entry: impl Fn() -> F) -> Result<bool> {
        let deadline = Instant::now() + WRITE_WITHIN;
        let mut epoch = self.tables.open_epoch().await?;
        while Instant::now() < deadline {
            let (written_in, weight) = *self.caches.written.lock();
            if written_in == epoch && weight >= inbox::FULL {
                // Writers cannot outrun the flushing, so the inbox stays small enough to read and to flush.
                if !self.work(move |worker| worker.flush(UnixMillis::now(), epoch)).await? {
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

    fn note_written(&self, epoch: i64, weight: u64) {
        let mut written = self.caches.written.lock();
        // A slow writer may come with the epoch before. Only a restore goes back further.
        if written.0 != epoch + 1 {
            *written = (epoch, weight + if written.0 == epoch { written.1 } else { 0 });
        }
    }

    async fn put_notes(&self, notes: &[Note]) -> Result<()> {
        for notes in notes.chunks(NOTES_AN_ENTRY) {
            self.put(|| async { Ok(Some(Note::entry(notes))) }).await?;
        }
        Ok(())
    }
}
