//! One shard of the click engine, on CQL. The manifest is in `click_head`, and the archive in `click_shelves`.

use std::ops::RangeInclusive;
use std::sync::Arc;

use async_trait::async_trait;
use firn_core::UnixMillis;
use firn_core::stats::Shard;
use futures_util::StreamExt;
use futures_util::future::try_join_all;
use futures_util::stream::FuturesUnordered;

use super::Cql;
use crate::StoreError;
use crate::topology::Site;
use firn_clicks::Result;
use firn_clicks::tables::{
    Entry, LocalCopy, PAGES_A_WRITE, Receipt, RunId, ShardRows, Tables, day_key, epoch_key,
};

const WRITES_AT_ONCE: usize = 32;

#[derive(Clone)]
pub(super) struct CqlTables {
    /// With the reach of the shard's owner.
    pub cql: Cql,
    pub shard: Shard,
    pub owner: Option<String>,
    pub site: Arc<Site>,
}

impl CqlTables {
    fn id(&self) -> i32 {
        self.shard.0.into()
    }
}

#[async_trait]
impl Tables for CqlTables {
    fn shard(&self) -> Shard {
        self.shard
    }

    fn owner(&self) -> Option<&str> {
        self.owner.as_deref()
    }

    fn is_ours(&self) -> bool {
        self.owner.is_none() || self.site.datacenter.is_none() || self.owner == self.site.datacenter
    }

    fn local_copy(&self) -> Option<LocalCopy> {
        let mut lacking =
            self.owner.clone().map_or_else(|| self.site.datacenters.clone(), |owner| vec![owner]);
        lacking.retain(|region| Some(region) != self.site.datacenter.as_ref());
        let is_elsewhere = !lacking.is_empty() && (self.owner.is_some() || self.site.has_several_regions());
        is_elsewhere
            .then(|| LocalCopy { tables: Arc::new(Self { cql: self.cql.nearby(), ..self.clone() }), lacking })
    }

    async fn manifest(&self) -> Result<Option<Vec<u8>>> {
        let select = "SELECT body FROM click_head WHERE id = ?";
        Ok(self.cql.row("SELECT click_head", select, (self.id(),)).await?.map(|(body,)| body))
    }

    async fn open_epoch(&self) -> Result<i64> {
        let select = "SELECT open_epoch FROM click_head WHERE id = ?";
        Ok(self.cql.row("SELECT click_head", select, (self.id(),)).await?.map_or(0, |(epoch,)| epoch))
    }

    async fn swap_manifest(&self, revision: i64, open_epoch: i64, body: Vec<u8>) -> Result<bool> {
        let id = self.id();
        let attempt = || async {
            let select = "SELECT revision, body FROM click_head WHERE id = ?";
            let (found, stored): (i64, Vec<u8>) =
                self.cql.row("SELECT click_head", select, (id,)).await?.unwrap_or_default();
            if found >= revision {
                return Ok(Some(stored == body));
            }
            let applied = if revision == 1 {
                let insert = "INSERT INTO click_head (id, revision, open_epoch, body) VALUES (?, 1, ?, ?) IF NOT EXISTS";
                self.cql.write_if("INSERT click_head", insert, (id, open_epoch, &body)).await?
            } else {
                let update = "UPDATE click_head SET revision = ?, open_epoch = ?, body = ? WHERE id = ? IF revision = ?";
                self.cql
                    .write_if("UPDATE click_head", update, (revision, open_epoch, &body, id, revision - 1))
                    .await?
            };
            Ok(applied.then_some(true))
        };
        Ok(self.cql.until_decided(("click_head", id), attempt).await?)
    }

    async fn read_together(
        &self,
        epochs: Vec<(Shard, RangeInclusive<i64>)>,
    ) -> Result<Option<Vec<ShardRows>>> {
        let (mut ids, mut keys) = (Vec::new(), Vec::new());
        for (shard, epochs) in &epochs {
            ids.push(i32::from(shard.0));
            keys.extend(epochs.clone().map(|epoch| epoch_key(*shard, epoch)));
        }
        let select = "SELECT epoch, name, weight, body FROM click_inbox WHERE epoch IN ?";
        let mut inbox: Vec<(i64, _, i64, _)> = self.cql.rows("SELECT click_inbox", select, (keys,)).await?;
        inbox.sort_by_key(|row| row.0);
        let select = "SELECT id, body FROM click_head WHERE id IN ?";
        let mut heads: Vec<(i32, Vec<u8>)> = self.cql.rows("SELECT click_head", select, (ids,)).await?;
        let of_shard = |(shard, epochs): (Shard, RangeInclusive<i64>)| {
            let first = epoch_key(shard, 0);
            let rows = inbox.extract_if(.., |row| epochs.contains(&(row.0 - first)));
            ShardRows {
                entries: rows
                    .map(|(key, name, weight, body)| {
                        (key - first, Entry { name, weight: weight as u64, body })
                    })
                    .collect(),
                manifest: heads.extract_if(.., |head| head.0 == i32::from(shard.0)).next().map(|head| head.1),
            }
        };
        Ok(Some(epochs.into_iter().map(of_shard).collect()))
    }

    async fn put_entry(&self, epoch: i64, entry: Entry) -> Result<()> {
        let insert = "INSERT INTO click_inbox (epoch, name, weight, body) VALUES (?, ?, ?, ?)";
        Ok(self
            .cql
            .write(
                "INSERT click_inbox",
                insert,
                (epoch_key(self.shard, epoch), entry.name, entry.weight as i64, entry.body),
            )
            .await?)
    }

