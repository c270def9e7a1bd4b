//! The feed: each raw click once, in the order of storing.
//!
//! A click enters it when it is flushed, and its place is the number of that flush and then its time. So a late batch
//! comes after everything that was read before it, and the feed needs no copy of the clicks.

mod cursor;
mod earliest;
mod unread;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use firn_core::UnixMillis;
use firn_core::stats::{Block, Quarter};

use self::cursor::Place;
pub use self::cursor::{BadCursor, FeedCursor};
use self::unread::{Scan, Unread};
use crate::manifest::Manifest;
use crate::snapshot::{REGION_WITHIN, StaleRegions};
use crate::tables::Tables;
use crate::worker::Worker;
use crate::{Enough, Result, Subject};

/// A reader who began with the oldest clicks may finish them, although the retention moves on.
const GRACE: Duration = Duration::from_secs(3600);
/// How many rows one page may look at before it hands back a cursor.
const MAX_SCANNED: usize = 4 << 20;

#[derive(Debug, Clone)]
pub struct FeedQuery {
    pub subject: Subject,
    /// Only bots, or only people.
    pub bots: Option<bool>,
    /// Without it, the oldest click that is kept.
    pub after: Option<FeedCursor>,
    /// A [`FeedEnd`] from before `subject` was worked out, so that it lacks no link or domain of these clicks. Or else
    /// the cursor that a page ended with, to read that page again.
    pub until: FeedCursor,
    /// Earlier clicks are hidden, beside those that have expired.
    pub kept_from: UnixMillis,
    /// With `None`, the page reaches `until`.
    pub limit: Option<usize>,
}

pub struct FeedPage {
    pub clicks: Block,
    pub next: FeedCursor,
    /// Whether it ends before `until`.
    pub has_more: bool,
}

pub struct FeedEnd {
    pub cursor: FeedCursor,
    /// Some recorded clicks lie beyond it, because their inbox was flushed too recently.
    pub is_behind: bool,
}

impl FeedEnd {
    /// Readers have an inbox flushed early, and no more often than this.
    pub const MOVES_EVERY: Duration = Duration::from_secs(1);
}

pub(crate) fn end(
    worker: &Worker,
    shards: Vec<Arc<dyn Tables>>,
    stale: Option<&StaleRegions>,
) -> Result<FeedEnd> {
    let (mut places, mut is_behind) = (BTreeMap::new(), false);
    for worker in shards.into_iter().map(|tables| worker.on(tables)) {
        let Some(mut manifest) = worker.manifest_within_reach(stale)? else { continue };
        is_behind |= !worker.flush_for_feed(&mut manifest)?;
        places.insert(worker.tables.shard(), Place::start(manifest.next_flush(), 0));
    }
    Ok(FeedEnd { cursor: FeedCursor { places, unread_from: UnixMillis::now() }, is_behind })
}

/// With `stale`, a shard that cannot be reached keeps its place.
pub(crate) fn read(
    worker: &Worker,
    shards: Vec<Arc<dyn Tables>>,
    query: &FeedQuery,
    stale: Option<&StaleRegions>,
) -> Result<Result<FeedPage, BadCursor>> {
    let (count, mut reached) = (shards.len(), Vec::new());
    for worker in shards.into_iter().map(|tables| worker.on(tables)) {
        reached.extend(worker.manifest_within_reach(stale)?.map(|manifest| (worker, manifest)));
    }
    let first_day = reached.iter().map(|(_, manifest)| manifest.first_day).max().unwrap_or(0);
    let erased_before = Quarter::first_of_day(first_day).start();
    let kept_from = query.kept_from.max(erased_before);
    let mut next =
        query.after.clone().unwrap_or(FeedCursor { places: Default::default(), unread_from: kept_from });
    if next.unread_from < erased_before.max(kept_from - GRACE) {
        return Ok(Err(BadCursor::Expired { unread_from: next.unread_from, kept_from }));
    }
    let is_ahead = |(worker, manifest): &(Worker, Manifest)| {
        next.place(worker.tables.shard()).flush > manifest.next_flush()
    };
    if reached.iter().any(is_ahead) {
        return Ok(Err(BadCursor::Unknown));
    }

    let from = next.unread_from.min(kept_from);
    let unread = reached
        .iter()
        .map(|(worker, manifest)| Unread::new(worker, manifest, next.place(worker.tables.shard()), from));
    let mut unread: Vec<_> = unread.collect();
    // A flush that is half read is finished first, which keeps a cursor short. Then the oldest clicks come first.
    unread.sort_by_key(|shard| (!shard.place.is_within_flush(), shard.oldest()));
    let (limit, budget) = query.limit.map_or((usize::MAX, usize::MAX), |limit| (limit, MAX_SCANNED));
    let (mut clicks, mut scan) = (Block::default(), Scan { query, budget });
    for shard in &mut unread {
        if clicks.rows.len() >= limit || scan.budget == 0 {
            break;
        }
        let mut end = query.until.place(shard.id());
        if count > 1 && query.limit.is_some() && shard.place.is_within_flush() {
            // So that a busy shard cannot keep the others waiting.
            end = end.min(Place::start(shard.place.flush + 1, 0));
        }
        let room = limit - clicks.rows.len();
        shard.read_into(&mut clicks, end, room, &mut scan)?;
        next.places.insert(shard.id(), shard.place);
    }

    let oldest = unread.iter().filter_map(Unread::oldest).min();
    if reached.len() == count {
        // The newest click stands in for a clock that is behind.
        let runs = reached.iter().flat_map(|(_, manifest)| &manifest.rollups);
        let now = runs.filter_map(|run| Some(run.times?.1)).fold(UnixMillis::now(), UnixMillis::max);
        next.unread_from = oldest.unwrap_or(now).max(from);
    }
    let has_more =
        unread.iter().any(|shard| shard.oldest().is_some() && shard.place < query.until.place(shard.id()));
    Ok(Ok(FeedPage { clicks, next, has_more }))
}

impl Worker {
    fn manifest_within_reach(&self, stale: Option<&StaleRegions>) -> Result<Option<Manifest>> {
        let Some((stale, copy)) = stale.zip(self.tables.local_copy()) else {
            return self.manifest().map(Some);
        };
        if copy.lacking.iter().all(|region| !stale.names().contains(region))
            && let Ok(Ok(body)) =
                self.wait(async { Ok(tokio::time::timeout(REGION_WITHIN, self.tables.manifest()).await) })?
        {
            return Manifest::decode(body).map(Some);
        }
        stale.add(copy.lacking);
        Ok(None)
    }

    /// So that a reader need not wait for the inbox to fill. It answers `false` if the reader should ask again shortly.
    fn flush_for_feed(&self, manifest: &mut Manifest) -> Result<bool> {
        let is_empty = || {
            Ok::<_, crate::Error>(
                manifest.unflushed == manifest.open && self.wait(self.tables.weight(manifest.open))? == 0,
            )
        };
        if !self.tables.is_ours() || is_empty()? {
            return Ok(true);
        }
        {
            let mut last = self.state().flushed_for_feed.lock();
            if last.is_some_and(|last| last.elapsed() < FeedEnd::MOVES_EVERY) {
                return Ok(false);
            }
            *last = Some(Instant::now());
        }
        let open = manifest.open;
        self.flush_if(UnixMillis::now(), Enough::Anything)?;
        *manifest = self.manifest()?;
        // Another process may be at it.
        Ok(manifest.unflushed > open)
    }
}
