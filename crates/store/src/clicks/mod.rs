//! Clicks and their statistics. One engine serves both stores, which only keep its blobs (see [`tables`]).
//!
//! A batch is written to the *inbox*, where reports see it at once. A *fold* turns the inbox into immutable, sorted
//! *runs* of rollups and of single clicks, and runs are merged as they pile up. One row, the *head*, says which runs
//! count and where the inbox begins. It changes only by compare-and-set, so a click is in the inbox or in one run,
//! whatever crashes, repeats or races.

mod backup;
mod backup_check;
mod cells;
mod engine;
mod erase;
mod fold;
mod head;
mod inbox;
mod key;
mod merge;
mod pages;
mod pins;
mod ranking;
mod report;
mod singles;
pub(crate) mod tables;
mod tidy;
mod view;
mod wanted;
mod worker;

use std::ops::Range;

use async_trait::async_trait;
use firn_core::stats::{Block, Filter, Quarter, Rollup};
use firn_core::{Domain, Id, Link, UnixMillis};
use futures_util::stream::BoxStream;

pub(crate) use backup_check::BackupCheck;
pub(crate) use engine::Engine;

use crate::Result;

#[async_trait]
pub trait ClickStore: Send + Sync {
    /// Recording a batch again, or a shorter copy of it, changes nothing. Says whether it may have been new.
    async fn record(&self, batch: Batch) -> Result<bool>;

    /// Notes the `imported_clicks` of these links. It can be repeated.
    async fn record_imported(&self, links: &[Link]) -> Result<()>;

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

    /// The quarter before which single clicks have expired.
    async fn kept_from(&self) -> Result<Quarter>;

    /// The salt of a UTC day, which is made at the first call, and thrown away at `until`.
    async fn salt(&self, day: u32, until: UnixMillis) -> Result<[u8; 16]>;

    /// Folds the inbox if it holds enough, unless another process is at it. No answer depends on this.
    async fn fold(&self, now: UnixMillis, enough: Enough) -> Result<()>;

    /// Merges runs, erases what was purged, and deletes what has expired, such as single clicks before `keep_from`.
    /// It believes both times. A server calls [`ClickStore::tidy_as_agreed`].
    async fn tidy(&self, now: UnixMillis, keep_from: UnixMillis) -> Result<()>;

    /// The same, but `now` only schedules the work, and `expiry` alone says what is deleted.
    async fn tidy_as_agreed(&self, now: UnixMillis, expiry: Expiry) -> Result<()> {
        self.tidy(now, expiry.erase_before).await
    }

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
}

/// What may be deleted. The default is nothing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Expiry {
    /// Single clicks of the UTC days before this one.
    pub erase_before: UnixMillis,
    /// The salts and receipts whose time was up by then.
    pub forget_until: UnixMillis,
}

#[derive(Clone)]
pub struct Batch {
    pub id: u128,
    /// Copies of a batch may be enriched differently, but one's rows are a prefix of the other's.
    pub clicks: Block,
    /// Until then a copy is recognised, so the caller must refuse copies afterwards.
    pub remember_until: UnixMillis,
}

#[derive(Debug, Clone)]
pub struct Question {
    pub subject: Subject,
    pub range: Range<Quarter>,
    pub filter: Filter,
}

#[derive(Debug, Clone)]
pub enum Subject {
    /// `None` is every domain.
    Domains(Option<Vec<Domain>>),
    Links(Vec<Id>),
}

#[derive(Default)]
pub struct Report {
    pub clicks: u64,
    pub bots: u64,
    /// They have no time and no values, so neither the range nor the filter touches them.
    pub imported_clicks: u64,
    /// The quarters that have clicks, in order.
    pub by_quarter: Vec<(Quarter, u64)>,
    pub rollup: Rollup,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Ranked {
    pub link: Id,
    pub clicks: u64,
    pub bots: u64,
}

/// A place in a ranking: the clicks, and the link.
pub type Rank = (u64, Id);

/// A place among single clicks: the time, the link and the serial.
pub type Position = (UnixMillis, Id, u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Enough {
    Anything,
    AFullInbox,
}

impl Question {
    /// For all time, with no filter.
    pub fn about(subject: Subject) -> Self {
        Self { subject, range: Quarter::ALL, filter: Filter::default() }
    }
}

impl From<firn_core::stats::wire::Malformed> for crate::StoreError {
    fn from(error: firn_core::stats::wire::Malformed) -> Self {
        Self::corrupt(error)
    }
}
