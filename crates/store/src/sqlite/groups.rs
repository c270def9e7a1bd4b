//! Rows in groups, on SQLite.

use async_trait::async_trait;
use rusqlite::{Connection, Params};

use super::Db;
use crate::Result;
use crate::groups::{GroupTable, GroupedRow};

pub(super) struct SqliteGroups(pub Db);

impl SqliteGroups {
    async fn delete(&self, delete: &'static str, values: impl Params + Send + 'static) -> Result<()> {
        self.0
            .write("DELETE grouped_rows", move |db| {
                Ok(db.prepare_cached(delete)?.execute(values).map(drop)?)
            })
            .await
    }
}

#[async_trait]
impl GroupTable for SqliteGroups {
    async fn put(&self, rows: Vec<GroupedRow>) -> Result<()> {
        self.0
            .write("INSERT grouped_rows", move |db| {
                let mut insert = db.prepare_cached("REPLACE INTO grouped_rows VALUES (?, ?, ?)")?;
                rows.into_iter()
                    .try_for_each(|row| Ok(insert.execute([row.group, row.name, row.body]).map(drop)?))
            })
            .await
    }

    async fn page(&self, group: &str, after: &str, limit: usize) -> Result<Vec<(String, String)>> {
        let values = (group.to_owned(), after.to_owned(), limit as i64);
        let work = move |db: &Connection| {
            let mut select = db.prepare_cached(
                "SELECT name, body FROM grouped_rows WHERE group_name = ? AND name > ? ORDER BY name LIMIT ?",
            )?;
            Ok(select.query_map(values, |row| row.try_into())?.collect::<Result<_, _>>()?)
        };
        self.0.read("SELECT grouped_rows", work).await
    }

    async fn remove(&self, group: &str, name: &str) -> Result<()> {
        self.delete(
            "DELETE FROM grouped_rows WHERE group_name = ? AND name = ?",
            [group, name].map(String::from),
        )
        .await
    }

    async fn remove_group(&self, group: &str) -> Result<()> {
        self.delete("DELETE FROM grouped_rows WHERE group_name = ?", [group.to_owned()]).await
    }
}
