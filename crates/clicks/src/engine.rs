//! The engine's calls. `firn_store::clicks::ClickStore` says what each one promises.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use firn_core::stats::{Block, Quarter, Shard};
use firn_core::{Domain, Link, UnixMillis};
use futures_util::future::try_join_all;
use futures_util::stream::{self, BoxStream};
use futures_util::{FutureExt, StreamExt};
use rand::seq::SliceRandom;
use tokio::sync::{Semaphore, mpsc};

use crate::backup;
use crate::caches::Caches;
use crate::error::busy;
use crate::feed::{self, BadCursor, FeedEnd, FeedPage, FeedQuery};
use crate::inbox::{Note, Packed};
use crate::manifest::Manifest;
use crate::snapshot::{Snapshot, StaleRegions};
use crate::tables::{Shards, Tables};
use crate::view::View;
use crate::worker::{Purpose, Worker};
use crate::writer::Writer;
use crate::{Batch, Enough, Expiry, Position, Question, Rank, Ranked, Report};
use crate::{Error, Result};

/// Each holds the inboxes in memory.
const READS_AT_ONCE: usize = 4;
const READ_WITHIN: Duration = Duration::from_secs(100);
/// So that one slow shard does not hold up the rest.
const SHARDS_AT_ONCE: usize = 2;

#[derive(Clone)]
pub struct Engine {
    shards: Arc<dyn Shards>,
    caches: Arc<Caches>,
    read_turns: Arc<Semaphore>,
    /// Without it, a read fails unless it reaches every shard.
    stale: Option<StaleRegions>,
}

impl Engine {
    pub fn over(shards: impl Shards) -> Self {
        let (caches, read_turns) = (Caches::new(shards.page_cache_bytes()), Semaphore::new(READS_AT_ONCE));
        Self { shards: Arc::new(shards), caches: caches.into(), read_turns: read_turns.into(), stale: None }
    }

    pub fn tolerating(&self, stale: StaleRegions) -> Self {
        Self { stale: Some(stale), ..self.clone() }
    }

    pub async fn record(&self, batch: Batch) -> Result<bool> {
        let writer = self.writer(Shard::of_batch(batch.id)).await?;
        let packing = firn_pace::in_background(move || Packed::new(batch));
        let batch = packing.await.map_err(|error| crate::Error::Unconfirmed(error.into()))?;
        let entry = || async {
            let counted = writer.tables.counted(batch.id).await?;
            Ok((counted < batch.length).then(|| batch.entry(counted)))
        };
        writer.put(entry).await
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

    pub async fn feed(&self, query: FeedQuery) -> Result<Result<FeedPage, BadCursor>> {
        let (shards, stale) = (self.shards.all().await?, self.stale.clone());
        self.work(shards[0].clone(), move |worker| feed::read(worker, shards, &query, stale.as_ref())).await
    }

    pub async fn feed_end(&self) -> Result<FeedEnd> {
        let (shards, stale) = (self.shards.all().await?, self.stale.clone());
        self.work(shards[0].clone(), move |worker| feed::end(worker, shards, stale.as_ref())).await
    }

    pub async fn kept_from(&self) -> Result<Quarter> {
        let first_day = self.nearest_manifests().await?.iter().map(|manifest| manifest.first_day).max();
        Ok(Quarter::first_of_day(first_day.unwrap_or(0)))
    }

    pub async fn salt(&self, day: u32, until: UnixMillis) -> Result<[u8; 16]> {
        let salt = self.shards.salt(day, rand::random(), until).await?;
        salt.try_into().map_err(|_| Error::Corrupt("a salt is 16 bytes".into()))
    }

    pub async fn flush(&self, now: UnixMillis, enough: Enough) -> Result<()> {
        self.on_our_shards(move |worker| worker.flush_if(now, enough)).await
    }

    pub async fn compact(&self, now: UnixMillis, expiry: Expiry) -> Result<()> {
        self.shards.forget(expiry.forget_until).await?;
        let first = self.shards.one(Shard::FIRST).await?;
        // A region that is cut off still compacts its own shards.
        let purges = first.manifest().await.and_then(Manifest::decode).ok().map(Arc::new);
        let compacting = self.on_our_shards(move |worker| {
            let purges = purges.as_ref().filter(|_| worker.tables.shard() != Shard::FIRST);
            let copied =
                purges.map_or(Ok(()), |purges| worker.copy_purges(&worker.on(first.clone()), purges));
            worker.compact(now, expiry).and(copied)
        });
        let (compacted, shards) = (compacting.await, self.shards.all().await?);
        if shards.len() == 1 {
            return compacted;
        }
        compacted.and(self.on_our_shards(move |worker| worker.keep_digests(&shards, now)).await)
    }

    pub async fn oldest_day(&self) -> Result<Option<UnixMillis>> {
        let manifests = self.nearest_manifests().await?;
        let oldest = manifests.iter().flat_map(|manifest| manifest.days(&Quarter::ALL)).min();
        Ok(oldest.map(|day| Quarter::first_of_day(day).start()))
    }

    pub fn backup(&self) -> BoxStream<'static, Result<Vec<u8>>> {
        let ((sender, mut chunks), engine) = (mpsc::channel(4), self.clone());
        let send = move |chunk| sender.blocking_send(chunk).map_err(|_| busy("the backup was abandoned"));
        let saving = async move {
            let shards = engine.shards.all().await?;
            engine.work(shards[0].clone(), move |worker| backup::save(worker, &shards, send)).await
        };
        let failure = saving.into_stream().filter_map(async |end| end.err().map(Err));
        stream::select(stream::poll_fn(move |context| chunks.poll_recv(context)).map(Ok), failure).boxed()
    }

