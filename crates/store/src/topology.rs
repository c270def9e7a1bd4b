//! Which shards the click store has, and what each region owns. A region is a datacenter of the keyspace.
//!
//! What a region owns is written by that region's own majority, so it goes on while the region is cut off. Everything
//! else is *shared*, and needs a majority of all copies. Mixing the two on one row would lose writes, so an owner is
//! chosen when the thing is first used, and changes only while the choice makes no difference.

use std::ops::Range;
use std::sync::Arc;

use firn_core::snowflake::Node;
use firn_core::stats::Shard;
use serde::{Deserialize, Serialize};

use crate::registry::{Record, Registry};
use crate::{Result, StoreError, Swap};

const NAME: &str = "topology";

/// Its serde form is stored. It is in no backup: a restored store shares all of its shards.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Topology {
    /// Grows with each change, so a process never goes back to an older copy.
    edition: u64,
    /// The owner of each shard after the first, which is always shared.
    added_shards: Vec<Option<String>>,
    workers: Vec<Workers>,
}

/// The worker rows of one `--region`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Workers {
    region: u16,
    nodes: Range<u16>,
    owner: Option<String>,
}

/// Where a process stands. On SQLite it has no datacenters.
#[derive(Debug, Clone, Default)]
pub struct Site {
    /// The one that the store's address names.
    pub datacenter: Option<String>,
    /// All that hold copies of the keyspace, in order.
    pub datacenters: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum TopologyError {
    #[error("older replicas would not count other shards: once none runs, run `firn migrate --finish`")]
    UpgradeUnfinished,
    #[error("a store has at most {} shards, those of all regions together", Shard::MAX)]
    TooManyShards,
    #[error("the keyspace still has copies in {0}: stop its services, and take it out of the keyspace first")]
    StillThere(String),
    #[error("{0} owns nothing")]
    NoSuchOwner(String),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Record for Topology {
    const KIND: &'static str = "topology";
    fn name(&self) -> String {
        NAME.into()
    }
}

impl Site {
    pub fn has_several_regions(&self) -> bool {
        self.datacenters.len() > 1
    }

    /// The datacenter that owns the shards which this process adds.
    fn owner(&self) -> Option<&str> {
        self.datacenter.as_deref().filter(|_| self.has_several_regions())
    }
}

impl Topology {
    /// In order, each with its owner.
    pub fn shards(&self) -> impl Iterator<Item = (Shard, Option<&str>)> {
        let owners = [None].into_iter().chain(self.added_shards.iter().map(Option::as_deref));
        (0..=u8::MAX).map(Shard).zip(owners)
    }

    /// Where new batches go: to the datacenter's own shards, or to the shared ones if it has none.
    pub fn shards_for(&self, datacenter: Option<&str>) -> Vec<Shard> {
        Some(self.owned_by(datacenter)).filter(|own| !own.is_empty()).unwrap_or_else(|| self.owned_by(None))
    }

    /// Each `--region` that has been used, with the datacenter that owns its worker rows.
    pub fn regions(&self) -> impl Iterator<Item = (u16, Option<&str>)> {
        self.workers.iter().map(|workers| (workers.region, workers.owner.as_deref()))
    }

    pub(crate) fn owner_of_worker(&self, node: Node) -> Option<&str> {
        self.workers.iter().find(|workers| workers.nodes.contains(&node.0))?.owner.as_deref()
    }

    fn owned_by(&self, owner: Option<&str>) -> Vec<Shard> {
        self.shards().filter(|&(_, its)| its == owner).map(|(shard, _)| shard).collect()
    }

    fn grow(&mut self, owner: Option<&str>, count: usize) -> Result<(), TopologyError> {
        let more = count.saturating_sub(self.owned_by(owner).len());
        if self.shards().count().saturating_add(more) > Shard::MAX {
            return Err(TopologyError::TooManyShards);
        }
        self.added_shards.extend(std::iter::repeat_n(owner.map(str::to_owned), more));
        Ok(())
    }

    /// `has_older_writers` are those that take every row to be shared.
    fn claim_workers(&mut self, region: u16, nodes: &Range<u16>, site: &Site, has_older_writers: bool) {
        let is_alone = !site.has_several_regions();
        let owner = site.datacenter.clone().filter(|_| is_alone || !has_older_writers);
        match self.workers.iter_mut().find(|workers| workers.region == region) {
            None => self.workers.push(Workers { region, nodes: nodes.clone(), owner }),
            // With one datacenter, its majority is the majority of all.
            Some(workers) if is_alone && owner.is_some() => workers.owner = owner,
            Some(_) => {}
        }
    }
}

impl Registry {
    /// As of now.
    pub async fn topology(&self) -> Result<Arc<Topology>> {
        let stored = self.get::<Topology>(NAME).await?;
        Ok(self.learn(stored.map(|stored| stored.record).unwrap_or_default()))
    }

    /// The newest that this process has read.
    pub fn known_topology(&self) -> Arc<Topology> {
        self.topology.lock().clone()
    }

    /// Gives this process's region at least `count` shards. With one region, they are shared.
    pub async fn grow_shards(&self, count: usize) -> Result<Arc<Topology>, TopologyError> {
        if self.upgrade_is_unfinished().await? {
            return Err(TopologyError::UpgradeUnfinished);
        }
        let site = self.site();
        self.change_topology(|topology| topology.grow(site.owner(), count)).await
    }

    /// Gives this process's region its first shards if it needs any: as many as are shared.
    pub async fn join_region(&self) -> Result<Arc<Topology>, TopologyError> {
        let topology = self.topology().await?;
        match self.site().owner() {
            Some(owner) if topology.owned_by(Some(owner)).is_empty() => {
                let room = Shard::MAX - topology.shards().count();
                self.grow_shards(topology.owned_by(None).len().min(room / 2).max(1)).await
            }
            _ => Ok(topology),
        }
    }

    /// Decides who owns a region's worker rows, which are `nodes`. Call it before writing any of them.
    pub async fn claim_workers(&self, region: u16, nodes: Range<u16>) -> Result<Arc<Topology>> {
        let (site, has_older_writers) = (self.site(), self.upgrade_is_unfinished().await?);
        self.change_topology(|topology| {
            topology.claim_workers(region, &nodes, &site, has_older_writers);
            Ok(())
        })
        .await
    }

    /// Shares what a datacenter owned, now that it is gone for good.
    pub async fn release_region(&self, datacenter: &str) -> Result<Arc<Topology>, TopologyError> {
        if self.site().datacenters.iter().any(|live| live == datacenter) {
            return Err(TopologyError::StillThere(datacenter.into()));
        }
        self.change_topology(|Topology { added_shards, workers, .. }| {
            let owners = added_shards.iter_mut().chain(workers.iter_mut().map(|workers| &mut workers.owner));
            match owners.filter_map(|owner| owner.take_if(|owner| owner == datacenter)).count() {
                0 => Err(TopologyError::NoSuchOwner(datacenter.into())),
                _ => Ok(()),
            }
        })
        .await
    }

    /// One that has `shard`. Those that it has to add are shared.
    pub(crate) async fn topology_with(&self, shard: Shard) -> Result<Arc<Topology>> {
        let (known, wanted) = (self.known_topology(), usize::from(shard.0));
        if known.added_shards.len() >= wanted {
            return Ok(known);
        }
        self.change_topology(|Topology { added_shards, .. }| {
            added_shards.resize(added_shards.len().max(wanted), None);
            Ok(())
        })
        .await
    }

    /// Writes nothing if `change` changes nothing, so it then needs no other region.
    async fn change_topology<E: From<StoreError>>(
        &self,
        change: impl Fn(&mut Topology) -> Result<(), E>,
    ) -> Result<Arc<Topology>, E> {
        loop {
            let stored = self.get::<Topology>(NAME).await?;
            let revision = stored.as_ref().map(|stored| stored.revision);
            let before = stored.map(|stored| stored.record).unwrap_or_default();
            let mut after = before.clone();
            change(&mut after)?;
            if after == before {
                return Ok(self.learn(before));
            }
            after.edition += 1;
            if self.put(revision, &after).await? == Swap::Done {
                return Ok(self.learn(after));
            }
        }
    }

    fn learn(&self, topology: Topology) -> Arc<Topology> {
        let mut known = self.topology.lock();
        if topology.edition > known.edition {
            *known = Arc::new(topology);
        }
        known.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn site(datacenter: Option<&str>, datacenters: &[&str]) -> Site {
        let datacenters = datacenters.iter().map(|&name| name.into()).collect();
        Site { datacenter: datacenter.map(str::to_owned), datacenters }
    }

    #[test]
    fn a_region_uses_the_shared_shards_until_it_has_its_own() {
        let mut topology = Topology::default();
        topology.grow(None, 2).unwrap();
        topology.grow(Some("east"), 2).unwrap();
        topology.grow(None, 1).unwrap();
        let numbers =
            |datacenter| Vec::from_iter(topology.shards_for(datacenter).iter().map(|shard| shard.0));
        assert_eq!([None, Some("east"), Some("west")].map(numbers), [[0, 1], [2, 3], [0, 1]]);
        assert!(matches!(topology.grow(Some("west"), 253), Err(TopologyError::TooManyShards)));
    }

    #[test]
    fn worker_rows_change_their_owner_only_while_there_is_one_datacenter() {
        let mut topology = Topology::default();
        let mut claim = |region: u16, site: Site, has_older_writers| {
            topology.claim_workers(region, &(region * 128..region * 128 + 128), &site, has_older_writers);
            topology.owner_of_worker(Node(region * 128 + 5)).map(str::to_owned)
        };
        let both = ["east", "west"];
        assert_eq!(claim(0, site(None, &["east"]), false), None);
        assert_eq!(claim(0, site(Some("east"), &both), false), None);
        assert_eq!(claim(0, site(Some("east"), &["east"]), true).unwrap(), "east");
        assert_eq!(claim(0, site(Some("west"), &both), false).unwrap(), "east");
        assert_eq!(claim(1, site(Some("west"), &both), false).unwrap(), "west");
        assert_eq!(claim(2, site(Some("west"), &both), true), None);
    }
}
