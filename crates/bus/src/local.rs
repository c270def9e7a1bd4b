//! The bus of `firn serve`. Publishing is a call to the consumer, so a batch is confirmed once it is stored.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use tokio::sync::{broadcast, watch};
use tokio_util::sync::CancellationToken;

use crate::{Bus, BusError, CHANGES_KEPT, Change, Consumer};

/// Covers the moment at start-up between the journal's first batch and the consumer's arrival.
const CONSUMER_WAIT: Duration = Duration::from_secs(5);

pub struct LocalBus {
    consumer: watch::Sender<Option<Arc<dyn Consumer>>>,
    changes: broadcast::Sender<Change>,
}

impl Default for LocalBus {
    fn default() -> Self {
        Self { consumer: watch::Sender::new(None), changes: broadcast::Sender::new(CHANGES_KEPT) }
    }
}

#[async_trait]
impl Bus for LocalBus {
    async fn publish(&self, batch: Bytes) -> Result<(), BusError> {
        let mut current = self.consumer.subscribe();
        let consumer = tokio::time::timeout(CONSUMER_WAIT, current.wait_for(Option::is_some))
            .await
            .ok()
            .and_then(|found| found.ok()?.clone())
            .ok_or_else(|| BusError::Unconfirmed("nothing consumes clicks".into()))?;
        consumer.consume(batch).await.map_err(BusError::from)
    }

    async fn consume(&self, consumer: Arc<dyn Consumer>, stop: CancellationToken) {
        self.consumer.send_replace(Some(consumer));
        stop.cancelled().await;
        self.consumer.send_replace(None);
    }

    fn announce(&self, change: Change) {
        // An error only says that nobody listens.
        let _ = self.changes.send(change);
    }

    fn changes(&self) -> broadcast::Receiver<Change> {
        self.changes.subscribe()
    }

    async fn close(&self) {}
}
