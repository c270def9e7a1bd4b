//! Sends what is in a webhook's outbox, in order. An event that cannot be sent yet is *carried* into the open epoch.

use std::collections::VecDeque;
use std::time::Duration;

use firn_core::UnixMillis;
use firn_core::webhook::Format;
use firn_store::StoreError;
use firn_store::webhooks::{self, Change, Delivery, Waiting};
use tokio::time::Instant;

use super::retries::{self, MAX_ATTEMPTS};
use super::sender::{Sender, Stop};
use crate::webhooks::courier::Attempt;
use crate::webhooks::messages::{self, Beside, Message};

const LOOK_EVERY: Duration = Duration::from_millis(500);
const EVENTS_A_READ: usize = 100;
/// Progress is stored this often, which bounds what a crash repeats.
const TURN_LASTS: Duration = Duration::from_secs(2);
/// Slack takes about a message a second.
pub(super) const CHAT_PAUSE: Duration = Duration::from_secs(1);
/// An event that is refused this often makes way for later ones.
const SET_ASIDE_AFTER: u32 = 3;
/// A change that has not shown up after this many looks, and this long, was never made.
const GIVE_UP_AFTER: (u32, Duration) = (100, Duration::from_secs(3600));
const LONGEST_CARRY: Duration = Duration::from_secs(30);
const IDS_REMEMBERED: usize = 1024;

#[derive(Default)]
pub(super) struct OutboxReader {
    /// The last name that was carried into the open epoch, and when the first of those events is due.
    carried: Option<(String, Instant)>,
    /// Events of this epoch and earlier ones are due at once, whatever their pauses say.
    due_until_epoch: Option<u64>,
    /// A writer that races with the closing of an epoch puts its event in two.
    delivered: VecDeque<String>,
}

impl OutboxReader {
    pub fn retry_all(&mut self, open_epoch: u64) {
        (self.carried, self.due_until_epoch) = (None, Some(open_epoch));
    }
}

/// What became of one event.
enum Step {
    Done,
    /// With the time until it is due.
    Carried(Duration),
    /// The receiver has failed, and the event keeps its place.
    Held,
}

#[derive(Default)]
struct Turn {
    attempts: Vec<(Delivery, String)>,
    /// Set once the turn is to end.
    pause: Option<Duration>,
    reason_to_end: Option<String>,
}

