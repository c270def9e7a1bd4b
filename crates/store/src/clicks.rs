//! Clicks and their statistics. One engine, `firn_clicks`, serves both stores, which only keep its blobs.

use std::ops::Range;
use std::sync::Arc;

use async_trait::async_trait;
pub use firn_clicks::{
    BadCursor, Batch, Enough, Expiry, FeedCursor, FeedEnd, FeedPage, FeedQuery, Position, Question, Rank,
    Ranked, Report, StaleRegions, Subject,
};
use firn_clicks::{Engine, Error};
use firn_core::stats::wire::Malformed;
use firn_core::stats::{Block, Quarter};
use firn_core::{Domain, Link, UnixMillis};
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};

use crate::{Result, StoreError};

#[async_trait]
pub trait ClickStore: Send + Sync {
    /// Recording a batch again, or a shorter copy of it, changes nothing. Says whether it may have been new.
    async fn record(&self, batch: Batch) -> Result<bool>;

    /// Notes the `imported_clicks` of these links. It can be repeated.
    async fn record_imported(&self, links: &[Link]) -> Result<()>;

    /// Takes the `imported_clicks` of these links back. It can be repeated.
    async fn retract_imported(&self, _links: &[Link]) -> Result<()> {
        Err(StoreError::NotSent("this store cannot take imported clicks back".into()))
    }

    /// Erases the link's clicks, those still to come too. Its domain's totals keep them. It can be repeated.
    async fn purge(&self, link: &Link) -> Result<()>;

    /// With a filter it reads single clicks, so it covers only those that are kept.
    async fn report(&self, question: Question) -> Result<Report>;

    /// The unknown codes that were asked for on these domains, or on all. Its `clicks` are those requests.
    async fn misses(&self, domains: Option<Vec<Domain>>, range: Range<Quarter>) -> Result<Report>;

    /// The links that have clicks or bots, most clicks first and then by ID, from the first one beyond `after`.
    async fn ranking(&self, question: Question, after: Option<Rank>, limit: usize) -> Result<Vec<Ranked>>;

    /// Single clicks, newest first, from the first one beyond `after`. `bots` keeps only bots, or only people.
    async fn singles(
        &self,
        question: Question,
        bots: Option<bool>,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Block>;

    /// Single clicks in the order of storing, each once however many pages they are read in. A page can be short, or
    /// empty, and still have more after it. It is exact only once no program of schema version 1 writes.
    async fn feed(&self, _query: FeedQuery) -> Result<Result<FeedPage, BadCursor>> {
        Err(StoreError::NotSent("this store has no feed".into()))
    }

    /// Brings what was recorded into the feed, at most once a second, and says where that ends.
    async fn feed_end(&self) -> Result<FeedEnd> {
        Err(StoreError::NotSent("this store has no feed".into()))
    }

    /// The quarter before which single clicks have expired.
    async fn kept_from(&self) -> Result<Quarter>;

    /// The salt of a UTC day, which is made at the first call, and thrown away at `until`.
    async fn salt(&self, day: u32, until: UnixMillis) -> Result<[u8; 16]>;

    /// Flushes the inbox if it holds enough, unless another process is at it. No answer depends on this.
    async fn flush(&self, now: UnixMillis, enough: Enough) -> Result<()> {
        self.fold(now, enough).await
    }

    /// The first release's name for [`ClickStore::flush`].
    async fn fold(&self, now: UnixMillis, enough: Enough) -> Result<()>;

    /// Merges runs, erases what was purged, and deletes what `expiry` allows. `now` only schedules the work.
    async fn compact(&self, now: UnixMillis, expiry: Expiry) -> Result<()> {
        self.tidy(now, expiry.erase_before).await
    }

    /// [`ClickStore::compact`], trusting the caller's clock: it deletes the single clicks before `keep_from`.
    async fn tidy(&self, now: UnixMillis, keep_from: UnixMillis) -> Result<()>;

    /// The start of the first UTC day that has single clicks, those of the inbox aside.
    async fn oldest_day(&self) -> Result<Option<UnixMillis>> {
        Ok(None)
    }

    /// One moment's statistics, without the salts, in chunks that either store can restore.
    fn backup(&self) -> BoxStream<'static, Result<Vec<u8>>>;

    /// Takes a backup's chunks in order, and at the last one puts them in the place of what was there.
    /// A restore can be begun again.
    async fn restore(&self, chunk: Vec<u8>) -> Result<()>;

    async fn is_empty(&self) -> Result<bool>;

    /// A read fails if it cannot reach every region. Through this handle it answers with what it has, and names the
    /// regions in `stale`. `None` from a store that has no regions.
    fn tolerating(&self, _stale: StaleRegions) -> Option<Arc<dyn ClickStore>> {
        None
    }
}

#[async_trait]
impl ClickStore for Engine {
    async fn record(&self, batch: Batch) -> Result<bool> {
        Ok(Engine::record(self, batch).await?)
    }

