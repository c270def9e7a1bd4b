//! Where batches go: to the bus, and straight to the store if the process is stopping and the bus does not answer.
//! A batch that arrives both ways counts once.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use bytes::Bytes;
use firn_bus::{Bus, BusError, Consumer};
use tokio::sync::watch;

/// How long a stopping process waits for the bus to confirm a batch.
const BUS_WITHIN: Duration = Duration::from_secs(2);

pub struct Exits {
    bus: Arc<dyn Bus>,
    direct: watch::Sender<Option<Arc<dyn Consumer>>>,
    /// Whether the last batch went straight to the store, so that the next need not wait for the bus.
    skips_bus: AtomicBool,
}

impl Exits {
    pub fn new(bus: Arc<dyn Bus>) -> Self {
        Self { bus, direct: watch::Sender::new(None), skips_bus: AtomicBool::new(false) }
    }

    /// It also serves the batches that are already waiting for the bus.
    pub fn open_direct(&self, store: Option<Arc<dyn Consumer>>) {
        self.direct.send_replace(store);
    }

    pub async fn send(&self, batch: Bytes) -> Result<(), BusError> {
        let by_bus =
            if self.skips_bus.load(Relaxed) { Err(gave_up()) } else { self.publish(batch.clone()).await };
        let direct = self.direct.borrow().clone();
        let (Err(BusError::Unconfirmed(_)), Some(store)) = (&by_bus, direct) else { return by_bus };
        let stored = store.consume(batch).await;
        if !self.skips_bus.swap(stored.is_ok(), Relaxed) && stored.is_ok() {
            tracing::info!("the broker is away, so the last clicks go straight to the store");
        }
        stored.map_err(BusError::from)
    }

    async fn publish(&self, batch: Bytes) -> Result<(), BusError> {
        let patience = async {
            let _ = self.direct.subscribe().wait_for(Option::is_some).await.map(drop);
            tokio::time::sleep(BUS_WITHIN).await;
        };
        tokio::select! {
            confirmed = self.bus.publish(batch) => confirmed,
            () = patience => Err(gave_up()),
        }
    }
}

fn gave_up() -> BusError {
    BusError::Unconfirmed("the broker does not answer".into())
}
