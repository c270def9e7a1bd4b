//! What the engine asks of a store. Only the head and the salts are written conditionally; every other write can
//! be repeated.

use async_trait::async_trait;
use firn_core::UnixMillis;
use serde::{Deserialize, Serialize};

use crate::{Result, Swap};

/// Random, and never used twice.
pub(crate) type RunId = i64;

/// A run's pages are written in order, at most this many at once and never across a multiple of it.
pub(crate) const PAGES_A_WRITE: u32 = 32;

#[async_trait]
pub(crate) trait Tables: Send + Sync + 'static {
    async fn head(&self) -> Result<Option<Vec<u8>>>;
    /// The head's open epoch alone, or 0.
    async fn open_epoch(&self) -> Result<i64>;
    /// Writes `revision` over the one before it. The first is 1.
    async fn swap_head(&self, revision: i64, open_epoch: i64, body: Vec<u8>) -> Result<Swap>;

    async fn put_entry(&self, epoch: i64, entry: Entry) -> Result<()>;
    /// In order of name.
    async fn entries(&self, epoch: i64) -> Result<Vec<Entry>>;
    async fn weight(&self, epoch: i64) -> Result<u64>;
    async fn drop_entries(&self, epoch: i64) -> Result<()>;

    /// The greatest length among the batch's receipts, or 0.
    async fn counted(&self, batch: u128) -> Result<u32>;
    async fn put_receipts(&self, receipts: Vec<Receipt>) -> Result<()>;
    /// Some more receipts, in the store's own order, each batch's together. None means the end.
    async fn receipts(&self, after: Option<u128>) -> Result<Vec<Receipt>>;

    async fn put_pages(&self, run: RunId, pages: Vec<(u32, Vec<u8>)>) -> Result<()>;
    async fn pages(&self, wanted: Vec<(RunId, u32)>) -> Result<Vec<Option<Vec<u8>>>>;
    async fn drop_run(&self, run: RunId) -> Result<()>;

    async fn shelve(&self, day: u32, run: RunId, description: String) -> Result<()>;
    async fn shelf(&self, day: u32) -> Result<Vec<String>>;
    async fn drop_shelf(&self, day: u32) -> Result<()>;

    /// The day's salt, which is `fresh` if it had none.
    async fn salt(&self, day: u32, fresh: [u8; 16], until: UnixMillis) -> Result<Vec<u8>>;
    /// Deletes the salts and receipts whose time is up, unless the store does so by itself.
    async fn forget(&self, now: UnixMillis) -> Result<()>;
}

/// A row of the inbox.
#[derive(Clone)]
pub(crate) struct Entry {
    pub name: Vec<u8>,
    pub weight: u64,
    pub body: Vec<u8>,
}

/// Says that the first `length` clicks of a batch are in runs.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Receipt {
    pub batch: u128,
    pub length: u32,
    pub epoch: i64,
    pub until: UnixMillis,
}
