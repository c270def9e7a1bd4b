//! What webhooks keep: who subscribes, the events that wait for each, how far each has come, and its latest deliveries.

mod deliveries;
mod outbox;
mod proof;
mod subscribers;

use firn_core::webhook::Webhook;
use firn_core::{Id, UnixMillis};
use serde::{Deserialize, Serialize};

pub use self::deliveries::{Delivery, DeliveryLog, Sender};
pub use self::outbox::{Announced, Outbox, Waiting};
pub use self::proof::{Change, PurgedVersions};
pub(crate) use self::subscribers::Subscribers;
use crate::Result;
use crate::clicks::FeedCursor;
use crate::registry::{Record, Registry};

impl Record for Webhook {
    const KIND: &'static str = "webhook";
    fn name(&self) -> String {
        Self::name_of(&self.workspace, self.id)
    }
}

/// Only the process that holds it writes it, so it is also the lease on sending.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub webhook: Id,
    /// Random for each process.
    pub holder: Option<u64>,
    /// Raised by every write. While it moves, the holder is alive.
    pub beat: u64,
    /// The webhook's, when its pauses were last ended.
    pub version: u32,
    /// The outbox is the epochs from `first_epoch` to `open_epoch`. Writers use the open one.
    pub first_epoch: u64,
    pub open_epoch: u64,
    /// The name of the last event of the first epoch that is dealt with.
    pub after: String,
    /// `None` while it takes no clicks.
    pub clicks_after: Option<FeedCursor>,
    /// The end of the clicks that are being sent. It is stored first, so that a retry sends the same batches.
    pub clicks_until: Option<FeedCursor>,
    pub events_failing: Option<Failing>,
    pub clicks_failing: Option<Failing>,
    pub last_success: Option<UnixMillis>,
}

/// Attempts that have failed in a row.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Failing {
    pub attempts: u32,
    pub since: UnixMillis,
    pub retry_at: UnixMillis,
    pub cause: String,
}

impl Progress {
    pub fn new(webhook: Id) -> Self {
        let (holder, beat, version, first_epoch, open_epoch, after, clicks_after, clicks_until) =
            Default::default();
        let (events_failing, clicks_failing, last_success) = Default::default();
        Self {
            webhook,
            holder,
            beat,
            version,
            first_epoch,
            open_epoch,
            after,
            clicks_after,
            clicks_until,
            events_failing,
            clicks_failing,
            last_success,
        }
    }
}

impl Record for Progress {
    const KIND: &'static str = "webhook_progress/";
    fn name(&self) -> String {
        self.webhook.to_string()
    }
}

impl Registry {
    /// With all that it keeps. It can be repeated.
    pub async fn remove_webhook(&self, webhook: &Webhook) -> Result<()> {
        self.remove::<Webhook>(&webhook.name()).await?;
        let progress = self.get::<Progress>(&webhook.id.to_string()).await?;
        // This stops the sender, and then the writers.
        self.remove::<Progress>(&webhook.id.to_string()).await?;
        for epoch in
            progress.iter().flat_map(|stored| stored.record.first_epoch..=stored.record.open_epoch + 1)
        {
            self.outbox(webhook.id).remove_epoch(epoch).await?;
        }
        self.delivery_log(webhook.id).clear().await
    }
}
