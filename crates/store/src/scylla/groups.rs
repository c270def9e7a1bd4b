//! Rows in groups, on CQL. A group is a partition.

use async_trait::async_trait;
use futures_util::future::try_join_all;

use super::Cql;
use crate::Result;
use crate::groups::{GroupTable, GroupedRow};

const WRITES_AT_ONCE: usize = 32;

#[derive(Clone)]
pub(super) struct CqlGroups(Cql);

impl CqlGroups {
    pub fn new(cql: &Cql) -> Self {
        Self(cql.majority())
    }

    /// Its reads need no other region, and may be behind.
    pub fn nearby(cql: &Cql) -> Self {
        Self(cql.nearby())
    }
}

#[async_trait]
impl GroupTable for CqlGroups {
    async fn put(&self, rows: Vec<GroupedRow>) -> Result<()> {
        let insert = "INSERT INTO grouped_rows (group_name, name, body) VALUES (?, ?, ?)";
        for rows in rows.chunks(WRITES_AT_ONCE) {
            let writes = rows
                .iter()
                .map(|row| self.0.write("INSERT grouped_rows", insert, (&row.group, &row.name, &row.body)));
            try_join_all(writes.collect::<Vec<_>>()).await?;
        }
        Ok(())
    }

    async fn page(&self, group: &str, after: &str, limit: usize) -> Result<Vec<(String, String)>> {
        let select = "SELECT name, body FROM grouped_rows WHERE group_name = ? AND name > ? LIMIT ?";
        self.0.rows("SELECT grouped_rows", select, (group, after, limit as i32)).await
    }

    async fn remove(&self, group: &str, name: &str) -> Result<()> {
        let delete = "DELETE FROM grouped_rows WHERE group_name = ? AND name = ?";
        self.0.write("DELETE grouped_rows", delete, (group, name)).await
    }

    async fn remove_group(&self, group: &str) -> Result<()> {
        self.0.write("DELETE grouped_rows", "DELETE FROM grouped_rows WHERE group_name = ?", (group,)).await
    }
}
