//! Tells the journal which shards of the click store its batches are for.

use std::sync::Arc;
use std::time::Duration;

use firn_core::error::causes;
use firn_core::stats::Shard;
use firn_store::registry::Registry;
use firn_store::topology::TopologyError;

use crate::journal::Journal;

const LOOK_EVERY: Duration = Duration::from_secs(5);

/// It never fails: any shard counts a batch rightly, so the last that were known will do.
pub async fn current(registry: &Registry) -> Vec<Shard> {
    match registry.join_region().await {
        // The first is logged at the start, and the second by whatever else needs the store.
        Ok(_) | Err(TopologyError::UpgradeUnfinished | TopologyError::Store(_)) => {}
        Err(error) => tracing::warn!(error = causes(&error), "this region has no shards of its own"),
    }
    registry.known_topology().shards_for(registry.site().datacenter.as_deref())
}

pub async fn follow(registry: Registry, journal: Arc<Journal>) -> anyhow::Result<()> {
    loop {
        tokio::time::sleep(LOOK_EVERY).await;
        journal.use_shards(current(&registry).await);
    }
}
