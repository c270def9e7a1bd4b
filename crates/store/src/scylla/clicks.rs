//! The tables of the click engine, on CQL. The manifest is in `click_head`, and the archive in
//! `click_shelves`.

use async_trait::async_trait;
use firn_core::UnixMillis;
use futures_util::future::try_join_all;

use super::Cql;
use crate::StoreError;
use firn_clicks::Result;
use firn_clicks::tables::{Entry, PAGES_A_WRITE, Receipt, RunId, Tables};

const WRITES_AT_ONCE: usize = 32;

pub(super) struct CqlTables(pub Cql);

#[async_trait]
impl Tables for CqlTables {
    async fn manifest(&self) -> Result<Option<Vec<u8>>> {
        let row = self.0.row("SELECT click_head", "SELECT body FROM click_head WHERE id = 0", ()).await?;
        Ok(row.map(|(body,)| body))
    }

    async fn open_epoch(&self) -> Result<i64> {
        let row =
            self.0.row("SELECT click_head", "SELECT open_epoch FROM click_head WHERE id = 0", ()).await?;
        Ok(row.map_or(0, |(epoch,)| epoch))
    }

    async fn swap_manifest(&self, revision: i64, open_epoch: i64, body: Vec<u8>) -> Result<bool> {
        let attempt = || async {
            let select = "SELECT revision, body FROM click_head WHERE id = 0";
            let (found, stored): (i64, Vec<u8>) =
                self.0.row("SELECT click_head", select, ()).await?.unwrap_or_default();
            if found >= revision {
                return Ok(Some(stored == body));
            }
            let applied = if revision == 1 {
                let insert = "INSERT INTO click_head (id, revision, open_epoch, body) VALUES (0, 1, ?, ?) IF NOT EXISTS";
                self.0.write_if("INSERT click_head", insert, (open_epoch, &body)).await?
            } else {
                let update = "UPDATE click_head SET revision = ?, open_epoch = ?, body = ? WHERE id = 0 IF revision = ?";
                self.0
                    .write_if("UPDATE click_head", update, (revision, open_epoch, &body, revision - 1))
                    .await?
            };
            Ok(applied.then_some(true))
        };
        Ok(self.0.until_decided("click_head", attempt).await?)
    }

    async fn put_entry(&self, epoch: i64, entry: Entry) -> Result<()> {
        let insert = "INSERT INTO click_inbox (epoch, name, weight, body) VALUES (?, ?, ?, ?)";
        Ok(self
            .0
            .write("INSERT click_inbox", insert, (epoch, entry.name, entry.weight as i64, entry.body))
            .await?)
    }

    async fn entries(&self, epoch: i64) -> Result<Vec<Entry>> {
        let select = "SELECT name, weight, body FROM click_inbox WHERE epoch = ?";
        let rows: Vec<(_, i64, _)> = self.0.rows("SELECT click_inbox", select, (epoch,)).await?;
        Ok(rows.into_iter().map(|(name, weight, body)| Entry { name, weight: weight as u64, body }).collect())
    }

    async fn weight(&self, epoch: i64) -> Result<u64> {
        let select = "SELECT weight FROM click_inbox WHERE epoch = ?";
        let rows: Vec<(i64,)> = self.0.rows("SELECT click_inbox", select, (epoch,)).await?;
        Ok(rows.into_iter().map(|(weight,)| weight as u64).sum())
    }

    async fn drop_entries(&self, epoch: i64) -> Result<()> {
        Ok(self.0.write("DELETE click_inbox", "DELETE FROM click_inbox WHERE epoch = ?", (epoch,)).await?)
    }

    async fn counted(&self, batch: u128) -> Result<u32> {
        let select = "SELECT length FROM click_receipts WHERE batch_id = ?";
        let rows: Vec<(i32,)> = self.0.rows("SELECT click_receipts", select, (batch.to_be_bytes(),)).await?;
        Ok(rows.last().map_or(0, |&(length,)| length as u32))
    }

    async fn put_receipts(&self, receipts: Vec<Receipt>) -> Result<()> {
        let insert =
            "INSERT INTO click_receipts (batch_id, length, epoch, until) VALUES (?, ?, ?, ?) USING TTL ?";
        let put = |&Receipt { batch, length, epoch, until }: &Receipt| {
            self.0.write(
                "INSERT click_receipts",
                insert,
                (batch.to_be_bytes(), length as i32, epoch, until.0, ttl(until)),
            )
        };
        for receipts in receipts.chunks(WRITES_AT_ONCE) {
            try_join_all(receipts.iter().map(put)).await?;
        }
        Ok(())
    }

