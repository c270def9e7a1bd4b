//! Opens the store and the bus that the settings name.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use backon::{ExponentialBuilder, Retryable};
use firn_bus::{Bus, LocalBus, RabbitBus};
use firn_core::error::causes;
use firn_store::{OpenError, Store, StoreError};

use crate::health::Health;
use crate::settings::{ServerSettings, StorageSettings};

const LONGEST_PAUSE: Duration = Duration::from_secs(3);

/// Tries once, as a command should.
pub async fn open_store(settings: &StorageSettings) -> Result<Store, OpenError> {
    match &settings.store {
        Some(url) => firn_store::scylla::open(url).await,
        None => firn_store::sqlite::open(&settings.data_dir),
    }
}

/// A server may start before its store is up or migrated, so it waits, unready. Waiting cannot mend SQLite, or a
/// schema that is too new. One that is too old is waited for only with `awaits_upgrade`.
pub(crate) async fn await_store(
    settings: &StorageSettings,
    health: &Health,
    awaits_upgrade: bool,
) -> Result<Store> {
    health.set_unready("store", "waiting for the store");
    let pauses = ExponentialBuilder::new()
        .with_min_delay(Duration::from_millis(250))
        .with_max_delay(LONGEST_PAUSE)
        .without_max_times();
    let store = (|| open_store(settings))
        .retry(pauses)
        .when(|error| match error {
            OpenError::Unavailable { .. } | OpenError::NotMigrated { .. } => settings.store.is_some(),
            OpenError::TooOld { .. } => awaits_upgrade,
            OpenError::TooNew { .. } => false,
        })
        .notify(|error, _| tracing::warn!(error = causes(error), "waiting for the store"))
        .await;
    health.set_ready("store");
    Ok(store?)
}

/// For a store that opened and then failed its first read. The fault may lie in that session, so it is not kept.
pub(crate) async fn await_store_anew(
    settings: &StorageSettings,
    health: &Health,
    error: StoreError,
) -> Result<Store> {
    if settings.store.is_none() {
        return Err(anyhow::Error::new(error).context("cannot read the domains and keys"));
    }
    health.set_unready("store", "waiting for the store");
    tracing::warn!(error = causes(&error), "waiting to read the domains and keys");
    tokio::time::sleep(LONGEST_PAUSE).await;
    await_store(settings, health, false).await
}

pub(crate) async fn await_bus(
    settings: &ServerSettings,
    health: &Health,
    patience: impl Future<Output = ()>,
) -> Arc<dyn Bus> {
    let Some(url) = &settings.broker else { return Arc::new(LocalBus::default()) };
    health.set_unready("broker", "waiting for the broker");
    let bus = RabbitBus::connect_until(url, patience).await;
    health.set_ready("broker");
    bus
}
