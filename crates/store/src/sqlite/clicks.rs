//! The tables of the click engine, on SQLite. The manifest is in `click_head`, and the archive in
//! `click_shelves`.

use std::sync::Arc;

use async_trait::async_trait;
use firn_core::UnixMillis;
use firn_core::stats::Shard;
use rusqlite::{OptionalExtension, Params, Row};

use super::Db;
use crate::registry::Registry;
use firn_clicks::Result;
use firn_clicks::tables::{Entry, Receipt, RunId, Shards, Tables, day_key, epoch_key};

/// One process gains nothing from shards, but it can restore a cluster's backup.
pub(super) struct SqliteShards {
    pub db: Db,
    pub registry: Registry,
}

struct SqliteTables {
    db: Db,
    shard: Shard,
}

impl SqliteShards {
    fn tables(&self, shard: Shard) -> Arc<dyn Tables> {
        Arc::new(SqliteTables { db: self.db.clone(), shard })
    }
}

#[async_trait]
impl Shards for SqliteShards {
    /// The system's own cache of the file is as quick.
    fn page_cache_bytes(&self) -> u64 {
        0
    }

    async fn all(&self) -> Result<Vec<Arc<dyn Tables>>> {
        Ok(self.registry.topology().await?.shards().map(|(shard, _)| self.tables(shard)).collect())
    }

    async fn one(&self, shard: Shard) -> Result<Arc<dyn Tables>> {
        self.registry.topology_with(shard).await?;
        Ok(self.tables(shard))
    }

    async fn salt(&self, day: u32, fresh: [u8; 16], until: UnixMillis) -> Result<Vec<u8>> {
        Ok(self
            .db
            .write("INSERT salts", move |db| {
                db.execute("INSERT OR IGNORE INTO salts VALUES (?, ?, ?)", (day, fresh, until.0))?;
                Ok(db.query_row("SELECT salt FROM salts WHERE day = ?", [day], |row| row.get(0))?)
            })
            .await?)
    }

    async fn forget(&self, now: UnixMillis) -> Result<()> {
        Ok(self
            .db
            .write("DELETE salts", move |db| {
                // A deleted row's bytes would stay in the file, so they are overwritten first.
                db.execute("UPDATE salts SET salt = zeroblob(16) WHERE until <= ?", [now.0])?;
                db.execute("DELETE FROM salts WHERE until <= ?", [now.0])?;
                Ok(db.execute("DELETE FROM click_receipts WHERE until <= ?", [now.0]).map(drop)?)
            })
            .await?)
    }
}

impl SqliteTables {
    async fn rows<T: Send + 'static>(
        &self,
        summary: &'static str,
        select: &'static str,
        values: impl Params + Send + 'static,
        read: fn(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let all =
            move |db: &rusqlite::Connection| db.prepare_cached(select)?.query_map(values, read)?.collect();
        Ok(self.db.read(summary, move |db| rusqlite::Result::map_err(all(db), Into::into)).await?)
    }

    /// The first column of the one row, where no row or `NULL` is 0.
    async fn number(
        &self,
        summary: &'static str,
        select: &'static str,
        values: impl Params + Send + 'static,
    ) -> Result<i64> {
        Ok(self.rows(summary, select, values, |row| row.get(0)).await?.pop().flatten().unwrap_or(0))
    }

    /// One statement for each of `rows`, in one transaction. Answers with the number of rows changed.
    async fn write(
        &self,
        summary: &'static str,
        text: &'static str,
        rows: Vec<impl Params + Send + 'static>,
    ) -> Result<usize> {
        Ok(self
            .db
            .write(summary, move |db| {
                let mut statement = db.prepare_cached(text)?;
                rows.into_iter().map(|values| Ok(statement.execute(values)?)).sum()
            })
            .await?)
    }
}

#[async_trait]
impl Tables for SqliteTables {
    fn shard(&self) -> Shard {
        self.shard
    }

    async fn manifest(&self) -> Result<Option<Vec<u8>>> {
        let select = "SELECT body FROM click_head WHERE id = ?";
        Ok(self.rows("SELECT click_head", select, [self.shard.0], |row| row.get(0)).await?.pop())
    }

    async fn open_epoch(&self) -> Result<i64> {
        self.number("SELECT click_head", "SELECT open_epoch FROM click_head WHERE id = ?", [self.shard.0])
            .await
    }

    async fn swap_manifest(&self, revision: i64, open_epoch: i64, body: Vec<u8>) -> Result<bool> {
        let swap = "INSERT INTO click_head VALUES (?4, ?1, ?2, ?3)
            ON CONFLICT DO UPDATE SET revision = ?1, open_epoch = ?2, body = ?3 WHERE revision = ?1 - 1";
        Ok(self.write("UPDATE click_head", swap, vec![(revision, open_epoch, body, self.shard.0)]).await?
            == 1)
    }

