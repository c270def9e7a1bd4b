//! How the services talk: click batches go to one consumer, and changes go to every process.

mod local;
mod rabbit;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use firn_core::LinkKey;
use serde::{Deserialize, Serialize};
use tokio::sync::broadcast;
use tokio_util::sync::CancellationToken;

pub use local::LocalBus;
pub use rabbit::{BrokerUrl, DeadLetters, RabbitBus};

pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// How many changes a receiver may fall behind.
const CHANGES_KEPT: usize = 1024;

#[async_trait]
pub trait Bus: Send + Sync {
    /// `Ok` means that the encoded batch is safe, and its segment may go. After an error it may still arrive.
    async fn publish(&self, batch: Bytes) -> Result<(), BusError>;

    /// Hands batches to `consumer`, each at least once, until `stop` is cancelled.
    async fn consume(&self, consumer: Arc<dyn Consumer>, stop: CancellationToken);

    /// Tells every process, this one included. It never fails and never waits for the broker: caches expire by
    /// themselves when a change is lost.
    fn announce(&self, change: Change);

    /// A receiver that lags must act as on [`Change::Missed`].
    fn changes(&self) -> broadcast::Receiver<Change>;

    /// Ends the background work, after a short try at sending the changes that still wait.
    async fn close(&self);
}

#[async_trait]
pub trait Consumer: Send + Sync {
    /// `Ok` means that the batch is stored for good.
    async fn consume(&self, batch: Bytes) -> Result<(), ConsumeError>;

    /// The age at which a batch is of no more use. Dead letters are thrown away then, since they hold addresses.
    fn retention(&self) -> Option<Duration> {
        None
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// These links were created, edited, deleted or purged.
    Links(Arc<[LinkKey]>),
    /// A domain, a key or a blocked host changed.
    Directory,
    /// Changes may have been lost, so anything cached may be stale.
    Missed,
}

#[derive(Debug, thiserror::Error)]
pub enum ConsumeError {
    #[error("the batch can never be stored")]
    Undecodable(#[source] BoxError),
    #[error("the batch cannot be stored now")]
    Later(#[source] BoxError),
}

#[derive(Debug, thiserror::Error)]
pub enum BusError {
    #[error("the batch was refused for good")]
    Rejected(#[source] BoxError),
    #[error("the batch was not confirmed")]
    Unconfirmed(#[source] BoxError),
}

/// For a batch that was handed straight to its consumer.
impl From<ConsumeError> for BusError {
    fn from(error: ConsumeError) -> Self {
        match error {
            ConsumeError::Undecodable(cause) => Self::Rejected(cause),
            ConsumeError::Later(cause) => Self::Unconfirmed(cause),
        }
    }
}
