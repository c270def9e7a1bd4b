//! Hears the other processes' changes, on a queue that lives as long as its connection.

use futures_util::StreamExt;
use lapin::message::Delivery;
use lapin::options::{BasicConsumeOptions, QueueBindOptions, QueueDeclareOptions};
use lapin::types::{AMQPValue, FieldTable, ShortString};
use tokio::sync::broadcast;

use super::announcer::{Announcement, FORMAT};
use super::session::{Pauses, Session, in_time};
use super::{BrokerUrl, telemetry};
use crate::{BoxError, Change};

/// Some minutes' worth. A process that stalls for that long loses its connection first, and so learns of the gap.
const QUEUE_LENGTH: i32 = 10_000;

pub(super) struct Listener {
    url: BrokerUrl,
    name: u64,
    changes: broadcast::Sender<Change>,
}

pub(super) struct Subscription {
    _session: Session,
    deliveries: lapin::Consumer,
}

impl Listener {
    pub fn new(url: BrokerUrl, name: u64, changes: broadcast::Sender<Change>) -> Self {
        Self { url, name, changes }
    }

    /// Tries until it succeeds.
    pub async fn subscribe(&self) -> Subscription {
        let mut pauses = Pauses::new();
        loop {
            telemetry::connected(false);
            match self.try_to_subscribe().await {
                Ok(subscription) => {
                    tracing::info!(broker = %self.url, "connected to the broker");
                    telemetry::connected(true);
                    return subscription;
                }
                Err(error) => tracing::warn!(%error, "waiting for the broker"),
            }
            pauses.wait().await;
        }
    }

    pub async fn run(self, mut subscription: Option<Subscription>) {
        loop {
            if let Some(mut subscription) = subscription {
                while let Some(Ok(delivery)) = subscription.deliveries.next().await {
                    self.hear(&delivery);
                }
                tracing::warn!(broker = %self.url, "lost the broker");
            }
            subscription = Some(self.subscribe().await);
            // Only now, so that whatever is reloaded cannot miss a later change.
            self.pass_on(Change::Missed);
        }
    }

    async fn try_to_subscribe(&self) -> Result<Subscription, BoxError> {
        let session = Session::open(&self.url, "listener").await?;
        // A new name each time, since the broker may not have noticed yet that the last connection is dead.
        let queue = ShortString::from(format!("{}.{:016x}", self.url.changes(), rand::random::<u64>()));
        let subscribing = async {
            let (channel, none) = (&session.channel, FieldTable::default);
            let mut limit = none();
            limit.insert("x-max-length".into(), AMQPValue::LongInt(QUEUE_LENGTH));
            let exclusive = QueueDeclareOptions { exclusive: true, ..Default::default() };
            channel.queue_declare(queue.clone(), exclusive, limit).await?;
            channel
                .queue_bind(queue.clone(), self.url.changes(), "".into(), QueueBindOptions::default(), none())
                .await?;
            let options = BasicConsumeOptions { no_ack: true, ..Default::default() };
            channel.basic_consume(queue, "".into(), options, none()).await
        };
        Ok(Subscription { deliveries: in_time(subscribing).await?, _session: session })
    }

    fn hear(&self, delivery: &Delivery) {
        let announcement = serde_json::from_slice::<Announcement>(&delivery.data).ok();
        match announcement.filter(|announcement| announcement.format == FORMAT) {
            Some(announcement) if announcement.sender == self.name => {}
            Some(announcement) => telemetry::processing(self.url.changes().as_str(), delivery)
                .in_scope(|| announcement.changes.into_iter().for_each(|change| self.pass_on(change))),
            // Probably from a newer version, during an upgrade. Something changed.
            None => self.pass_on(Change::Missed),
        }
    }

    fn pass_on(&self, change: Change) {
        // An error only says that nobody listens.
        let _ = self.changes.send(change);
    }
}
