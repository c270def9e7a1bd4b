//! The work of whoever holds a webhook: its events and its clicks by turns, each with its own pause after a failure.

use std::convert::Infallible;
use std::time::Duration;

use firn_core::UnixMillis;
use firn_core::webhook::Webhook;
use firn_store::StoreError;
use firn_store::registry::Record;
use firn_store::webhooks::{self, Delivery, Failing, Progress};
use serde_json::json;
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};

use super::clicks::SentBatches;
use super::events::OutboxReader;
use super::retries::{self, MAX_ATTEMPTS};
use crate::audit::By;
use crate::webhooks::courier::Attempt;
use crate::webhooks::{Webhooks, host_of};

pub(super) const BEAT_EVERY: Duration = Duration::from_secs(10);
const GONE: u16 = 410;

pub(super) enum Stop {
    /// Another process sends, or the webhook was removed.
    NotOurs,
    TurnedOff,
    Failed(StoreError),
}

impl From<StoreError> for Stop {
    fn from(error: StoreError) -> Self {
        Self::Failed(error)
    }
}

pub(super) struct Sender<'a> {
    pub webhooks: &'a Webhooks,
    pub webhook: Webhook,
    pub progress: Progress,
    pub outbox: OutboxReader,
    pub sent: SentBatches,
    saved_at: Instant,
}

impl<'a> Sender<'a> {
    pub fn new(webhooks: &'a Webhooks, webhook: Webhook, progress: Progress) -> Self {
        Self {
            webhooks,
            webhook,
            progress,
            outbox: Default::default(),
            sent: Default::default(),
            saved_at: Instant::now(),
        }
    }

    pub async fn run(mut self, edits: &mut watch::Receiver<Webhook>) -> Result<Infallible, Stop> {
        let due = |failing: &Option<Failing>| Instant::now() + retries::time_left(failing.as_ref());
        let (mut events_due, mut clicks_due) =
            (due(&self.progress.events_failing), due(&self.progress.clicks_failing));
        loop {
            self.webhook = edits.borrow_and_update().clone();
            if self.progress.version < self.webhook.version {
                (self.progress.events_failing, self.progress.clicks_failing) = (None, None);
                (events_due, clicks_due, self.progress.version) =
                    (Instant::now(), Instant::now(), self.webhook.version);
                self.outbox.retry_all(self.progress.open_epoch);
                self.save().await?;
            }
            if events_due <= Instant::now() {
                let pause = self.send_events().await?;
                events_due = Instant::now() + pause;
            }
            self.beat().await?;
            if clicks_due <= Instant::now() {
                let pause = self.send_clicks().await?;
                clicks_due = Instant::now() + pause;
            }
            self.beat().await?;
            let _ =
                timeout_at(events_due.min(clicks_due).min(self.saved_at + BEAT_EVERY), edits.changed()).await;
        }
    }

    /// Call it between deliveries, so that no other process takes over.
    pub async fn beat(&mut self) -> Result<(), Stop> {
        if self.saved_at.elapsed() < BEAT_EVERY {
            return Ok(());
        }
        self.begin_epoch_if_behind().await?;
        self.save().await
    }

    /// It fails unless this process still holds the webhook.
    pub async fn save(&mut self) -> Result<(), Stop> {
        let beat = self.progress.beat;
        self.progress.beat += 1;
        let write = |stored: &mut Progress| {
            (stored.beat == beat && stored.holder == self.progress.holder)
                .then(|| stored.clone_from(&self.progress))
                .ok_or(Stop::NotOurs)
        };
        self.webhooks.registry().update(&self.progress.name(), write).await?.ok_or(Stop::NotOurs)?;
        self.saved_at = Instant::now();
        Ok(())
    }

    pub async fn log(
        &self,
        sender: webhooks::Sender,
        mut attempts: Vec<(Delivery, String)>,
    ) -> Result<(), Stop> {
        Ok(self.webhooks.registry().delivery_log(self.webhook.id).append(sender, &mut attempts).await?)
    }

    /// Why the webhook is to be turned off after this attempt, if it is.
    pub fn reason_to_end(&self, attempt: &Attempt, failing: &Failing) -> Option<String> {
        let Failing { attempts, since, cause, .. } = failing;
        match attempt.delivery.status {
            Some(GONE) => Some("it answered 410 Gone".into()),
            _ => (*attempts >= MAX_ATTEMPTS)
                .then(|| format!("{attempts} attempts have failed since {since}; at the last, {cause}")),
        }
    }

    pub fn note_success(&mut self) {
        self.progress.last_success = Some(UnixMillis::now());
    }

    /// Unless it was edited meanwhile.
    pub async fn turn_off(&self, reason: String) -> Result<Infallible, Stop> {
        let turn_off = |stored: &mut Webhook| {
            (stored.version == self.webhook.version)
                .then(|| stored.disabled = Some(reason.clone()))
                .ok_or(Stop::NotOurs)
        };
        self.webhooks.registry().update(&self.webhook.name(), turn_off).await?;
        let Webhook { id, workspace, .. } = &self.webhook;
        tracing::warn!(webhook = %id, %workspace, reason, "a webhook was turned off");
        let entry = By::firn(workspace).did(
            "webhook.turned_off",
            host_of(&self.webhook),
            json!({ "id": id, "reason": reason }),
        );
        self.webhooks.links.audit.record([entry]).await?;
        Err(Stop::TurnedOff)
    }
}
