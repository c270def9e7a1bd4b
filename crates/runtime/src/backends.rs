//! Opens the store and the bus that the settings name.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use firn_bus::{Bus, LocalBus, RabbitBus};
use firn_store::{OpenError, Store};

use crate::api::problem::causes;
use crate::health::Health;
use crate::settings::{ServerSettings, StorageSettings};

/// Tries once, as a command should.
pub async fn open_store(settings: &StorageSettings) -> Result<Store, OpenError> {
    match &settings.store {
        Some(url) => firn_store::scylla::open(url).await,
        None => firn_store::sqlite::open(&settings.data_dir),
    }
}

/// A server may start before its store is up or migrated, so it waits, unready. Waiting cannot mend SQLite, or a
/// schema of another version.
pub(crate) async fn await_store(settings: &StorageSettings, health: &Health) -> Result<Store> {
    let mut pause = Duration::from_millis(250);
    loop {
        match open_store(settings).await {
            Err(error @ (OpenError::Unavailable { .. } | OpenError::NotMigrated { .. }))
                if settings.store.is_some() =>
            {
                tracing::warn!(error = causes(&error), "waiting for the store");
                health.set_unready("store", "waiting for the store");
                tokio::time::sleep(pause).await;
                pause = (pause * 2).min(Duration::from_secs(3));
            }
            outcome => {
                health.set_ready("store");
                return Ok(outcome?);
            }
        }
    }
}

pub(crate) async fn await_bus(settings: &ServerSettings, health: &Health) -> Arc<dyn Bus> {
    let Some(url) = &settings.broker else { return Arc::new(LocalBus::default()) };
    health.set_unready("broker", "waiting for the broker");
    let bus = RabbitBus::connect(url).await;
    health.set_ready("broker");
    bus
}
