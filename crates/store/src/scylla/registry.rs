//! The registry on CQL.

use async_trait::async_trait;

use super::Cql;
use crate::registry::{RecordStore, RecordTable, Stored};
use crate::{Result, Swap};

pub(super) struct CqlRecords(pub Cql);

#[async_trait]
impl RecordStore for CqlRecords {
    async fn all(&self, kind: &'static str) -> Result<Vec<Stored<String>>> {
        let rows = self
            .0
            .rows("SELECT records", "SELECT record, revision FROM records WHERE kind = ?", (kind,))
            .await?;
        Ok(rows.into_iter().map(stored).collect())
    }

    async fn get(&self, kind: &'static str, name: &str) -> Result<Option<Stored<String>>> {
        let select = "SELECT record, revision FROM records WHERE kind = ? AND name = ?";
        Ok(self.0.row("SELECT records", select, (kind, name)).await?.map(stored))
    }

    async fn swap(
        &self,
        kind: &'static str,
        name: &str,
        old: Option<i64>,
        new: Option<Stored<String>>,
    ) -> Result<Swap> {
        let attempt = || async {
            let current = self.get(kind, name).await?.map(|row| row.revision);
            if current != old {
                return Ok(Some(Swap::done_if(current == new.as_ref().map(|row| row.revision))));
            }
            let applied = match (old, &new) {
                (None, None) => true,
                (None, Some(row)) => {
                    let insert = "INSERT INTO records (kind, name, revision, record) VALUES (?, ?, ?, ?) IF NOT EXISTS";
                    self.0.write_if("INSERT records", insert, (kind, name, row.revision, &row.record)).await?
                }
                (Some(old), Some(row)) => {
                    let update = "UPDATE records SET revision = ?, record = ? WHERE kind = ? AND name = ? IF revision = ?";
                    self.0
                        .write_if("UPDATE records", update, (row.revision, &row.record, kind, name, old))
                        .await?
                }
                (Some(old), None) => {
                    let delete = "DELETE FROM records WHERE kind = ? AND name = ? IF revision = ?";
                    self.0.write_if("DELETE records", delete, (kind, name, old)).await?
                }
            };
            Ok(applied.then_some(Swap::Done))
        };
        // Conditional writes contend by partition, and a kind is one.
        self.0.until_decided(("records", kind), attempt).await
    }
}

#[async_trait]
impl RecordTable for CqlRecords {
    async fn page(&self, kind: &'static str, after: &str, limit: usize) -> Result<Vec<(String, String)>> {
        let select = "SELECT name, record FROM records WHERE kind = ? AND name > ? LIMIT ?";
        self.0.rows("SELECT records", select, (kind, after, limit as i32)).await
    }

    async fn count(&self, kind: &'static str) -> Result<usize> {
        // Counted here, in pages, since `count(*)` times out on a large partition.
        let select = "SELECT revision FROM records WHERE kind = ?";
        Ok(self.0.rows::<(i64,)>("SELECT records", select, (kind,)).await?.len())
    }

    async fn has_older_writers(&self) -> Result<bool> {
        let select = "SELECT usable_from FROM schema_versions";
        let rows: Vec<(i32,)> = self.0.rows("SELECT schema_versions", select, ()).await?;
        Ok(rows.iter().all(|&(usable_from,)| usable_from <= 1))
    }
}

fn stored((record, revision): (String, i64)) -> Stored<String> {
    Stored { record, revision }
}
