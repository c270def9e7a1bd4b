//! What a process keeps between calls to the engine. All of it can be read from the tables again.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::key::{Key, Scope};
use crate::metrics::Metrics;
use crate::tables::RunId;

const INDEX_CACHE_BYTES: u64 = 8 << 20;
/// What moka adds to an entry.
const ENTRY_OVERHEAD: usize = 200;

/// The first and last key of each page of a run.
pub(crate) type Index = Arc<[(Key, Key)]>;

pub(crate) struct Caches {
    pub indexes: moka::sync::Cache<RunId, Index>,
    /// The purged links in order, for a manifest's `purged_before`.
    pub purged: Mutex<(i64, Arc<[Scope]>)>,
    /// An epoch, and the weight that this process has added to it.
    pub written: Mutex<(i64, u64)>,
    /// Keeps this process's writers of the manifest from racing each other.
    pub manifest_turn: Mutex<()>,
    pub metrics: Metrics,
}

impl Default for Caches {
    fn default() -> Self {
        let indexes = moka::sync::Cache::builder()
            .max_capacity(INDEX_CACHE_BYTES)
            .weigher(|_, index: &Index| (size_of_val(&**index) + ENTRY_OVERHEAD) as u32);
        Self {
            indexes: indexes.build(),
            purged: Mutex::default(),
            written: Mutex::default(),
            manifest_turn: Mutex::default(),
            metrics: Metrics::default(),
        }
    }
}
