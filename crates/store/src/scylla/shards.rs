//! The shards of the click engine on CQL, and the salts that they share.

use std::sync::Arc;

use async_trait::async_trait;
use firn_clicks::Result;
use firn_clicks::tables::{Shards, Tables, day_key};
use firn_core::UnixMillis;
use firn_core::stats::Shard;

use super::Cql;
use super::clicks::{CqlTables, ttl};
use crate::registry::Registry;
use crate::topology::Site;

pub(super) struct CqlShards {
    pub cql: Cql,
    pub registry: Registry,
}

impl CqlShards {
    fn tables(&self, shard: Shard, owner: Option<&str>, site: &Arc<Site>) -> Arc<dyn Tables> {
        let (cql, owner) = (self.cql.owned_by(owner), owner.map(str::to_owned));
        Arc::new(CqlTables { cql, shard, owner, site: site.clone() })
    }
}

#[async_trait]
impl Shards for CqlShards {
    fn page_cache_bytes(&self) -> u64 {
        128 << 20
    }

    async fn all(&self) -> Result<Vec<Arc<dyn Tables>>> {
        let (topology, site) = (self.registry.topology().await?, Arc::new(self.cql.site()));
        Ok(topology.shards().map(|(shard, owner)| self.tables(shard, owner, &site)).collect())
    }

    async fn one(&self, shard: Shard) -> Result<Arc<dyn Tables>> {
        let topology = self.registry.topology_with(shard).await?;
        let owner = topology.shards().nth(shard.0.into()).and_then(|(_, owner)| owner);
        Ok(self.tables(shard, owner, &Arc::new(self.cql.site())))
    }

    async fn salt(&self, day: u32, fresh: [u8; 16], until: UnixMillis) -> Result<Vec<u8>> {
        if let Some(salt) = read_salt(&self.cql, day as i32).await? {
            return Ok(salt);
        }
        let (site, topology) = (self.cql.site(), self.registry.known_topology());
        let own =
            topology.shards().find(|(_, owner)| owner.is_some() && *owner == site.datacenter.as_deref());
        Ok(match (agree_on_salt(&self.cql.majority(), day as i32, fresh, until).await, own) {
            // A region that is cut off as a day begins goes on counting, with a salt of its own.
            (Err(_), Some((shard, owner))) => {
                agree_on_salt(&self.cql.owned_by(owner), day_key(shard, day), fresh, until).await?
            }
            (shared, _) => shared?,
        })
    }

    async fn forget(&self, _now: UnixMillis) -> Result<()> {
        Ok(())
    }
}

async fn read_salt(cql: &Cql, key: i32) -> crate::Result<Option<Vec<u8>>> {
    Ok(cql.row("SELECT salts", "SELECT salt FROM salts WHERE day = ?", (key,)).await?.map(|(salt,)| salt))
}

async fn agree_on_salt(cql: &Cql, key: i32, fresh: [u8; 16], until: UnixMillis) -> crate::Result<Vec<u8>> {
    let attempt = || async {
        if let Some(salt) = read_salt(cql, key).await? {
            return Ok(Some(salt));
        }
        let insert = "INSERT INTO salts (day, salt) VALUES (?, ?) IF NOT EXISTS USING TTL ?";
        Ok(cql.write_if("INSERT salts", insert, (key, fresh, ttl(until))).await?.then(|| fresh.into()))
    };
    cql.until_decided(("salts", key), attempt).await
}