    async fn receipts(&self, after: Option<u128>) -> Result<Vec<Receipt>> {
        let first = "SELECT batch_id, length, epoch, until FROM click_receipts LIMIT 2000";
        let next = "SELECT batch_id, length, epoch, until FROM click_receipts WHERE token(batch_id) > token(?) LIMIT 2000";
        let rows: Vec<(Vec<u8>, i32, i64, i64)> = match after {
            None => self.0.rows("SELECT click_receipts", first, ()).await?,
            Some(batch) => self.0.rows("SELECT click_receipts", next, (batch.to_be_bytes(),)).await?,
        };
        let receipt = |(batch, length, epoch, until): (Vec<u8>, i32, i64, i64)| {
            let batch = batch.try_into().map_err(|_| StoreError::corrupt("a batch's ID is 16 bytes"))?;
            Ok(Receipt {
                batch: u128::from_be_bytes(batch),
                length: length as u32,
                epoch,
                until: UnixMillis(until),
            })
        };
        let mut receipts = rows.into_iter().map(receipt).collect::<Result<Vec<_>>>()?;
        // The limit may have cut the last batch's receipts short, so they are left to the next call.
        if let Some(whole) =
            receipts.iter().rposition(|receipt| Some(receipt.batch) != receipts.last().map(|last| last.batch))
        {
            receipts.truncate(whole + 1);
        }
        Ok(receipts)
    }

    async fn put_pages(&self, run: RunId, pages: Vec<(u32, Vec<u8>)>) -> Result<()> {
        let insert = "INSERT INTO click_pages (run, part, number, body) VALUES (?, ?, ?, ?)";
        let put = |(number, body)| {
            self.0.write("INSERT click_pages", insert, (run, part(number), number as i32, body))
        };
        Ok(try_join_all(pages.into_iter().map(put)).await.map(drop)?)
    }

    async fn pages(&self, wanted: Vec<(RunId, u32)>) -> Result<Vec<Option<Vec<u8>>>> {
        let select = "SELECT body FROM click_pages WHERE run = ? AND part = ? AND number = ?";
        let get =
            |(run, number)| self.0.row("SELECT click_pages", select, (run, part(number), number as i32));
        let rows: Vec<Option<(Vec<u8>,)>> = try_join_all(wanted.into_iter().map(get)).await?;
        Ok(rows.into_iter().map(|row| row.map(|(body,)| body)).collect())
    }

    /// A run's parts have no gap. Deleting from the last keeps it so, for a second try.
    async fn drop_run(&self, run: RunId) -> Result<()> {
        let (select, mut parts) = ("SELECT number FROM click_pages WHERE run = ? AND part = ? LIMIT 1", 0i32);
        while self.0.row::<(i32,)>("SELECT click_pages", select, (run, parts)).await?.is_some() {
            parts += 1;
        }
        for part in (0..parts).rev() {
            self.0
                .write(
                    "DELETE click_pages",
                    "DELETE FROM click_pages WHERE run = ? AND part = ?",
                    (run, part),
                )
                .await?;
        }
        Ok(())
    }

    async fn archive_run(&self, day: u32, run: RunId, description: String) -> Result<()> {
        let insert = "INSERT INTO click_shelves (day, run, description) VALUES (?, ?, ?)";
        Ok(self.0.write("INSERT click_shelves", insert, (day as i32, run, description)).await?)
    }

    async fn archive(&self, day: u32) -> Result<Vec<String>> {
        let select = "SELECT description FROM click_shelves WHERE day = ?";
        let rows: Vec<(String,)> = self.0.rows("SELECT click_shelves", select, (day as i32,)).await?;
        Ok(rows.into_iter().map(|(description,)| description).collect())
    }

    async fn drop_archive(&self, day: u32) -> Result<()> {
        Ok(self
            .0
            .write("DELETE click_shelves", "DELETE FROM click_shelves WHERE day = ?", (day as i32,))
            .await?)
    }

    async fn salt(&self, day: u32, fresh: [u8; 16], until: UnixMillis) -> Result<Vec<u8>> {
        let attempt = || async {
            let stored =
                self.0.row("SELECT salts", "SELECT salt FROM salts WHERE day = ?", (day as i32,)).await?;
            if let Some((salt,)) = stored {
                return Ok(Some(salt));
            }
            let insert = "INSERT INTO salts (day, salt) VALUES (?, ?) IF NOT EXISTS USING TTL ?";
            Ok(self
                .0
                .write_if("INSERT salts", insert, (day as i32, fresh, ttl(until)))
                .await?
                .then(|| fresh.into()))
        };
        Ok(self.0.until_decided(("salts", day), attempt).await?)
    }

    async fn forget(&self, _now: UnixMillis) -> Result<()> {
        Ok(())
    }
}

fn part(page: u32) -> i32 {
    (page / PAGES_A_WRITE) as i32
}

/// In seconds. 0 is for ever, which serves beyond the five years that every server version accepts.
fn ttl(until: UnixMillis) -> i32 {
    let seconds = (until.0.saturating_sub(UnixMillis::now().0) / 1000 + 1).max(1);
    if seconds > 5 * 365 * 86_400 { 0 } else { seconds as i32 }
}
