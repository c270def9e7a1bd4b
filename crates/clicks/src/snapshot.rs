//! One moment of a shard: its manifest, and the entries of the inbox that go with it.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use crate::Result;
use crate::caches::Caches;
use crate::error::busy;
use crate::manifest::Manifest;
use crate::tables::{Entry, LocalCopy, Tables};

const ATTEMPTS: usize = 10;
/// How long a report waits for another region before it makes do with the local copy.
const REGION_WITHIN: Duration = Duration::from_secs(3);

pub(crate) struct Snapshot {
    pub tables: Arc<dyn Tables>,
    pub manifest: Manifest,
    /// With their epochs, in order.
    pub entries: Vec<(i64, Entry)>,
    /// Whether it is of a [`LocalCopy`].
    pub is_stale: bool,
}

/// Gathers the regions that reads could not reach. Their clicks count only as far as they had been copied here.
#[derive(Clone, Default)]
pub struct StaleRegions(Arc<Mutex<BTreeSet<String>>>);

impl StaleRegions {
    /// In order.
    pub fn names(&self) -> Vec<String> {
        self.0.lock().iter().cloned().collect()
    }
}

impl Snapshot {
    pub async fn of(tables: Arc<dyn Tables>, caches: &Caches) -> Result<Self> {
        let known = &caches.of(tables.shard()).epochs;
        // The epochs seldom move between reports, and a right guess saves a read.
        let (mut unflushed, mut open) = *known.lock();
        for attempt in 0..ATTEMPTS {
            let mut entries = entries(&*tables, unflushed..=open).await?;
            let manifest = Manifest::decode(tables.manifest().await?)?;
            *known.lock() = (manifest.unflushed, manifest.open);
            // A flush that ended meanwhile has deleted entries. An epoch that opened during this call may be left out.
            if manifest.unflushed == unflushed && (manifest.open == open || attempt > 0) {
                entries.retain(|(epoch, _)| *epoch <= manifest.open);
                return Ok(Self { tables, manifest, entries, is_stale: false });
            }
            (unflushed, open) = (manifest.unflushed, manifest.open);
        }
        Err(busy("the inbox of the statistics keeps changing"))
    }

    /// With `stale`, a shard that cannot be reached is read from this region's copy.
    pub async fn or_copy(
        tables: Arc<dyn Tables>,
        caches: &Caches,
        stale: Option<&StaleRegions>,
    ) -> Result<Self> {
        let Some((stale, LocalCopy { tables: copy, lacking })) = stale.zip(tables.local_copy()) else {
            return Self::of(tables, caches).await;
        };
        if let Ok(Ok(current)) = tokio::time::timeout(REGION_WITHIN, Self::of(tables, caches)).await {
            return Ok(current);
        }
        stale.0.lock().extend(lacking);
        Ok(Self { is_stale: true, ..Self::of(copy, caches).await? })
    }
}

pub(crate) async fn entries(tables: &dyn Tables, epochs: RangeInclusive<i64>) -> Result<Vec<(i64, Entry)>> {
    let mut entries = Vec::new();
    for epoch in epochs {
        entries.extend(tables.entries(epoch).await?.into_iter().map(|entry| (epoch, entry)));
    }
    Ok(entries)
}
