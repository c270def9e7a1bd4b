//! The registry on SQLite.

use async_trait::async_trait;
use rusqlite::{Connection, OptionalExtension, Row, params};

use super::Db;
use crate::registry::{RecordStore, RecordTable, Stored};
use crate::{Result, Swap};

pub(super) struct SqliteRecords(pub Db);

#[async_trait]
impl RecordStore for SqliteRecords {
    async fn all(&self, kind: &'static str) -> Result<Vec<Stored<String>>> {
        let work = move |db: &Connection| {
            let mut select =
                db.prepare_cached("SELECT record, revision FROM records WHERE kind = ? ORDER BY name")?;
            Ok(select.query_map([kind], stored)?.collect::<Result<_, _>>()?)
        };
        self.0.read("SELECT records", work).await
    }

    async fn get(&self, kind: &'static str, name: &str) -> Result<Option<Stored<String>>> {
        let name = name.to_owned();
        self.0.read("SELECT records", move |db| get(db, kind, &name)).await
    }

    async fn swap(
        &self,
        kind: &'static str,
        name: &str,
        old: Option<i64>,
        new: Option<Stored<String>>,
    ) -> Result<Swap> {
        let name = name.to_owned();
        self.0
            .write("UPDATE records", move |db| {
                if get(db, kind, &name)?.map(|row| row.revision) != old {
                    return Ok(Swap::Stale);
                }
                match new {
                    Some(row) => db.execute(
                        "REPLACE INTO records VALUES (?, ?, ?, ?)",
                        params![kind, name, row.revision, row.record],
                    )?,
                    None => {
                        db.execute("DELETE FROM records WHERE kind = ? AND name = ?", params![kind, name])?
                    }
                };
                Ok(Swap::Done)
            })
            .await
    }
}

#[async_trait]
impl RecordTable for SqliteRecords {
    async fn page(&self, kind: &'static str, after: &str, limit: usize) -> Result<Vec<(String, String)>> {
        let values = (kind, after.to_owned(), limit as i64);
        let work = move |db: &Connection| {
            let mut select = db.prepare_cached(
                "SELECT name, record FROM records WHERE kind = ? AND name > ? ORDER BY name LIMIT ?",
            )?;
            Ok(select.query_map(values, |row| row.try_into())?.collect::<Result<_, _>>()?)
        };
        self.0.read("SELECT records", work).await
    }

    async fn count(&self, kind: &'static str) -> Result<usize> {
        let count = "SELECT count(*) FROM records WHERE kind = ?";
        let work =
            move |db: &Connection| Ok(db.query_row(count, [kind], |row| row.get::<_, i64>(0))? as usize);
        self.0.read("SELECT records", work).await
    }

    /// One server at a time has the data folder.
    async fn has_older_writers(&self) -> Result<bool> {
        Ok(false)
    }
}

fn get(db: &Connection, kind: &str, name: &str) -> Result<Option<Stored<String>>> {
    let mut select = db.prepare_cached("SELECT record, revision FROM records WHERE kind = ? AND name = ?")?;
    Ok(select.query_row([kind, name], stored).optional()?)
}

fn stored(row: &Row<'_>) -> rusqlite::Result<Stored<String>> {
    Ok(Stored { record: row.get(0)?, revision: row.get(1)? })
}
