//! Hands segments to the bus. One is deleted only after its confirmation: a crash in between repeats the batch, which
//! changes nothing, and the other order would lose it.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use anyhow::{Context, Result};
use firn_bus::BusError;
use firn_core::error::causes;
use firn_pace::in_background;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::Journal;
use super::format::{self, BatchId, Contents};

/// For what a dead replica has left, which nothing announces.
const LOOK_EVERY: Duration = Duration::from_secs(1);
const FIRST_RETRY: Duration = Duration::from_millis(250);
const LAST_RETRY: Duration = Duration::from_secs(4);
const CONFIRM_WITHIN: Duration = Duration::from_secs(60);
const AT_ONCE: usize = 4;

impl Journal {
    pub(super) async fn keep_shipping(self: Arc<Self>) -> Result<()> {
        let (mut retry, mut had_bad_file) = (FIRST_RETRY, false);
        loop {
            let outcome = self.ship_all().await.map(|bad_file| {
                if let (false, Some(error)) =
                    (std::mem::replace(&mut had_bad_file, bad_file.is_some()), bad_file)
                {
                    tracing::error!(%error, "cannot read or remove a segment of the click journal");
                }
            });
            match (self.is_stalled.swap(outcome.is_err(), Relaxed), &outcome) {
                (false, Err(error)) => {
                    tracing::warn!(error = causes(&**error), "cannot ship clicks; they wait in the journal");
                }
                (true, Ok(())) => tracing::info!("clicks are shipped again"),
                _ => {}
            }
            if outcome.is_ok() {
                retry = FIRST_RETRY;
                let _ = tokio::time::timeout(LOOK_EVERY, self.needs_shipping.notified()).await;
            } else {
                tokio::time::sleep(retry).await;
                retry = (retry * 2).min(LAST_RETRY);
            }
        }
    }

    /// Ships every segment that no live process holds, and stops at the first that the bus does not confirm. A file
    /// that cannot be read or removed holds up no other, and its error is the answer.
    pub(super) async fn ship_all(self: &Arc<Self>) -> Result<Option<io::Error>> {
        let _turn = self.shipping.lock().await;
        let journal = self.clone();
        let segments =
            in_background(move || journal.folder.list()).await?.context("cannot list the journal")?;
        let shipments = stream::iter(segments).map(|id| self.clone().ship(id)).buffer_unordered(AT_ONCE);
        shipments.try_fold(None, async |earlier: Option<io::Error>, this| Ok(earlier.or(this.err()))).await
    }

    /// The outer error is the bus's, and the inner one the file's.
    async fn ship(self: Arc<Self>, id: BatchId) -> Result<io::Result<()>> {
        let journal = self.clone();
        let read = move || {
            let claimed = journal.folder.claim(id)?;
            Ok(claimed.map(|(segment, bytes)| (segment, format::read(id, bytes))))
        };
        let (segment, contents) = match in_background(read).await? {
            Ok(Some(claimed)) => claimed,
            other => return Ok(other.map(drop)),
        };
        let path = segment.path().display();
        let refusal = match contents {
            Contents::Empty => None,
            // During an upgrade, a newer replica shares the folder.
            Contents::Newer => return Ok(Ok(())),
            Contents::Unreadable => Some("it is damaged".to_owned()),
            Contents::Clicks { batch, is_torn } => {
                let published = tokio::time::timeout(CONFIRM_WITHIN, self.exits.send(batch.clone())).await;
                self.folder.reuse(batch);
                match published.context("the batch was not confirmed in time")? {
                    Ok(()) if is_torn => {
                        tracing::warn!(%path, "a segment was shipped up to a torn or damaged record");
                        None
                    }
                    Ok(()) => None,
                    Err(error @ BusError::Rejected(_)) => Some(causes(&error)),
                    Err(error @ BusError::Unconfirmed(_)) => return Err(error.into()),
                }
            }
        };
        if let Some(error) = &refusal {
            tracing::error!(%path, error, "a segment cannot be shipped, and is set aside as .rejected");
        }
        let finish =
            move || if refusal.is_some() { segment.set_aside() } else { self.folder.delete(segment) };
        Ok(in_background(finish).await?)
    }
}
