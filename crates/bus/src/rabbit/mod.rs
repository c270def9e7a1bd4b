//! The bus on RabbitMQ. Each job has a connection of its own, because a broker that is short of memory stops reading
//! from any connection that publishes. Each reconnects for ever.

mod address;
mod announcer;
mod consumer;
mod dead_letters;
mod listener;
mod publisher;
mod session;
mod telemetry;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use tokio::sync::broadcast;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use tracing::Span;

pub use address::BrokerUrl;
use announcer::Announcer;
pub use dead_letters::DeadLetters;
use listener::Listener;
use publisher::{Publisher, Route};

use crate::{Bus, BusError, CHANGES_KEPT, Change, Consumer};

/// RabbitMQ's default limit.
const MAX_BATCH_BYTES: usize = 16 << 20;
const LAST_CHANGES_WITHIN: Duration = Duration::from_secs(2);

pub struct RabbitBus {
    url: BrokerUrl,
    batches: Publisher,
    announcer: Arc<Announcer>,
    changes: broadcast::Sender<Change>,
    tasks: [AbortOnDropHandle<()>; 2],
}

impl RabbitBus {
    /// Waits for as long as the broker takes to answer. Every change announced from then on is heard, or reported
    /// as [`Change::Missed`].
    pub async fn connect(url: &BrokerUrl) -> Arc<dyn Bus> {
        Self::connect_until(url, std::future::pending()).await
    }

    /// [`RabbitBus::connect`], which goes on in the background once `patience` ends.
    pub async fn connect_until(url: &BrokerUrl, patience: impl Future<Output = ()>) -> Arc<dyn Bus> {
        let (name, changes) = (rand::random(), broadcast::Sender::new(CHANGES_KEPT));
        let listener = Listener::new(url.clone(), name, changes.clone());
        let subscription = tokio::select! {
            subscription = listener.subscribe() => Some(subscription),
            () = patience => None,
        };
        let announcer = Arc::new(Announcer::new(url.clone(), name));
        let tasks = [tokio::spawn(listener.run(subscription)), tokio::spawn(announcer.clone().run())];
        Arc::new(Self {
            url: url.clone(),
            batches: Publisher::new(url.clone(), Route::Clicks),
            announcer,
            changes,
            tasks: tasks.map(AbortOnDropHandle::new),
        })
    }
}

#[async_trait]
impl Bus for RabbitBus {
    async fn publish(&self, batch: Bytes) -> Result<(), BusError> {
        if batch.len() > MAX_BATCH_BYTES {
            return Err(BusError::Rejected(format!("a batch is at most {MAX_BATCH_BYTES} bytes").into()));
        }
        self.batches
            .send(&batch, telemetry::context_of(&Span::current()))
            .await
            .map_err(BusError::Unconfirmed)
    }

    async fn consume(&self, consumer: Arc<dyn Consumer>, stop: CancellationToken) {
        consumer::run(&self.url, &*consumer, &stop).await;
    }

    fn announce(&self, change: Change) {
        self.announcer.add(&change);
        // An error only says that nobody listens.
        let _ = self.changes.send(change);
    }

    fn changes(&self) -> broadcast::Receiver<Change> {
        self.changes.subscribe()
    }

    async fn close(&self) {
        if tokio::time::timeout(LAST_CHANGES_WITHIN, self.announcer.flush())
            .await
            .ok()
            .and_then(Result::ok)
            .is_none()
        {
            tracing::warn!("the last changes were not announced; other caches will expire by themselves");
        }
        self.tasks.iter().for_each(AbortOnDropHandle::abort);
        tokio::join!(self.batches.close(), self.announcer.close());
    }
}
