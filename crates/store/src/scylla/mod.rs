//! The store of a cluster: ScyllaDB, or Apache Cassandra. It uses only CQL that both accept, and no counters,
//! views or secondary indexes.

mod address;
mod audit;
mod clicks;
mod combiner;
mod connect;
mod cql;
mod groups;
mod links;
mod reach;
mod registry;
mod schema;
mod sessions;
mod shards;
mod usage;
mod workers;

use std::sync::Arc;

pub use address::StoreUrl;
pub(crate) use cql::Cql;
pub use schema::{Replication, copies, finish_upgrade, migrate, upgrade_is_finished};

use self::groups::CqlGroups;
use crate::registry::Registry;
use crate::{OpenError, Store};

/// Tries once, and refuses a schema that is missing, too old or too new.
pub async fn open(url: &StoreUrl) -> Result<Store, OpenError> {
    let (session, schema) = schema::connect_and_check(url, connect::Nodes::Own).await?;
    let is_finished = schema?.is_finished();
    if !is_finished {
        tracing::warn!(
            "the upgrade is not finished: once no older replica runs, run `firn migrate --finish`"
        );
    }
    let cql = Cql::new(session, url);
    let (records, audit) = (registry::CqlRecords::new(cql.clone()), audit::CqlAudit::new(cql.clone()));
    let registry =
        Registry::over(records, audit, Arc::new(CqlGroups::new(&cql)), Arc::new(CqlGroups::nearby(&cql)));
    registry.topology().await.map_err(|error| OpenError::unavailable(url, error))?;
    Ok(Store {
        links: Arc::new(links::CqlLinks::new(cql.clone(), is_finished)),
        usage: Arc::new(usage::CqlUsage(cql.clone())),
        workers: Arc::new(workers::CqlWorkers { cql: cql.clone(), registry: registry.clone() }),
        clicks: Arc::new(firn_clicks::Engine::over(shards::CqlShards { cql, registry: registry.clone() })),
        registry,
    })
}
