//! Keys by ID. They are stored under the hash of their secret, so an index leads there from the ID.

use firn_core::Id;
use firn_core::key::ApiKey;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};

use super::{Record, Registry};
use crate::Result;

pub(super) const BY_ID: &str = "key_by_id";
const READS: usize = 16;

/// It is stored once the keys of the first release are in the index. Until then, finding a key reads them all.
#[derive(Serialize, Deserialize)]
struct IndexIsComplete {}

impl Record for IndexIsComplete {
    const KIND: &'static str = "index";
    fn name(&self) -> String {
        BY_ID.into()
    }
}

/// As text that sorts like the number.
pub(super) fn position(id: Id) -> String {
    format!("{:019}", id.get())
}

impl Registry {
    /// The first `limit` keys with an ID above `after`, in order of ID.
    pub async fn keys_after(&self, after: Option<Id>, limit: usize) -> Result<Vec<ApiKey>> {
        let mut keys = Vec::new();
        if !self.keys_are_indexed().await? {
            keys = self.all::<ApiKey>().await?;
            keys.sort_by_key(|key| key.id);
            return Ok(keys.into_iter().filter(|key| Some(key.id) > after).take(limit).collect());
        }
        let mut after = after.map(position).unwrap_or_default();
        while keys.len() < limit {
            let entries = self.table.page(BY_ID, &after, limit - keys.len()).await?;
            let Some((last, _)) = entries.last() else { break };
            after.clone_from(last);
            let found = stream::iter(entries).map(|(_, entry)| self.key_at(entry)).buffered(READS);
            keys.extend(found.try_collect::<Vec<_>>().await?.into_iter().flatten());
        }
        Ok(keys)
    }

    pub async fn key_by_id(&self, id: Id) -> Result<Option<ApiKey>> {
        match self.table.get(BY_ID, &position(id)).await? {
            Some(entry) => self.key_at(entry.record).await,
            None if self.keys_are_indexed().await? => Ok(None),
            None => Ok(self.all::<ApiKey>().await?.into_iter().find(|key| key.id == id)),
        }
    }

    /// Adds the first release's keys to the index. It answers `false` while that release may still make more.
    pub async fn index_keys(&self) -> Result<bool> {
        if self.keys_are_indexed().await? {
            return Ok(true);
        }
        if self.table.has_older_writers().await? {
            return Ok(false);
        }
        for key in self.all::<ApiKey>().await? {
            self.index(&key).await?;
        }
        self.set(&IndexIsComplete {}).await.map(|()| true)
    }

    async fn keys_are_indexed(&self) -> Result<bool> {
        Ok(self.table.get(IndexIsComplete::KIND, BY_ID).await?.is_some())
    }

    async fn key_at(&self, entry: String) -> Result<Option<ApiKey>> {
        self.get_readable(&serde_json::from_str::<String>(&entry)?).await
    }
}
