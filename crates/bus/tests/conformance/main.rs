//! One suite that both transports pass, and what RabbitMQ must do besides.

#![allow(clippy::unwrap_used)]

mod both;
mod on_amqp;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use firn_bus::{Bus, Change, ConsumeError, Consumer};
use firn_core::{Domain, LinkKey};
use firn_testbed::eventually;
use parking_lot::Mutex;
use tokio::sync::broadcast::Receiver;
use tokio_util::sync::{CancellationToken, DropGuard};

/// A consumer that keeps batches in memory.
#[derive(Default)]
struct Shelf {
    stored: Mutex<Vec<Bytes>>,
    tries: AtomicUsize,
    is_down: AtomicBool,
    /// Until it is set, a batch that starts with `?` is undecodable.
    is_upgraded: AtomicBool,
    retention: Option<Duration>,
}

#[async_trait]
impl Consumer for Shelf {
    async fn consume(&self, batch: Bytes) -> Result<(), ConsumeError> {
        self.tries.fetch_add(1, Ordering::SeqCst);
        if batch.starts_with(b"?") && !self.is_upgraded.load(Ordering::SeqCst) {
            return Err(ConsumeError::Undecodable("an unknown format".into()));
        }
        if self.is_down.load(Ordering::SeqCst) {
            return Err(ConsumeError::Later("the store is down".into()));
        }
        self.stored.lock().push(batch);
        Ok(())
    }

    fn retention(&self) -> Option<Duration> {
        self.retention
    }
}

impl Shelf {
    /// It consumes until the guard is dropped.
    fn attach(self, bus: &Arc<dyn Bus>) -> (Arc<Self>, DropGuard) {
        let (shelf, bus, stop) = (Arc::new(self), bus.clone(), CancellationToken::new());
        let (consumer, guard) = (shelf.clone(), stop.clone().drop_guard());
        tokio::spawn(async move { bus.consume(consumer, stop).await });
        (shelf, guard)
    }

    fn down() -> Self {
        Self { is_down: true.into(), ..Self::default() }
    }

    async fn await_tries(&self, least: usize) {
        let tries =
            async || Some(self.tries.load(Ordering::SeqCst)).filter(|&tries| tries >= least).ok_or(());
        eventually("the consumer to be called", tries).await;
    }

    /// In any order.
    async fn await_exactly(&self, batches: &[&str]) {
        eventually(&format!("the batches {batches:?}"), async || {
            let mut stored = self.stored.lock().clone();
            stored.sort();
            if stored == batches { Ok(()) } else { Err(stored) }
        })
        .await;
    }
}

/// As the journal does.
async fn publish_until_confirmed(bus: &Arc<dyn Bus>, batch: &'static str) {
    eventually("a confirmation", async || bus.publish(batch.into()).await).await;
}

fn link(code: &str) -> Change {
    Change::Links([LinkKey { domain: Domain::default(), code: code.parse().unwrap() }].into())
}

async fn next(changes: &mut Receiver<Change>) -> Change {
    tokio::time::timeout(Duration::from_secs(60), changes.recv()).await.unwrap().unwrap()
}