    async fn put_entry(&self, epoch: i64, entry: Entry) -> Result<()> {
        let row = (epoch_key(self.shard, epoch), entry.name, entry.weight as i64, entry.body);
        self.write("INSERT click_inbox", "INSERT OR IGNORE INTO click_inbox VALUES (?, ?, ?, ?)", vec![row])
            .await
            .map(drop)
    }

    async fn entries(&self, epoch: i64) -> Result<Vec<Entry>> {
        let select = "SELECT name, weight, body FROM click_inbox WHERE epoch = ? ORDER BY name";
        self.rows("SELECT click_inbox", select, [epoch_key(self.shard, epoch)], |row| {
            Ok(Entry { name: row.get(0)?, weight: row.get::<_, i64>(1)? as u64, body: row.get(2)? })
        })
        .await
    }

    async fn weight(&self, epoch: i64) -> Result<u64> {
        Ok(self
            .number(
                "SELECT click_inbox",
                "SELECT sum(weight) FROM click_inbox WHERE epoch = ?",
                [epoch_key(self.shard, epoch)],
            )
            .await? as u64)
    }

    async fn drop_entries(&self, epoch: i64) -> Result<()> {
        self.write(
            "DELETE click_inbox",
            "DELETE FROM click_inbox WHERE epoch = ?",
            vec![[epoch_key(self.shard, epoch)]],
        )
        .await
        .map(drop)
    }

    async fn counted(&self, batch: u128) -> Result<u32> {
        let select = "SELECT max(length) FROM click_receipts WHERE batch = ?";
        Ok(self.number("SELECT click_receipts", select, [batch.to_be_bytes()]).await? as u32)
    }

    async fn put_receipts(&self, receipts: Vec<Receipt>) -> Result<()> {
        let row =
            |receipt: Receipt| (receipt.batch.to_be_bytes(), receipt.length, receipt.epoch, receipt.until.0);
        let insert = "INSERT OR IGNORE INTO click_receipts VALUES (?, ?, ?, ?)";
        self.write("INSERT click_receipts", insert, receipts.into_iter().map(row).collect()).await.map(drop)
    }

    async fn receipts(&self, after: Option<u128>) -> Result<Vec<Receipt>> {
        let select = "SELECT batch, length, epoch, until FROM click_receipts WHERE batch IN
            (SELECT DISTINCT batch FROM click_receipts WHERE batch > ? ORDER BY batch LIMIT 2000) ORDER BY batch";
        let after = after.map_or(Vec::new(), |batch| batch.to_be_bytes().into());
        self.rows("SELECT click_receipts", select, [after], |row| {
            let (batch, until) = (u128::from_be_bytes(row.get(0)?), UnixMillis(row.get(3)?));
            Ok(Receipt { batch, length: row.get(1)?, epoch: row.get(2)?, until })
        })
        .await
    }

    async fn put_pages(&self, run: RunId, pages: Vec<(u32, Vec<u8>)>) -> Result<()> {
        let rows = pages.into_iter().map(|(number, body)| (run, number, body)).collect();
        self.write("INSERT click_pages", "REPLACE INTO click_pages VALUES (?, ?, ?)", rows).await.map(drop)
    }

    async fn pages(&self, wanted: Vec<(RunId, u32)>) -> Result<Vec<Option<Vec<u8>>>> {
        Ok(self
            .db
            .read("SELECT click_pages", move |db| {
                let mut select =
                    db.prepare_cached("SELECT body FROM click_pages WHERE run = ? AND number = ?")?;
                wanted
                    .into_iter()
                    .map(|place| Ok(select.query_row(place, |row| row.get(0)).optional()?))
                    .collect()
            })
            .await?)
    }

    /// A few pages at a time, so that batches get their turns in between.
    async fn drop_run(&self, run: RunId) -> Result<()> {
        let delete =
            "DELETE FROM click_pages WHERE rowid IN (SELECT rowid FROM click_pages WHERE run = ? LIMIT 512)";
        while self.write("DELETE click_pages", delete, vec![[run]]).await? > 0 {}
        Ok(())
    }

    async fn archive_run(&self, day: u32, run: RunId, description: String) -> Result<()> {
        let insert = "REPLACE INTO click_shelves VALUES (?, ?, ?)";
        self.write("INSERT click_shelves", insert, vec![(day_key(self.shard, day), run, description)])
            .await
            .map(drop)
    }

    async fn archive(&self, day: u32) -> Result<Vec<String>> {
        let select = "SELECT description FROM click_shelves WHERE day = ?";
        self.rows("SELECT click_shelves", select, [day_key(self.shard, day)], |row| row.get(0)).await
    }

    async fn drop_archive(&self, day: u32) -> Result<()> {
        self.write(
            "DELETE click_shelves",
            "DELETE FROM click_shelves WHERE day = ?",
            vec![[day_key(self.shard, day)]],
        )
        .await
        .map(drop)
    }
}
