//! The registry on CQL. It is read by majority, and from this region's copy while there is none.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use async_trait::async_trait;
use scylla::serialize::row::SerializeRow;

use super::Cql;
use super::cql::OwnedRow;
use super::schema::has_older_writers;
use crate::registry::{RecordStore, RecordTable, Stored};
use crate::topology::Site;
use crate::{Result, Swap};

/// Until the store has noticed that the other regions are away, it waits seconds for them.
const ONE_WITHIN: Duration = Duration::from_secs(1);
const MANY_WITHIN: Duration = Duration::from_secs(60);
const SELECT_ONE: &str = "SELECT record, revision FROM records WHERE kind = ? AND name = ?";

pub(super) struct CqlRecords {
    cql: Cql,
    stale_reads: AtomicU64,
}

impl CqlRecords {
    pub fn new(cql: Cql) -> Self {
        Self { cql: cql.majority(), stale_reads: AtomicU64::new(0) }
    }

    async fn rows<R: OwnedRow>(
        &self,
        select: &'static str,
        values: impl SerializeRow + Send + Sync,
        patience: Duration,
    ) -> Result<Vec<R>> {
        let current = self.cql.rows("SELECT records", select, &values);
        if !self.site().has_several_regions() {
            return current.await;
        }
        if let Ok(Ok(rows)) = tokio::time::timeout(patience, current).await {
            return Ok(rows);
        }
        self.stale_reads.fetch_add(1, SeqCst);
        self.cql.nearby().rows("SELECT records", select, &values).await
    }
}

#[async_trait]
impl RecordStore for CqlRecords {
    async fn all(&self, kind: &'static str) -> Result<Vec<Stored<String>>> {
        let rows =
            self.rows("SELECT record, revision FROM records WHERE kind = ?", (kind,), MANY_WITHIN).await?;
        Ok(rows.into_iter().map(stored).collect())
    }

    async fn get(&self, kind: &'static str, name: &str) -> Result<Option<Stored<String>>> {
        Ok(self.rows(SELECT_ONE, (kind, name), ONE_WITHIN).await?.pop().map(stored))
    }

    async fn swap(
        &self,
        kind: &'static str,
        name: &str,
        old: Option<i64>,
        new: Option<Stored<String>>,
    ) -> Result<Swap> {
        let attempt = || async {
            let current = self.get_current(kind, name).await?.map(|row| row.revision);
            if current != old {
                return Ok(Some(Swap::done_if(current == new.as_ref().map(|row| row.revision))));
            }
            let applied = match (old, &new) {
                (None, None) => true,
                (None, Some(row)) => {
                    let insert = "INSERT INTO records (kind, name, revision, record) VALUES (?, ?, ?, ?) IF NOT EXISTS";
                    self.cql
                        .write_if("INSERT records", insert, (kind, name, row.revision, &row.record))
                        .await?
                }
                (Some(old), Some(row)) => {
                    let update = "UPDATE records SET revision = ?, record = ? WHERE kind = ? AND name = ? IF revision = ?";
                    self.cql
                        .write_if("UPDATE records", update, (row.revision, &row.record, kind, name, old))
                        .await?
                }
                (Some(old), None) => {
                    let delete = "DELETE FROM records WHERE kind = ? AND name = ? IF revision = ?";
                    self.cql.write_if("DELETE records", delete, (kind, name, old)).await?
                }
            };
            Ok(applied.then_some(Swap::Done))
        };
        // Conditional writes contend by partition, and a kind is one.
        self.cql.until_decided(("records", kind), attempt).await
    }
}

#[async_trait]
impl RecordTable for CqlRecords {
    async fn page(&self, kind: &'static str, after: &str, limit: usize) -> Result<Vec<(String, String)>> {
        let select = "SELECT name, record FROM records WHERE kind = ? AND name > ? LIMIT ?";
        self.rows(select, (kind, after, limit as i32), MANY_WITHIN).await
    }

    async fn count(&self, kind: &'static str) -> Result<usize> {
        // Counted here, in pages, since `count(*)` times out on a large partition.
        let select = "SELECT revision FROM records WHERE kind = ?";
        Ok(self.rows::<(i64,)>(select, (kind,), MANY_WITHIN).await?.len())
    }

    async fn has_older_writers(&self) -> Result<bool> {
        has_older_writers(&self.cql).await
    }

    async fn get_current(&self, kind: &'static str, name: &str) -> Result<Option<Stored<String>>> {
        Ok(self.cql.row("SELECT records", SELECT_ONE, (kind, name)).await?.map(stored))
    }

    fn stale_reads(&self) -> u64 {
        self.stale_reads.load(SeqCst)
    }

    fn site(&self) -> Site {
        self.cql.site()
    }
}

fn stored((record, revision): (String, i64)) -> Stored<String> {
    Stored { record, revision }
}
