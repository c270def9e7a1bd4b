//! The click engine: a log-structured merge tree over blobs, which a store keeps in its [`tables`].
//!
//! A batch is written to the *inbox*, where reports see it at once. A *flush* turns the inbox into immutable, sorted
//! *runs* of rollups and of raw clicks, and *compaction* merges runs as they pile up. One row, the *manifest*, says
//! which runs count and where the inbox begins. It changes only by compare-and-set, so a click is in the inbox or in
//! one run, whatever crashes, repeats or races.
//!
//! Each *shard* is such a tree, so that several processes can flush at once. A report adds all of them up.

mod backup;
mod backup_check;
mod caches;
mod cells;
mod compaction;
mod digests;
mod engine;
mod erase;
mod error;
mod feed;
mod flush;
mod inbox;
mod job;
mod key;
mod manifest;
mod merge;
mod metrics;
mod pages;
mod parallel;
mod pins;
mod purges;
mod ranking;
mod raw_clicks;
mod raw_page;
mod report;
mod snapshot;
pub mod tables;
mod types;
mod view;
mod wanted;
mod worker;
mod writer;

pub use backup_check::BackupCheck;
pub use engine::Engine;
pub use error::{Error, Result};
pub use feed::{BadCursor, FeedCursor, FeedEnd, FeedPage, FeedQuery};
pub use snapshot::StaleRegions;
pub use types::{Batch, Enough, Expiry, Position, Question, Rank, Ranked, Report, Subject};
