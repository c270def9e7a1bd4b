//! The registry on CQL. It is read by majority, and from this region's copy while there is none.
//!
//! A kind is one partition, unless it is *spread*. Each record then has its own, and a group lists their names.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::try_join_all;
use scylla::serialize::row::SerializeRow;

use super::Cql;
use super::cql::OwnedRow;
use super::groups::CqlGroups;
use super::schema::has_older_writers;
use crate::groups::{GroupTable, GroupedRow};
use crate::registry::{RecordStore, RecordTable, Stored};
use crate::topology::Site;
use crate::{Result, Swap};

/// Until the store has noticed that the other regions are away, it waits seconds for them.
const ONE_WITHIN: Duration = Duration::from_secs(1);
const MANY_WITHIN: Duration = Duration::from_secs(60);
const READS_AT_ONCE: usize = 64;
const SELECT_ONE: &str = "SELECT record, revision FROM records WHERE kind = ? AND name = ?";

pub(super) struct CqlRecords {
    cql: Cql,
    names: CqlGroups,
    stale_reads: AtomicU64,
}

fn is_spread(kind: &str) -> bool {
    kind.ends_with('/')
}

fn partition(kind: &str, name: &str) -> String {
    [kind, if is_spread(kind) { name } else { "" }].concat()
}

impl CqlRecords {
    pub fn new(cql: Cql) -> Self {
        Self { names: CqlGroups::new(&cql), cql: cql.majority(), stale_reads: AtomicU64::new(0) }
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

    async fn spread_page(
        &self,
        kind: &'static str,
        after: &str,
        limit: usize,
    ) -> Result<Vec<(String, String)>> {
        let (mut records, mut after) = (Vec::new(), after.to_owned());
        while records.len() < limit {
            let names = self.names.page(kind, &after, READS_AT_ONCE.min(limit - records.len())).await?;
            let Some((last, _)) = names.last() else { break };
            after.clone_from(last);
            let reads: Vec<_> = names.iter().map(|(name, _)| self.get_current(kind, name)).collect();
            let found = try_join_all(reads).await?;
            records.extend(
                names.into_iter().zip(found).filter_map(|((name, _), row)| Some((name, row?.record))),
            );
        }
        Ok(records)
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
        Ok(self.rows(SELECT_ONE, (partition(kind, name), name), ONE_WITHIN).await?.pop().map(stored))
    }

    async fn swap(
        &self,
        kind: &'static str,
        name: &str,
        old: Option<i64>,
        new: Option<Stored<String>>,
    ) -> Result<Swap> {
        let partition = &partition(kind, name);
        if is_spread(kind) && old.is_none() {
            // First: a name that leads nowhere is skipped, and a record with none would be in no backup.
            self.names.put(vec![GroupedRow::new(kind, name, &())?]).await?;
        }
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
                        .write_if("INSERT records", insert, (partition, name, row.revision, &row.record))
                        .await?
                }
                (Some(old), Some(row)) => {
                    let update = "UPDATE records SET revision = ?, record = ? WHERE kind = ? AND name = ? IF revision = ?";
                    self.cql
                        .write_if("UPDATE records", update, (row.revision, &row.record, partition, name, old))
                        .await?
                }
                (Some(old), None) => {
                    let delete = "DELETE FROM records WHERE kind = ? AND name = ? IF revision = ?";
                    self.cql.write_if("DELETE records", delete, (partition, name, old)).await?
                }
            };
            Ok(applied.then_some(Swap::Done))
        };
        // Conditional writes contend by partition.
        self.cql.until_decided(("records", partition), attempt).await
    }
}

#[async_trait]
impl RecordTable for CqlRecords {
    async fn page(&self, kind: &'static str, after: &str, limit: usize) -> Result<Vec<(String, String)>> {
        if is_spread(kind) {
            return self.spread_page(kind, after, limit).await;
        }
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
        Ok(self.cql.row("SELECT records", SELECT_ONE, (partition(kind, name), name)).await?.map(stored))
    }

    fn is_shared(&self) -> bool {
        true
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
