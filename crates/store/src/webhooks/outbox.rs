//! The events that wait for one webhook.
//!
//! An event is written *before* its change, and is sent only once the store shows that the change was made. So no crash
//! can leave a change without its event, or send an event without its change.
//!
//! The outbox has epochs, as the click engine's inbox has. The sender closes one before it reads it, and a writer that
//! finds its epoch closed writes again. So no clock decides whether an event is seen.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use firn_core::webhook::EventType;
use firn_core::{Id, UnixMillis, Workspace};
use futures_util::future::try_join_all;
use serde::{Deserialize, Serialize};

use super::{Change, Failing, Progress};
use crate::groups::GroupedRow;
use crate::registry::{Record, Registry};
use crate::{Result, StoreError};

/// An event whose change is about to be made.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Announced {
    pub event: EventType,
    pub at: UnixMillis,
    pub change: Change,
    /// Those of its link, before and after.
    #[serde(skip)]
    pub tags: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Waiting {
    /// Its place in the epoch.
    #[serde(skip)]
    pub name: String,
    pub announced: Announced,
    /// How often its change was looked for in vain.
    pub looks: u32,
    /// Only if it was set aside, to let later events pass.
    pub failing: Option<Failing>,
}

pub struct Outbox<'a> {
    registry: &'a Registry,
    webhook: Id,
}

impl Registry {
    pub fn outbox(&self, webhook: Id) -> Outbox<'_> {
        Outbox { registry: self, webhook }
    }

    /// Puts the events into the outbox of each webhook that wants them. Call it before the changes are made. `events` is
    /// called only if the workspace has a webhook.
    pub async fn announce(
        &self,
        workspace: &Workspace,
        events: impl FnOnce() -> Vec<Announced>,
    ) -> Result<()> {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let webhooks = self.subscribers(workspace).await?;
        if webhooks.is_empty() {
            return Ok(());
        }
        // The count orders this process's events, and the random part keeps them apart from another's.
        let (now, own) = (UnixMillis::now().0, rand::random::<u32>());
        let waiting = |announced| {
            let name = format!("{now:012x}{:08x}{own:08x}", COUNT.fetch_add(1, Relaxed));
            Waiting { name, announced, looks: 0, failing: None }
        };
        let events: Vec<_> = events().into_iter().map(waiting).collect();
        let writes = webhooks.iter().map(|webhook| {
            let is_wanted = |event: &&Waiting| webhook.wants(event.announced.event, &event.announced.tags);
            let (outbox, wanted) =
                (self.outbox(webhook.id), events.iter().filter(is_wanted).collect::<Vec<_>>());
            async move { outbox.add(&wanted).await }
        });
        // The change is not attempted, whatever became of its event.
        try_join_all(writes.collect::<Vec<_>>())
            .await
            .map(drop)
            .map_err(|error| StoreError::NotSent(error.into()))
    }
}

impl Outbox<'_> {
    async fn add(&self, events: &[&Waiting]) -> Result<()> {
        let mut written_to = None;
        while !events.is_empty() {
            let open = self.open_epoch().await?;
            if open == written_to {
                break;
            }
            if let Some(open) = open {
                self.put(open, events.iter().copied()).await?;
            }
            // The sender may have removed the closed epoch already, and would never clear these away.
            if let Some(closed) = std::mem::replace(&mut written_to, open) {
                for event in events {
                    self.registry.groups.remove(&self.group(closed), &event.name).await?;
                }
            }
        }
        Ok(())
    }

    /// `None` if the webhook was removed.
    async fn open_epoch(&self) -> Result<Option<u64>> {
        let row = self.registry.table.get_current(Progress::KIND, &self.webhook.to_string()).await?;
        row.map(|row| Ok(serde_json::from_str::<Progress>(&row.record)?.open_epoch)).transpose()
    }

    /// For the sender, who knows which epoch is open.
    pub async fn put(&self, epoch: u64, events: impl IntoIterator<Item = &Waiting>) -> Result<()> {
        let row = |event: &Waiting| GroupedRow::new(self.group(epoch), &event.name, event);
        let rows = events.into_iter().map(row).collect::<Result<Vec<_>>>()?;
        if rows.is_empty() { Ok(()) } else { self.registry.groups.put(rows).await }
    }

    /// In order. An event that a later version wrote, and that this one cannot read, is an error: it waits for that version.
    pub async fn page(&self, epoch: u64, after: &str, limit: usize) -> Result<Vec<Waiting>> {
        let rows = self.registry.groups.page(&self.group(epoch), after, limit).await?;
        rows.into_iter().map(|(name, body)| Ok(Waiting { name, ..serde_json::from_str(&body)? })).collect()
    }

    pub async fn remove_epoch(&self, epoch: u64) -> Result<()> {
        self.registry.groups.remove_group(&self.group(epoch)).await
    }

    pub(crate) fn group(&self, epoch: u64) -> String {
        format!("outbox/{}/{epoch}", self.webhook)
    }
}
