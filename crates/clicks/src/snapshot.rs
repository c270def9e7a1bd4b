//! One moment of a shard: its manifest, and the entries of the inbox that go with it.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::try_join_all;
use parking_lot::Mutex;

use crate::Result;
use crate::caches::Caches;
use crate::error::busy;
use crate::manifest::Manifest;
use crate::tables::{Entry, LocalCopy, ShardRows, Tables};

const ATTEMPTS: usize = 10;
/// Bounds what one call asks of one node.
const READ_TOGETHER: usize = 8;
/// How long a report waits for another region before it makes do with the local copy.
pub(crate) const REGION_WITHIN: Duration = Duration::from_secs(3);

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

    pub(crate) fn add(&self, regions: Vec<String>) {
        self.0.lock().extend(regions);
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

    /// In order. With `stale`, a shard that cannot be reached is read from this region's copy.
    pub async fn of_all(
        mut shards: Vec<Arc<dyn Tables>>,
        caches: &Caches,
        stale: Option<&StaleRegions>,
    ) -> Result<Vec<Self>> {
        shards.sort_by(|a, b| a.owner().cmp(&b.owner()));
        let groups =
            shards.chunk_by(|a, b| a.owner() == b.owner()).flat_map(|owned| owned.chunks(READ_TOGETHER));
        let groups: Vec<_> = groups.map(|group| Self::of_group(group, caches, stale)).collect();
        let mut snapshots: Vec<_> = try_join_all(groups).await?.into_iter().flatten().collect();
        snapshots.sort_by_key(|snapshot| snapshot.tables.shard());
        Ok(snapshots)
    }

    /// Reads the shards together, and again one by one those whose epochs have moved since the last report.
    async fn of_group(
        group: &[Arc<dyn Tables>],
        caches: &Caches,
        stale: Option<&StaleRegions>,
    ) -> Result<Vec<Self>> {
        let guess = |tables: &Arc<dyn Tables>| {
            let (unflushed, open) = *caches.of(tables.shard()).epochs.lock();
            (tables.shard(), unflushed..=open)
        };
        let guesses: Vec<_> = group.iter().map(guess).collect();
        let is_near = group.len() > 1 && group[0].local_copy().is_none();
        let rows = if is_near { group[0].read_together(guesses.clone()).await? } else { None };
        let (mut rows, mut snapshots, mut others) = (rows.into_iter().flatten(), Vec::new(), Vec::new());
        for (tables, (shard, epochs)) in group.iter().cloned().zip(guesses) {
            if let Some(ShardRows { entries, manifest }) = rows.next() {
                let manifest = Manifest::decode(manifest)?;
                *caches.of(shard).epochs.lock() = (manifest.unflushed, manifest.open);
                if epochs == (manifest.unflushed..=manifest.open) {
                    snapshots.push(Self { tables, manifest, entries, is_stale: false });
                    continue;
                }
            }
            others.push(Self::or_copy(tables, caches, stale));
        }
        snapshots.extend(try_join_all(others).await?);
        Ok(snapshots)
    }

    async fn or_copy(tables: Arc<dyn Tables>, caches: &Caches, stale: Option<&StaleRegions>) -> Result<Self> {
        let Some((stale, LocalCopy { tables: copy, lacking })) = stale.zip(tables.local_copy()) else {
            return Self::of(tables, caches).await;
        };
        if let Ok(Ok(current)) = tokio::time::timeout(REGION_WITHIN, Self::of(tables, caches)).await {
            return Ok(current);
        }
        stale.add(lacking);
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