    pub async fn restore(&self, chunk: Vec<u8>) -> Result<()> {
        let (shard, chunk) = backup::Chunk::decode(&chunk)?;
        self.work(self.shards.one(shard).await?, move |worker| worker.restore(chunk)).await
    }

    pub async fn is_empty(&self) -> Result<bool> {
        let shards = self.shards.all().await?.into_iter().map(|tables| self.work(tables, Worker::is_empty));
        Ok(!try_join_all(shards).await?.contains(&false))
    }

    fn work<R: Send + 'static, W: FnOnce(&Worker) -> Result<R> + Send + 'static>(
        &self,
        tables: Arc<dyn Tables>,
        work: W,
    ) -> impl Future<Output = Result<R>> + use<R, W> {
        Worker::run(tables, self.caches.clone(), work)
    }

    /// Tries every shard, whatever fails. The order is random, so replicas seldom ask for the same lease.
    async fn on_our_shards(
        &self,
        work: impl Fn(&Worker) -> Result<()> + Send + Sync + 'static,
    ) -> Result<()> {
        let (mut shards, work) = (self.shards.all().await?, Arc::new(work));
        shards.retain(|tables| tables.is_ours());
        shards.shuffle(&mut rand::rng());
        let jobs: Vec<_> = (shards.into_iter().zip(std::iter::repeat(work)))
            .map(|(tables, work)| self.work(tables, move |worker| work(worker)).boxed())
            .collect();
        stream::iter(jobs).buffer_unordered(SHARDS_AT_ONCE).collect::<Vec<_>>().await.into_iter().collect()
    }

    async fn read<R: Send + 'static>(
        &self,
        read: impl FnOnce(&View<'_>) -> Result<R> + Send + 'static,
    ) -> Result<R> {
        let in_turn = async {
            let _turn = self.read_turns.acquire().await;
            let snapshots =
                Snapshot::of_all(self.shards.all().await?, &self.caches, self.stale.as_ref()).await?;
            let is_stale = snapshots.iter().any(|snapshot| snapshot.is_stale);
            let purpose = if is_stale { Purpose::StaleReport } else { Purpose::Report };
            let first = snapshots[0].tables.clone();
            self.work(first, move |worker| read(&View::new(&worker.with_purpose(purpose), snapshots)?)).await
        };
        tokio::time::timeout(READ_WITHIN, in_turn).await.map_err(|_| busy("the report took too long"))?
    }

    /// For what changes once a day, so that this region's copy will do.
    async fn nearest_manifests(&self) -> Result<Vec<Manifest>> {
        let read = async |tables: Arc<dyn Tables>| {
            Manifest::decode(tables.local_copy().map_or(tables, |copy| copy.tables).manifest().await?)
        };
        try_join_all(self.shards.all().await?.into_iter().map(read)).await
    }

    async fn writer(&self, shard: Shard) -> Result<Writer<'_>> {
        Ok(Writer { tables: self.shards.one(shard).await?, caches: &self.caches })
    }

    async fn put_notes(&self, notes: &[Note]) -> Result<()> {
        self.writer(Shard::FIRST).await?.put_notes(notes).await
    }
}