    async fn entries(&self, epoch: i64) -> Result<Vec<Entry>> {
        let select = "SELECT name, weight, body FROM click_inbox WHERE epoch = ?";
        let rows: Vec<(_, i64, _)> =
            self.cql.rows("SELECT click_inbox", select, (epoch_key(self.shard, epoch),)).await?;
        Ok(rows.into_iter().map(|(name, weight, body)| Entry { name, weight: weight as u64, body }).collect())
    }

    async fn weight(&self, epoch: i64) -> Result<u64> {
        let select = "SELECT weight FROM click_inbox WHERE epoch = ?";
        let rows: Vec<(i64,)> =
            self.cql.rows("SELECT click_inbox", select, (epoch_key(self.shard, epoch),)).await?;
        Ok(rows.into_iter().map(|(weight,)| weight as u64).sum())
    }

    async fn drop_entries(&self, epoch: i64) -> Result<()> {
        let delete = "DELETE FROM click_inbox WHERE epoch = ?";
        Ok(self.cql.write("DELETE click_inbox", delete, (epoch_key(self.shard, epoch),)).await?)
    }

    async fn counted(&self, batch: u128) -> Result<u32> {
        let select = "SELECT length FROM click_receipts WHERE batch_id = ?";
        let rows: Vec<(i32,)> =
            self.cql.rows("SELECT click_receipts", select, (batch.to_be_bytes(),)).await?;
        Ok(rows.last().map_or(0, |&(length,)| length as u32))
    }

    async fn put_receipts(&self, receipts: Vec<Receipt>) -> Result<()> {
        let insert =
            "INSERT INTO click_receipts (batch_id, length, epoch, until) VALUES (?, ?, ?, ?) USING TTL ?";
        let put = |&Receipt { batch, length, epoch, until }: &Receipt| {
            self.cql.write(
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
            None => self.cql.rows("SELECT click_receipts", first, ()).await?,
            Some(batch) => self.cql.rows("SELECT click_receipts", next, (batch.to_be_bytes(),)).await?,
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
            self.cql.write("INSERT click_pages", insert, (run, part(number), number as i32, body))
        };
        Ok(try_join_all(pages.into_iter().map(put)).await.map(drop)?)
    }

    async fn pages(&self, wanted: Vec<(RunId, u32)>) -> Result<Vec<Option<Vec<u8>>>> {
        read_pages(&self.cql, &wanted).await
    }

    async fn nearest_pages(&self, wanted: Vec<(RunId, u32)>) -> Result<Vec<Option<Vec<u8>>>> {
        let mut pages = read_pages(&self.cql.nearby(), &wanted).await?;
        if !pages.contains(&None) || !self.site.has_several_regions() {
            return Ok(pages);
        }
        // They are on their way here. Whichever region has one will do, and those that are away are not waited for.
        let ask = |region: &String| {
            let (cql, wanted) = (self.cql.owned_by(Some(region)), &wanted);
            async move { read_pages(&cql, wanted).await.unwrap_or_default() }
        };
        let mut answers: FuturesUnordered<_> = self.site.datacenters.iter().map(ask).collect();
        while pages.contains(&None)
            && let Some(found) = answers.next().await
        {
            pages.iter_mut().zip(found).for_each(|(page, found)| *page = page.take().or(found));
        }
        Ok(pages)
    }

    /// A run's parts have no gap. Deleting from the last keeps it so, for a second try.
    async fn drop_run(&self, run: RunId) -> Result<()> {
        let (select, mut parts) = ("SELECT number FROM click_pages WHERE run = ? AND part = ? LIMIT 1", 0i32);
        while self.cql.row::<(i32,)>("SELECT click_pages", select, (run, parts)).await?.is_some() {
            parts += 1;
        }
        for part in (0..parts).rev() {
            self.cql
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
        Ok(self
            .cql
            .write("INSERT click_shelves", insert, (day_key(self.shard, day), run, description))
            .await?)
    }

    async fn archive(&self, day: u32) -> Result<Vec<String>> {
        let select = "SELECT description FROM click_shelves WHERE day = ?";
        let rows: Vec<(String,)> =
            self.cql.rows("SELECT click_shelves", select, (day_key(self.shard, day),)).await?;
        Ok(rows.into_iter().map(|(description,)| description).collect())
    }

    async fn drop_archive(&self, day: u32) -> Result<()> {
        Ok(self
            .cql
            .write(
                "DELETE click_shelves",
                "DELETE FROM click_shelves WHERE day = ?",
                (day_key(self.shard, day),),
            )
            .await?)
    }
}

async fn read_pages(cql: &Cql, wanted: &[(RunId, u32)]) -> Result<Vec<Option<Vec<u8>>>> {
    let select = "SELECT body FROM click_pages WHERE run = ? AND part = ? AND number = ?";
    let get = |&(run, number): &_| cql.row("SELECT click_pages", select, (run, part(number), number as i32));
    let rows: Vec<Option<(Vec<u8>,)>> = try_join_all(wanted.iter().map(get).collect::<Vec<_>>()).await?;
    Ok(rows.into_iter().map(|row| row.map(|(body,)| body)).collect())
}

fn part(page: u32) -> i32 {
    (page / PAGES_A_WRITE) as i32
}

/// In seconds. 0 is for ever, which serves beyond the five years that every server version accepts.
pub(super) fn ttl(until: UnixMillis) -> i32 {
    let seconds = (until.0.saturating_sub(UnixMillis::now().0) / 1000 + 1).max(1);
    if seconds > 5 * 365 * 86_400 { 0 } else { seconds as i32 }
}