impl Sender<'_> {
    /// Answers with the pause until its next turn.
    pub async fn send_events(&mut self) -> Result<Duration, Stop> {
        let outbox = self.webhooks.registry().outbox(self.webhook.id);
        if self.progress.first_epoch == self.progress.open_epoch {
            let not_due = self.outbox.carried.as_ref().filter(|(_, due)| Instant::now() < *due);
            if outbox
                .page(self.progress.open_epoch, not_due.map_or("", |(name, _)| name), 1)
                .await?
                .is_empty()
            {
                return Ok(LOOK_EVERY);
            }
            self.begin_epoch();
            self.save().await?;
        }
        let page = outbox.page(self.progress.first_epoch, &self.progress.after, EVENTS_A_READ).await?;
        if page.is_empty() {
            outbox.remove_epoch(self.progress.first_epoch).await?;
            (self.progress.first_epoch, self.progress.after) = (self.progress.first_epoch + 1, String::new());
            self.save().await?;
            // Otherwise each event of a steady stream would get an epoch of its own.
            return Ok(if self.progress.first_epoch == self.progress.open_epoch {
                LOOK_EVERY / 2
            } else {
                Duration::ZERO
            });
        }
        let (began, mut turn, mut carried) = (Instant::now(), Turn::default(), Vec::new());
        for mut event in page {
            let step = self.deal_with(&mut event, &mut turn).await?;
            if !matches!(step, Step::Held) {
                self.progress.after.clone_from(&event.name);
            }
            if let Step::Carried(left) = step {
                let due = Instant::now() + left.min(LONGEST_CARRY);
                let (name, earlier) = self.outbox.carried.take().unwrap_or((String::new(), due));
                self.outbox.carried = Some((name.max(event.name.clone()), due.min(earlier)));
                carried.push(event);
            }
            if turn.pause.is_some() || began.elapsed() > TURN_LASTS {
                break;
            }
        }
        outbox.put(self.progress.open_epoch, &carried).await?;
        self.save().await?;
        self.log(webhooks::Sender::Events, turn.attempts).await?;
        if let Some(reason) = turn.reason_to_end {
            self.turn_off(reason).await?;
        }
        Ok(turn.pause.unwrap_or_default())
    }

    /// While the receiver is slow or down, this keeps any one epoch small.
    pub async fn begin_epoch_if_behind(&mut self) -> Result<(), StoreError> {
        let (outbox, open) = (self.webhooks.registry().outbox(self.webhook.id), self.progress.open_epoch);
        if self.progress.first_epoch < open && !outbox.page(open, "", 1).await?.is_empty() {
            self.begin_epoch();
        }
        Ok(())
    }

    fn begin_epoch(&mut self) {
        self.progress.open_epoch += 1;
        self.outbox.carried = None;
    }

    async fn deal_with(&mut self, event: &mut Waiting, turn: &mut Turn) -> Result<Step, StoreError> {
        let (id, left) = (messages::id_of(&event.announced), retries::time_left(event.failing.as_ref()));
        if self.outbox.delivered.contains(&id) {
            return Ok(Step::Done);
        }
        if !left.is_zero() && self.outbox.due_until_epoch < Some(self.progress.first_epoch) {
            return Ok(Step::Carried(left));
        }
        match self.webhooks.links.store.was_made(&event.announced.change).await? {
            Some(true) => {}
            Some(false) => return Ok(Step::Done),
            None => {
                event.looks += 1;
                let is_over =
                    event.looks > GIVE_UP_AFTER.0 && event.announced.at + GIVE_UP_AFTER.1 < UnixMillis::now();
                return Ok(if is_over { Step::Done } else { Step::Carried(LOOK_EVERY * event.looks) });
            }
        }
        let message = self.message(event).await?;
        let attempt = self.webhooks.courier.send(&self.webhook, &message).await;
        turn.attempts.push((attempt.delivery.clone(), message.text()));
        if !attempt.delivery.succeeded() {
            return Ok(self.after_failure(event, &attempt, turn));
        }
        self.note_success();
        self.progress.events_failing = None;
        self.outbox.delivered.truncate(IDS_REMEMBERED);
        self.outbox.delivered.push_front(id);
        turn.pause = (self.webhook.format != Format::Json).then_some(CHAT_PAUSE);
        Ok(Step::Done)
    }

    fn after_failure(&mut self, event: &mut Waiting, attempt: &Attempt, turn: &mut Turn) -> Step {
        let was_set_aside = event.failing.is_some();
        let failing =
            retries::after(event.failing.as_ref().or(self.progress.events_failing.as_ref()), attempt);
        if was_set_aside
            && failing.attempts >= MAX_ATTEMPTS
            && self.progress.last_success > Some(failing.since)
        {
            let event = &attempt.delivery.event_id;
            tracing::warn!(webhook = %self.webhook.id, event, "gave up on an event that its receiver keeps refusing");
            return Step::Done;
        }
        let left = retries::time_left(Some(&failing));
        turn.reason_to_end = self.reason_to_end(attempt, &failing);
        if turn.reason_to_end.is_some() {
            // It begins anew when the webhook is turned on.
            (event.failing, turn.pause) = (None, Some(left));
            return if was_set_aside { Step::Carried(Duration::ZERO) } else { Step::Held };
        }
        if !was_set_aside {
            (self.progress.events_failing, turn.pause) = (Some(failing.clone()), Some(left));
        }
        // These say that the receiver is busy or away, and nothing about the event.
        let is_refusal = !matches!(attempt.delivery.status, None | Some(429 | 502..=504));
        if was_set_aside || (is_refusal && failing.attempts >= SET_ASIDE_AFTER) {
            event.failing = Some(failing);
            return Step::Carried(left);
        }
        Step::Held
    }

    async fn message(&self, event: &Waiting) -> Result<Message, StoreError> {
        let (links, mut beside) = (&self.webhooks.links, Beside::default());
        match &event.announced.change {
            Change::Created(_) => {}
            Change::Replaced(link, _) if link.max_clicks.is_none() => {}
            Change::Replaced(link, _) => beside.used_clicks = links.store.usage.used(link.id).await?,
            Change::Converted(conversion) => {
                beside.link = links.store.links.get_by_ids(&[conversion.click.link]).await?.pop()
            }
        }
        Ok(messages::of_change(&links.directory, self.webhook.format, &event.announced, beside))
    }
}
