//! The store of a cluster: ScyllaDB, or Apache Cassandra. It uses only CQL that both accept, and no counters,
//! views or secondary indexes.

mod address;
mod clicks;
mod connect;
mod cql;
mod links;
mod registry;
mod schema;
mod usage;
mod workers;

use std::sync::Arc;

pub use address::StoreUrl;
pub(crate) use cql::Cql;
pub use schema::{Replication, finish_upgrade, migrate, upgrade_is_finished};

use crate::registry::Registry;
use crate::{OpenError, Store};

/// Tries once, and refuses a schema that is missing, too old or too new.
pub async fn open(url: &StoreUrl) -> Result<Store, OpenError> {
    let (session, schema) = schema::connect_and_check(url).await?;
    if !schema?.is_finished() {
        tracing::warn!(
            "the upgrade is not finished: once no older replica runs, run `firn migrate --finish`"
        );
    }
    let cql = Cql::new(session);
    Ok(Store {
        links: Arc::new(links::CqlLinks::new(cql.clone())),
        registry: Registry::over(registry::CqlRecords(cql.clone())),
        usage: Arc::new(usage::CqlUsage(cql.clone())),
        workers: Arc::new(workers::CqlWorkers::new(cql.clone())),
        clicks: Arc::new(firn_clicks::Engine::over(clicks::CqlTables(cql))),
    })
}
