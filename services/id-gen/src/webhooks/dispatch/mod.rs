//! Sends the webhooks' events. Each webhook has a task of its own, so a slow receiver delays no other.
//!
//! Every replica offers to send, and a webhook's [`Progress`] says which one does. Another takes over once that record has
//! stood still for a while, by its own stopwatch.

mod clicks;
mod events;
mod retries;
mod sender;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use firn_core::Id;
use firn_core::error::causes;
use firn_core::webhook::Webhook;
use firn_store::StoreError;
use firn_store::webhooks::Progress;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use self::sender::{BEAT_EVERY, Sender, Stop};
use super::Webhooks;

const LOOK_EVERY: Duration = Duration::from_secs(1);
/// Longer than a beat and the slowest delivery together.
const TAKE_OVER_AFTER: Duration =
    BEAT_EVERY.saturating_add(firn_outbound::ANSWER_WITHIN).saturating_add(Duration::from_secs(5));
const RELEASE_WITHIN: Duration = Duration::from_secs(1);

struct Task {
    webhook: watch::Sender<Webhook>,
    running: AbortOnDropHandle<()>,
}

impl Webhooks {
    pub async fn dispatch(self: Arc<Self>, stop: CancellationToken) -> anyhow::Result<()> {
        let (holder, mut tasks, mut is_down) = (rand::random(), HashMap::<Id, Task>::new(), false);
        let following = async {
            loop {
                match self.registry().all::<Webhook>().await {
                    Ok(webhooks) => {
                        self.follow(webhooks, &mut tasks, holder);
                        is_down = false;
                    }
                    Err(_) if std::mem::replace(&mut is_down, true) => {}
                    Err(error) => tracing::warn!(error = causes(&error), "cannot reread the webhooks"),
                }
                // Alone, it is told of every change but those of a restore.
                let _ =
                    timeout(LOOK_EVERY * if self.is_alone { 10 } else { 1 }, self.changed.notified()).await;
            }
        };
        stop.run_until_cancelled(following).await;
        let ids: Vec<_> = tasks.into_keys().collect();
        let releases: Vec<_> = ids.into_iter().map(|id| self.release(id, holder)).collect();
        let _ = timeout(RELEASE_WITHIN, futures_util::future::join_all(releases)).await;
        Ok(())
    }

    fn follow(self: &Arc<Self>, mut webhooks: Vec<Webhook>, tasks: &mut HashMap<Id, Task>, holder: u64) {
        webhooks.retain(|webhook| webhook.disabled.is_none());
        let mut before = std::mem::take(tasks);
        for webhook in webhooks {
            let task =
                before.remove(&webhook.id).filter(|task| !task.running.is_finished()).unwrap_or_else(|| {
                    let (webhook, edits) = watch::channel(webhook.clone());
                    Task {
                        webhook,
                        running: AbortOnDropHandle::new(tokio::spawn(self.clone().serve(edits, holder))),
                    }
                });
            task.webhook.send_if_modified(|known| std::mem::replace(known, webhook.clone()) != webhook);
            tasks.insert(webhook.id, task);
        }
    }

    async fn serve(self: Arc<Self>, mut edits: watch::Receiver<Webhook>, holder: u64) {
        let (id, mut last_beat) = (edits.borrow().id, None);
        loop {
            let sending = async {
                let Some(progress) = self.claim(id, holder, &mut last_beat).await? else {
                    return Err(Stop::NotOurs);
                };
                let webhook = edits.borrow_and_update().clone();
                Sender::new(&self, webhook, progress).run(&mut edits).await
            };
            match sending.await {
                Err(Stop::Failed(error)) => {
                    tracing::warn!(webhook = %id, error = causes(&error), "cannot send a webhook's events yet; none is lost");
                    sleep(LOOK_EVERY * 3).await;
                }
                Err(Stop::NotOurs) => sleep(LOOK_EVERY * 2).await,
                Err(Stop::TurnedOff) => return self.changed.notify_one(),
            }
        }
    }

    /// `last_beat` is what this process has seen of another holder, and since when.
    async fn claim(
        &self,
        id: Id,
        holder: u64,
        last_beat: &mut Option<(u64, Instant)>,
    ) -> Result<Option<Progress>, StoreError> {
        let take = |progress: &mut Progress| {
            last_beat.take_if(|(beat, _)| *beat != progress.beat);
            let is_silent =
                last_beat.get_or_insert((progress.beat, Instant::now())).1.elapsed() > TAKE_OVER_AFTER;
            if self.is_alone || is_silent || progress.holder.is_none_or(|held_by| held_by == holder) {
                (progress.holder, progress.beat) = (Some(holder), progress.beat + 1);
            }
            Ok::<_, StoreError>(())
        };
        let claimed = self.registry().update(&id.to_string(), take).await?;
        Ok(claimed.map(|(_, progress)| progress).filter(|progress| progress.holder == Some(holder)))
    }

    async fn release(&self, id: Id, holder: u64) -> Result<(), StoreError> {
        let let_go = |progress: &mut Progress| {
            progress.beat += u64::from(progress.holder.take_if(|held_by| *held_by == holder).is_some());
            Ok(())
        };
        self.registry().update(&id.to_string(), let_go).await.map(drop)
    }
}
