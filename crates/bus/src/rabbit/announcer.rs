//! Tells the other processes what changed. Changes that come in a rush, as in an import, share a message.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use firn_core::LinkKey;
use opentelemetry::Context;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;
use tracing::Span;

use super::publisher::{Publisher, Route};
use super::session::Pauses;
use super::{BrokerUrl, telemetry};
use crate::{BoxError, Change};

pub(super) const FORMAT: u32 = 1;
const BETWEEN_MESSAGES: Duration = Duration::from_millis(25);
/// Past this many, the message says only that anything may have changed.
const MAX_LINKS: usize = 10_000;

/// The message, as JSON.
#[derive(Serialize, Deserialize)]
pub(super) struct Announcement {
    pub format: u32,
    /// The process that sent it, which has heard already.
    pub sender: u64,
    pub changes: Vec<Change>,
}

pub(super) struct Announcer {
    name: u64,
    publisher: Publisher,
    waiting: Mutex<Waiting>,
    wake: Notify,
    /// Held while changes are on their way, so that a last flush waits for them.
    turn: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct Waiting {
    links: HashSet<LinkKey>,
    directory: bool,
    missed: bool,
    /// The trace of the first change.
    cause: Option<Context>,
}

impl Announcer {
    pub fn new(url: BrokerUrl, name: u64) -> Self {
        let publisher = Publisher::new(url, Route::Changes);
        Self { name, publisher, waiting: Mutex::default(), wake: Notify::new(), turn: Default::default() }
    }

    pub fn add(&self, change: &Change) {
        let mut waiting = self.waiting.lock();
        waiting.cause.get_or_insert_with(|| telemetry::context_of(&Span::current()));
        match change {
            Change::Links(keys) if waiting.links.len() + keys.len() <= MAX_LINKS => {
                waiting.links.extend(keys.iter().cloned());
            }
            Change::Links(_) | Change::Missed => waiting.missed = true,
            Change::Directory => waiting.directory = true,
        }
        self.wake.notify_one();
    }

    pub async fn run(self: Arc<Self>) {
        loop {
            self.wake.notified().await;
            let mut pauses = Pauses::new();
            while let Err(error) = self.flush().await {
                tracing::warn!(%error, "cannot announce changes");
                pauses.wait().await;
            }
            tokio::time::sleep(BETWEEN_MESSAGES).await;
        }
    }

    /// What is not confirmed waits for the next try.
    pub async fn flush(&self) -> Result<(), BoxError> {
        let _turn = self.turn.lock().await;
        let Waiting { links, directory, missed, cause } = std::mem::take(&mut *self.waiting.lock());
        let Some(cause) = cause else { return Ok(()) };
        let changes = [
            (!links.is_empty()).then(|| Change::Links(links.into_iter().collect())),
            directory.then_some(Change::Directory),
            missed.then_some(Change::Missed),
        ];
        let changes = changes.into_iter().flatten().collect();
        let announcement = Announcement { format: FORMAT, sender: self.name, changes };
        let outcome = self.publisher.send(&serde_json::to_vec(&announcement)?, cause).await;
        outcome.inspect_err(|_| announcement.changes.iter().for_each(|change| self.add(change)))
    }

    pub async fn close(&self) {
        self.publisher.close().await;
    }
}
