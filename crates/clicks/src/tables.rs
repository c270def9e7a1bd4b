//! What the engine asks of a store. Only the manifest and the salts are written conditionally; every other write can
//! be repeated.

use std::ops::RangeInclusive;
use std::sync::Arc;

use async_trait::async_trait;
use firn_core::UnixMillis;
use firn_core::stats::Shard;
use serde::{Deserialize, Serialize};

use crate::Result;

/// Random, and never used twice.
pub type RunId = i64;

/// A run's pages are written in order, at most this many at once and never across a multiple of it.
pub const PAGES_A_WRITE: u32 = 32;

#[async_trait]
pub trait Shards: Send + Sync + 'static {
    /// How much memory is worth spending on pages that reports have read.
    fn page_cache_bytes(&self) -> u64;

    /// As of now, in order. There is at least one.
    async fn all(&self) -> Result<Vec<Arc<dyn Tables>>>;
    /// Adds the shard if there is none of this number, as when a backup or a batch comes from a larger store.
    async fn one(&self, shard: Shard) -> Result<Arc<dyn Tables>>;

    /// The day's salt, which is `fresh` if it had none.
    async fn salt(&self, day: u32, fresh: [u8; 16], until: UnixMillis) -> Result<Vec<u8>>;
    /// Deletes the salts and receipts whose time is up, unless the store does so by itself.
    async fn forget(&self, now: UnixMillis) -> Result<()>;
}

/// A copy of a shard that needs no other region, and may be behind.
pub struct LocalCopy {
    pub tables: Arc<dyn Tables>,
    /// The regions whose latest clicks it may lack.
    pub lacking: Vec<String>,
}

/// One shard. Pages and receipts are found by their own IDs, so all shards keep them in the same tables.
#[async_trait]
pub trait Tables: Send + Sync + 'static {
    fn shard(&self) -> Shard;

    /// The region that owns the shard, unless all share it.
    fn owner(&self) -> Option<&str> {
        None
    }

    /// Whether it is for this process to flush and compact the shard.
    fn is_ours(&self) -> bool {
        true
    }

    /// `None` if the shard needs no other region.
    fn local_copy(&self) -> Option<LocalCopy> {
        None
    }

    async fn manifest(&self) -> Result<Option<Vec<u8>>>;
    /// The manifest's open epoch alone, or 0.
    async fn open_epoch(&self) -> Result<i64>;
    /// Writes `revision` over the one before it, and says whether it did. The first is 1.
    async fn swap_manifest(&self, revision: i64, open_epoch: i64, body: Vec<u8>) -> Result<bool>;

    /// For shards of this one's owner, in fewer calls than one by one: first the entries of those epochs, and only then
    /// the manifests. `None` if the store has no quicker way.
    async fn read_together(
        &self,
        _epochs: Vec<(Shard, RangeInclusive<i64>)>,
    ) -> Result<Option<Vec<ShardRows>>> {
        Ok(None)
    }

    async fn put_entry(&self, epoch: i64, entry: Entry) -> Result<()>;
    /// In order of name.
    async fn entries(&self, epoch: i64) -> Result<Vec<Entry>>;
    async fn weight(&self, epoch: i64) -> Result<u64>;
    async fn drop_entries(&self, epoch: i64) -> Result<()>;

    /// The greatest length among the batch's receipts, or 0.
    async fn counted(&self, batch: u128) -> Result<u32>;
    async fn put_receipts(&self, receipts: Vec<Receipt>) -> Result<()>;
    /// Some more receipts of all shards, in the store's own order, each batch's together. None means the end.
    async fn receipts(&self, after: Option<u128>) -> Result<Vec<Receipt>>;

    async fn put_pages(&self, run: RunId, pages: Vec<(u32, Vec<u8>)>) -> Result<()>;
    async fn pages(&self, wanted: Vec<(RunId, u32)>) -> Result<Vec<Option<Vec<u8>>>>;
    /// Pages of any shard, from the nearest place that has them. They may still hold links that were since erased.
    async fn nearest_pages(&self, wanted: Vec<(RunId, u32)>) -> Result<Vec<Option<Vec<u8>>>> {
        self.pages(wanted).await
    }
    async fn drop_run(&self, run: RunId) -> Result<()>;

    /// The archive lists each day's full runs of raw clicks, which the manifest would have no room for.
    async fn archive_run(&self, day: u32, run: RunId, description: String) -> Result<()>;
    async fn archive(&self, day: u32) -> Result<Vec<String>>;
    async fn drop_archive(&self, day: u32) -> Result<()>;
}

/// The key of a shard's epoch in a table that all shards share. Shard 0 keeps the keys of the first release.
pub fn epoch_key(shard: Shard, epoch: i64) -> i64 {
    i64::from(shard.0) << 48 | epoch
}

/// Likewise for a day, which is below 2^18.
pub fn day_key(shard: Shard, day: u32) -> i32 {
    i32::from(shard.0) << 20 | day as i32
}

pub struct ShardRows {
    /// With their epochs, in order.
    pub entries: Vec<(i64, Entry)>,
    pub manifest: Option<Vec<u8>>,
}

/// A row of the inbox.
#[derive(Clone)]
pub struct Entry {
    pub name: Vec<u8>,
    pub weight: u64,
    pub body: Vec<u8>,
}

/// Says that the first `length` clicks of a batch are in runs.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Receipt {
    pub batch: u128,
    pub length: u32,
    pub epoch: i64,
    pub until: UnixMillis,
}
