//! What a process keeps between calls to the engine. All of it can be read from the tables again.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use firn_core::stats::Shard;
use parking_lot::Mutex;

use crate::key::{Key, Scope};
use crate::metrics::Metrics;
use crate::tables::RunId;
use crate::writer::Filling;

const INDEX_CACHE_BYTES: u64 = 8 << 20;
/// What moka adds to an entry.
const ENTRY_OVERHEAD: usize = 200;
/// Bounds how long an erased link stays in memory.
const PAGES_KEPT_FOR: Duration = Duration::from_secs(1800);

/// The first and last key of each page of a run.
pub(crate) type Index = Arc<[(Key, Key)]>;

pub(crate) struct Caches {
    pub indexes: moka::sync::Cache<RunId, Index>,
    /// Pages of rollups that reports have read, as they are stored.
    pub pages: Option<moka::sync::Cache<(RunId, u32), Bytes>>,
    pub metrics: Metrics,
    shards: Box<[ShardState]>,
}

#[derive(Default)]
pub(crate) struct ShardState {
    /// The purged links in order, for a manifest's `purged_before`.
    pub purged: Mutex<(i64, Arc<[Scope]>)>,
    /// The first shard's `purged_before`, as of when its purges were last copied to this one.
    pub purges_copied: Mutex<i64>,
    /// The manifest's `unflushed` and `open` at the last report.
    pub epochs: Mutex<(i64, i64)>,
    pub filling: Mutex<Filling>,
    /// When a reader of the feed last had the inbox flushed.
    pub flushed_for_feed: Mutex<Option<Instant>>,
    /// Keeps this process's writers of the manifest from racing each other.
    pub manifest_turn: Mutex<()>,
}

impl Caches {
    pub fn new(page_bytes: u64) -> Self {
        let indexes = moka::sync::Cache::builder()
            .max_capacity(INDEX_CACHE_BYTES)
            .weigher(|_, index: &Index| (size_of_val(&**index) + ENTRY_OVERHEAD) as u32);
        let pages = moka::sync::Cache::builder()
            .max_capacity(page_bytes)
            .time_to_live(PAGES_KEPT_FOR)
            .weigher(|_, page: &Bytes| (page.len() + ENTRY_OVERHEAD) as u32);
        Self {
            indexes: indexes.build(),
            pages: (page_bytes > 0).then(|| pages.build()),
            metrics: Metrics::default(),
            shards: (0..Shard::MAX).map(|_| ShardState::default()).collect(),
        }
    }

    pub fn of(&self, shard: Shard) -> &ShardState {
        &self.shards[usize::from(shard.0)]
    }
}
