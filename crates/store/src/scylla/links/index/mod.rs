//! The search index. A row for each word would cost a new link tens of writes, so links gather in an *inbox*, which
//! searches read whole. When it holds some thousands, they are flushed into a *segment*: an inverted index in 256
//! buckets, of which a search reads one for each term.
//!
//! The index only proposes links, so nothing is ever taken out of it, and work that is done twice does no harm.
//! A writer that finds its epoch still open after its write knows that the flush of that epoch will see it.

mod proposals;
mod segment;

use std::cmp::Reverse;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

use firn_core::Link;
use firn_core::error::causes;
use futures_util::future::try_join_all;
use futures_util::{FutureExt, StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;
use tokio_util::task::AbortOnDropHandle;

pub(super) use self::proposals::Proposals;
use self::segment::{Indexed, Segment};
use crate::scylla::Cql;
use crate::scylla::combiner::Combiner;
use crate::{Result, StoreError};

const FULL_INBOX: usize = 4096;
const MAX_SEGMENT: usize = 4 * FULL_INBOX;
/// On average, a process looks at the inbox each time that it has added this many links.
const LOOK_EVERY: usize = 512;
const MAX_ROW_BYTES: usize = 256 << 10;
/// The segments of this many epochs share their partitions.
const EPOCHS_A_VOLUME: i64 = 64;
const WRITES_AT_ONCE: usize = 8;

pub(super) struct Index {
    cql: Cql,
    /// The epoch that was open at the last write.
    epoch: AtomicI64,
    waiting: Combiner<Vec<u8>>,
    flushing: Mutex<Option<AbortOnDropHandle<()>>>,
}

impl Index {
    pub fn new(cql: &Cql) -> Self {
        Self {
            cql: cql.majority(),
            epoch: 0.into(),
            waiting: Combiner::default(),
            flushing: Mutex::default(),
        }
    }

    pub async fn add(&self, link: &Link) -> Result<()> {
        self.waiting.submit(Indexed::encode(link), |links| self.write(links).boxed()).await
    }

    async fn write(&self, links: Vec<Vec<u8>>) -> Result<()> {
        let mut rows: Vec<(i64, i32, Vec<u8>)> = Vec::new();
        for link in &links {
            match rows.last_mut().filter(|(_, _, body)| body.len() < MAX_ROW_BYTES) {
                Some((_, count, body)) => {
                    *count += 1;
                    body.extend_from_slice(link);
                }
                None => rows.push((rand::random(), 1, link.clone())),
            }
        }
        let mut epoch = self.epoch.load(Relaxed);
        loop {
            let insert = "INSERT INTO search_inbox (epoch, name, links, body) VALUES (?, ?, ?, ?)";
            for (name, count, body) in &rows {
                self.cql.write("INSERT search_inbox", insert, (epoch, name, count, body)).await?;
            }
            let (_, open) = head(&self.cql).await?;
            if open == epoch {
                break;
            }
            // That epoch may have been dropped already, and then nobody else would.
            let delete = "DELETE FROM search_inbox WHERE epoch = ? AND name = ?";
            for (name, ..) in &rows {
                self.cql.write("DELETE search_inbox", delete, (epoch, name)).await?;
            }
            epoch = open;
            self.epoch.store(open, Relaxed);
        }
        if rand::random_range(0..LOOK_EVERY) < links.len() {
            self.flush_in_background();
        }
        Ok(())
    }

    fn flush_in_background(&self) {
        let (mut running, cql) = (self.flushing.lock(), self.cql.clone());
        if running.as_ref().is_none_or(AbortOnDropHandle::is_finished) {
            *running = Some(AbortOnDropHandle::new(tokio::spawn(async move {
                if let Err(error) = flush_if_full(&cql).await {
                    tracing::warn!(
                        error = causes(&error),
                        "cannot flush the search index; searches miss nothing"
                    );
                }
            })));
        }
    }

    /// For a process that is about to end.
    pub async fn finish_flushing(&self) -> Result<()> {
        let running = self.flushing.lock().take();
        if let Some(running) = running {
            let _ = running.await;
        }
        flush_if_full(&self.cql).await
    }
}

/// The first epoch of the inbox, and the one that writers use.
async fn head(cql: &Cql) -> Result<(i64, i64)> {
    let select = "SELECT unflushed, open_epoch FROM search_head WHERE id = 0";
    Ok(cql.row("SELECT search_head", select, ()).await?.unwrap_or_default())
}

async fn inbox(cql: &Cql, epoch: i64) -> Result<Vec<Indexed>> {
    let select = "SELECT body FROM search_inbox WHERE epoch = ?";
    let mut links = Vec::new();
    for (body,) in cql.rows::<(Vec<u8>,)>("SELECT search_inbox", select, (epoch,)).await? {
        links.extend(Indexed::decode_all(&body)?);
    }
    Ok(links)
}

/// Whoever closes an epoch flushes it. If that process dies, it is flushed when the next epoch is full.
async fn flush_if_full(cql: &Cql) -> Result<()> {
    let (unflushed, open) = head(cql).await?;
    let select = "SELECT links FROM search_inbox WHERE epoch = ?";
    let counts: Vec<(i32,)> = cql.rows("SELECT search_inbox", select, (open,)).await?;
    if counts.iter().map(|&(links,)| links as usize).sum::<usize>() < FULL_INBOX {
        return Ok(());
    }
    let close = "UPDATE search_head SET open_epoch = ? WHERE id = 0 IF open_epoch = ?";
    if !cql.write_if("UPDATE search_head", close, (open + 1, open)).await? {
        return Ok(());
    }
    for epoch in unflushed..=open {
        flush(cql, epoch).await?;
        let advance = "UPDATE search_head SET unflushed = ? WHERE id = 0 IF unflushed = ?";
        cql.write_if("UPDATE search_head", advance, (epoch + 1, epoch)).await?;
        cql.write("DELETE search_inbox", "DELETE FROM search_inbox WHERE epoch = ?", (epoch,)).await?;
    }
    Ok(())
}

async fn flush(cql: &Cql, epoch: i64) -> Result<()> {
    let mut links = inbox(cql, epoch).await?;
    let building = firn_pace::in_background(move || {
        links.sort_unstable_by_key(|link| Reverse((link.entry.0, link.entry.1)));
        links.chunks(MAX_SEGMENT).map(Segment::of).collect::<Vec<_>>()
    });
    for Segment { parts, buckets } in building.await.map_err(|error| StoreError::NotSent(error.into()))? {
        let (id, volume) = (rand::random::<i64>(), epoch / EPOCHS_A_VOLUME);
        let insert = "INSERT INTO search_links (segment, part, body) VALUES (?, ?, ?)";
        let put = |(part, body)| cql.write("INSERT search_links", insert, (id, part, body));
        try_join_all((0i32..).zip(parts).map(put)).await?;
        let insert = "INSERT INTO search_terms (bucket, volume, segment, body) VALUES (?, ?, ?, ?)";
        let put = |(bucket, body)| cql.write("INSERT search_terms", insert, (bucket, volume, id, body));
        let writes: Vec<_> = (0i32..).zip(buckets).map(put).collect();
        stream::iter(writes).buffer_unordered(WRITES_AT_ONCE).try_collect::<()>().await?;
    }
    Ok(())
}
