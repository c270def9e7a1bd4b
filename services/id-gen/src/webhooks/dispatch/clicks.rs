//! Sends a webhook its clicks, by reading the feed. Nothing is queued for it, so a dead receiver costs no room.

use std::collections::HashSet;
use std::time::Duration;

use firn_core::UnixMillis;
use firn_core::webhook::{Format, Webhook};
use firn_feed::Reader;
use firn_store::StoreError;
use firn_store::clicks::{BadCursor, FeedCursor, FeedEnd, FeedPage, StaleRegions, Subject};
use firn_store::webhooks;
use futures_util::{FutureExt, StreamExt, stream};

use super::events::CHAT_PAUSE;
use super::retries;
use super::sender::{Sender, Stop};
use crate::links::Links;
use crate::webhooks::courier::Attempt;
use crate::webhooks::messages::{self, Message};

const CLICKS_A_READ: usize = 50_000;
const BATCHES_AT_ONCE: usize = 8;
const SUMMARY_EVERY: Duration = Duration::from_secs(60);

/// The IDs of the batches that have arrived, of the page that is being sent.
pub(super) type SentBatches = HashSet<String>;

impl Sender<'_> {
    /// Answers with the pause until its next turn.
    pub async fn send_clicks(&mut self) -> Result<Duration, Stop> {
        let Some(start) = self.webhook.clicks_from.as_ref().and_then(|text| text.parse().ok()) else {
            (self.progress.clicks_after, self.progress.clicks_until, self.progress.clicks_failing) =
                (None, None, None);
            return Ok(SUMMARY_EVERY);
        };
        let after = self.progress.clicks_after.get_or_insert(start).clone();
        let FeedPage { clicks, next, has_more } = match self.read(after.clone()).await? {
            Ok(page) => page,
            Err(BadCursor::Expired { kept_from, .. }) => {
                tracing::warn!(webhook = %self.webhook.id, %kept_from, "clicks expired before a webhook's receiver took them");
                self.progress.clicks_after = Some(after.forgoing(kept_from));
                return Ok(FeedEnd::MOVES_EVERY);
            }
            Err(unknown) => return Err(StoreError::Corrupt(unknown.into()).into()),
        };
        let (is_chat, is_empty) = (self.webhook.format != Format::Json, clicks.rows.is_empty());
        if !is_empty {
            self.progress.clicks_until = Some(next.clone());
            self.save().await?;
            let codes = self.webhooks.codes.of(&clicks, &self.webhook.workspace).await?;
            let (directory, format) = (self.webhooks.links.directory.clone(), self.webhook.format);
            let writing =
                firn_pace::in_background(move || messages::of_clicks(&directory, format, clicks, &codes));
            let batches = writing.await.map_err(|error| StoreError::NotSent(error.into()))?;
            if let Some(failure) = self.send_batches(batches).await? {
                return self.after_failed_batch(&failure).await;
            }
        }
        (self.progress.clicks_after, self.progress.clicks_until, self.progress.clicks_failing) =
            (Some(next), None, None);
        self.sent.clear();
        if !is_empty {
            self.save().await?;
        }
        Ok(match (is_chat && !is_empty, has_more) {
            (true, true) => CHAT_PAUSE,
            (true, false) => SUMMARY_EVERY,
            (false, true) => Duration::ZERO,
            (false, false) => FeedEnd::MOVES_EVERY,
        })
    }

    /// The page that was begun, or else the next.
    async fn read(&self, after: FeedCursor) -> Result<Result<FeedPage, BadCursor>, StoreError> {
        let (links, webhook) = (&*self.webhooks.links, &self.webhook);
        let bots = (webhook.format != Format::Json).then_some(false);
        let reader = Reader {
            clicks: &*links.store.clicks,
            directory: &links.directory,
            bots,
            kept_from: UnixMillis(0),
        };
        if let Some(until) = self.progress.clicks_until.clone() {
            links.directory.catch_up().await?;
            let page = reader.read(Some(after), until, None, subject(links, webhook).await?).await?;
            return Ok(page.map(|page| FeedPage { has_more: true, ..page }));
        }
        // A region that is cut off holds back only its own clicks.
        let tolerant = links.store.clicks.tolerating(StaleRegions::default());
        let reader = Reader { clicks: tolerant.as_deref().unwrap_or(reader.clicks), ..reader };
        reader.page(Some(after), CLICKS_A_READ, || subject(links, webhook)).await
    }

    /// Answers with the first attempt that failed. Of those that succeed, only the last is logged.
    async fn send_batches(&mut self, mut batches: Vec<Message>) -> Result<Option<Attempt>, Stop> {
        batches.retain(|batch| !self.sent.contains(&batch.id));
        let (courier, webhook) = (&self.webhooks.courier, &self.webhook.clone());
        let (mut logged, mut failure) = (Vec::new(), None);
        // The first goes alone, to spare a receiver that is down.
        let rest = batches.split_off(batches.len().min(1));
        for part in [batches, rest] {
            let send = |batch: Message| async move { (courier.send(webhook, &batch).await, batch) }.boxed();
            let mut attempts = stream::iter(part.into_iter().map(send).collect::<Vec<_>>())
                .buffer_unordered(BATCHES_AT_ONCE);
            while failure.is_none()
                && let Some((attempt, batch)) = attempts.next().await
            {
                if attempt.delivery.succeeded() {
                    self.note_success();
                    self.progress.clicks_failing = None;
                    self.sent.insert(batch.id.clone());
                    logged.clear();
                }
                logged.push((attempt.delivery.clone(), batch));
                failure = Some(attempt).filter(|attempt| !attempt.delivery.succeeded());
                self.beat().await?;
            }
        }
        let logged = logged.into_iter().map(|(delivery, batch)| (delivery, batch.text())).collect();
        self.log(webhooks::Sender::Clicks, logged).await.map(|()| failure)
    }

    async fn after_failed_batch(&mut self, attempt: &Attempt) -> Result<Duration, Stop> {
        let failing = retries::after(self.progress.clicks_failing.as_ref(), attempt);
        let (reason, pause) = (self.reason_to_end(attempt, &failing), retries::time_left(Some(&failing)));
        self.progress.clicks_failing = Some(failing);
        self.save().await?;
        if let Some(reason) = reason {
            self.turn_off(reason).await?;
        }
        Ok(pause)
    }
}

async fn subject(links: &Links, Webhook { workspace, tag, .. }: &Webhook) -> Result<Subject, StoreError> {
    let Some(tag) = tag else {
        let domains =
            links.directory.snapshot().owners().keys().map(|domain| workspace.part_of(domain)).collect();
        return Ok(Subject::Domains(Some(domains)));
    };
    let tagged = links.store.links.tagged_with_deleted(workspace, tag).await?;
    Ok(Subject::Links(tagged.into_iter().map(|(id, _)| id).collect()))
}
