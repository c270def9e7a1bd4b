//! The workers' rows on CQL. Each is a partition, so that renewals do not contend.

use async_trait::async_trait;
use firn_core::snowflake::WorkerRow;

use super::Cql;
use crate::registry::Registry;
use crate::workers::WorkerStore;
use crate::{Result, Swap};

pub(super) struct CqlWorkers {
    pub cql: Cql,
    pub registry: Registry,
}

#[async_trait]
impl WorkerStore for CqlWorkers {
    async fn all(&self) -> Result<Vec<WorkerRow>> {
        let records: Vec<(String,)> =
            self.cql.rows("SELECT workers", "SELECT record FROM workers", ()).await?;
        let mut rows = records
            .iter()
            .map(|(record,)| serde_json::from_str(record))
            .collect::<Result<Vec<WorkerRow>, _>>()?;
        rows.sort_by_key(|row| row.node);
        Ok(rows)
    }

    async fn swap(&self, row: &WorkerRow) -> Result<Swap> {
        let (node, revision, record) = (i32::from(row.node.0), row.revision, serde_json::to_string(row)?);
        let cql = self.cql.owned_by(self.registry.topology().await?.owner_of_worker(row.node));
        let attempt = || async {
            let select = "SELECT revision, record FROM workers WHERE node = ?";
            let (stored_revision, stored_record): (i64, String) =
                cql.row("SELECT workers", select, (node,)).await?.unwrap_or_default();
            if stored_revision + 1 != revision {
                return Ok(Some(Swap::done_if(stored_record == record)));
            }
            let applied = if stored_revision == 0 {
                let insert = "INSERT INTO workers (node, revision, record) VALUES (?, ?, ?) IF NOT EXISTS";
                cql.write_if("INSERT workers", insert, (node, revision, &record)).await?
            } else {
                let update = "UPDATE workers SET revision = ?, record = ? WHERE node = ? IF revision = ?";
                cql.write_if("UPDATE workers", update, (revision, &record, node, stored_revision)).await?
            };
            Ok(applied.then_some(Swap::Done))
        };
        cql.until_decided(("workers", node), attempt).await
    }
}
