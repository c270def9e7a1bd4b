//! Keys by workspace and ID. They are stored under the hash of their secret, so an index leads there from the ID.

use firn_core::key::OwnedKey;
use firn_core::{Id, UnixMillis, Workspace};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};

use super::{Record, Registry};
use crate::Result;

pub(super) const BY_ID: &str = "key_by_id";
const BY_WORKSPACE: &str = "key_by_workspace";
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

/// The kind of a workspace's index entries, and what their names begin with.
pub(super) fn index_of(workspace: &Workspace) -> (&'static str, String) {
    if workspace.is_default() { (BY_ID, String::new()) } else { (BY_WORKSPACE, format!("{workspace}/")) }
}

/// Apart from the key, which processes cache and must reread when it changes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct KeyUse {
    pub key: Id,
    pub at: UnixMillis,
}

impl Record for KeyUse {
    const KIND: &'static str = "key_use";
    fn name(&self) -> String {
        self.key.to_string()
    }
}

/// The secret of a key that signs with the time. Such a signature names no key, and a hash cannot check it.
#[derive(Clone, Serialize, Deserialize)]
pub struct SigningSecret {
    pub workspace: Workspace,
    pub key: Id,
    pub secret: String,
}

impl SigningSecret {
    pub fn name_of(workspace: &Workspace, key: Id) -> String {
        format!("{workspace}/{key}")
    }
}

impl Record for SigningSecret {
    const KIND: &'static str = "signing_secret";
    fn name(&self) -> String {
        Self::name_of(&self.workspace, self.key)
    }
}

impl Registry {
    /// The workspace's first `limit` keys with an ID above `after`, in order of ID.
    pub async fn keys_after(
        &self,
        workspace: &Workspace,
        after: Option<Id>,
        limit: usize,
    ) -> Result<Vec<OwnedKey>> {
        let mut keys = Vec::new();
        if workspace.is_default() && !self.keys_are_indexed().await? {
            keys = self.all::<OwnedKey>().await?;
            keys.retain(|owned| owned.workspace.is_default() && Some(owned.key.id) > after);
            keys.sort_by_key(|owned| owned.key.id);
            keys.truncate(limit);
            return Ok(keys);
        }
        let (kind, prefix) = index_of(workspace);
        let mut after = prefix.clone() + &after.map(position).unwrap_or_default();
        while keys.len() < limit {
            let mut entries = self.table.page(kind, &after, (limit - keys.len()).min(OwnedKey::PAGE)).await?;
            entries.retain(|(name, _)| name.starts_with(&prefix));
            let Some((last, _)) = entries.last() else { break };
            after.clone_from(last);
            let found = stream::iter(entries).map(|(name, entry)| self.key_at(name, entry)).buffered(READS);
            keys.extend(found.try_collect::<Vec<_>>().await?.into_iter().flatten());
        }
        Ok(keys)
    }

    pub async fn key_by_id(&self, workspace: &Workspace, id: Id) -> Result<Option<OwnedKey>> {
        let (kind, prefix) = index_of(workspace);
        let is_it = |owned: &OwnedKey| owned.key.id == id && owned.workspace == *workspace;
        let name = prefix + &position(id);
        match self.table.get(kind, &name).await? {
            Some(entry) => self.key_at(name, entry.record).await,
            None if !workspace.is_default() || self.keys_are_indexed().await? => Ok(None),
            None => Ok(self.all().await?.into_iter().find(is_it)),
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
        for key in self.all::<OwnedKey>().await? {
            self.index(&key).await?;
        }
        self.set(&IndexIsComplete {}).await.map(|()| true)
    }

    async fn keys_are_indexed(&self) -> Result<bool> {
        Ok(self.table.get(IndexIsComplete::KIND, BY_ID).await?.is_some())
    }

    /// A secret can be imported again, by any workspace, so an old entry may lead to another key.
    async fn key_at(&self, name: String, entry: String) -> Result<Option<OwnedKey>> {
        let found = self.get_readable::<OwnedKey>(&serde_json::from_str::<String>(&entry)?).await?;
        Ok(found.filter(|owned| owned.index_entry().is_some_and(|(_, own)| own == name)))
    }
}
