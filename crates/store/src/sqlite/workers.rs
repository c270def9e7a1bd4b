//! The workers' rows on SQLite.

use async_trait::async_trait;
use firn_core::snowflake::WorkerRow;
use rusqlite::{OptionalExtension, params};

use super::Db;
use crate::workers::WorkerStore;
use crate::{Result, Swap};

pub(super) struct SqliteWorkers(Db);

impl SqliteWorkers {
    pub(super) fn new(db: Db) -> Self {
        Self(db)
    }
}

#[async_trait]
impl WorkerStore for SqliteWorkers {
    async fn all(&self) -> Result<Vec<WorkerRow>> {
        self.0
            .read("SELECT workers", |db| {
                let mut select = db.prepare_cached("SELECT record FROM workers ORDER BY node")?;
                let records = select.query_map([], |row| row.get::<_, String>(0))?;
                records.map(|record| Ok(serde_json::from_str(&record?)?)).collect()
            })
            .await
    }

    async fn swap(&self, row: &WorkerRow) -> Result<Swap> {
        let (node, revision, record) = (row.node.0, row.revision, serde_json::to_string(row)?);
        self.0
            .write("UPDATE workers", move |db| {
                let mut select = db.prepare_cached("SELECT revision, record FROM workers WHERE node = ?")?;
                let stored = select.query_row([node], |row| Ok((row.get(0)?, row.get(1)?))).optional()?;
                let (stored_revision, stored_record): (i64, String) = stored.unwrap_or_default();
                if stored_revision + 1 != revision {
                    return Ok(Swap::done_if(stored_record == record));
                }
                db.prepare_cached("REPLACE INTO workers VALUES (?, ?, ?)")?
                    .execute(params![node, revision, record])?;
                Ok(Swap::Done)
            })
            .await
    }
}