    async fn record_imported(&self, links: &[Link]) -> Result<()> {
        Ok(Engine::record_imported(self, links).await?)
    }

    async fn retract_imported(&self, links: &[Link]) -> Result<()> {
        Ok(Engine::retract_imported(self, links).await?)
    }

    async fn purge(&self, link: &Link) -> Result<()> {
        Ok(Engine::purge(self, link).await?)
    }

    async fn report(&self, question: Question) -> Result<Report> {
        Ok(Engine::report(self, question).await?)
    }

    async fn misses(&self, domains: Option<Vec<Domain>>, range: Range<Quarter>) -> Result<Report> {
        Ok(Engine::misses(self, domains, range).await?)
    }

    async fn ranking(&self, question: Question, after: Option<Rank>, limit: usize) -> Result<Vec<Ranked>> {
        Ok(Engine::ranking(self, question, after, limit).await?)
    }

    async fn singles(
        &self,
        question: Question,
        bots: Option<bool>,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Block> {
        Ok(Engine::raw_clicks(self, question, bots, after, limit).await?)
    }

    async fn feed(&self, query: FeedQuery) -> Result<Result<FeedPage, BadCursor>> {
        Ok(Engine::feed(self, query).await?)
    }

    async fn feed_end(&self) -> Result<FeedEnd> {
        Ok(Engine::feed_end(self).await?)
    }

    async fn kept_from(&self) -> Result<Quarter> {
        Ok(Engine::kept_from(self).await?)
    }

    async fn salt(&self, day: u32, until: UnixMillis) -> Result<[u8; 16]> {
        Ok(Engine::salt(self, day, until).await?)
    }

    async fn fold(&self, now: UnixMillis, enough: Enough) -> Result<()> {
        Ok(Engine::flush(self, now, enough).await?)
    }

    async fn compact(&self, now: UnixMillis, expiry: Expiry) -> Result<()> {
        Ok(Engine::compact(self, now, expiry).await?)
    }

    async fn tidy(&self, now: UnixMillis, keep_from: UnixMillis) -> Result<()> {
        Ok(Engine::compact(self, now, Expiry { erase_before: keep_from, forget_until: now }).await?)
    }

    async fn oldest_day(&self) -> Result<Option<UnixMillis>> {
        Ok(Engine::oldest_day(self).await?)
    }

    fn backup(&self) -> BoxStream<'static, Result<Vec<u8>>> {
        Engine::backup(self).err_into().boxed()
    }

    async fn restore(&self, chunk: Vec<u8>) -> Result<()> {
        Ok(Engine::restore(self, chunk).await?)
    }

    async fn is_empty(&self) -> Result<bool> {
        Ok(Engine::is_empty(self).await?)
    }

    fn tolerating(&self, stale: StaleRegions) -> Option<Arc<dyn ClickStore>> {
        Some(Arc::new(Engine::tolerating(self, stale)))
    }
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        Self::Tables(error.into())
    }
}

impl From<Error> for StoreError {
    fn from(error: Error) -> Self {
        match error {
            Error::Tables(cause) => cause.downcast().map_or_else(Self::Unknown, |own| *own),
            Error::Busy(cause) => Self::NotSent(cause.into()),
            Error::Unconfirmed(cause) => Self::Unknown(cause),
            Error::Corrupt(cause) => Self::Corrupt(cause),
        }
    }
}

impl From<Malformed> for StoreError {
    fn from(error: Malformed) -> Self {
        Self::corrupt(error)
    }
}
