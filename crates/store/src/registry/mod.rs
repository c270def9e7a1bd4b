//! Records that are read by kind and name: domains, keys, people, blocked hosts, tags and recorded settings.

mod change_log;
mod keys;
mod people;
mod records;

use std::sync::Arc;

use async_trait::async_trait;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use self::change_log::{Changes, LogPosition};
pub use self::keys::{KeyUse, SigningSecret};
pub use self::people::{Login, Member, MovedLink};
use crate::audit::{AuditLog, AuditTable};
use crate::document::{self, Document, Readable};
use crate::groups::GroupTable;
use crate::topology::{Site, Topology};
use crate::webhooks::Subscribers;
use crate::{Result, StoreError, Swap};

/// Its serde form is stored, so fields are only ever added, with defaults.
pub trait Record: Serialize + DeserializeOwned + Send + Sync {
    /// One that ends with a slash is for records that are many, or often written. On CQL each has a partition of its
    /// own, so listing them takes a read for each.
    const KIND: &'static str;
    const CACHED: Cached = Cached::Never;
    /// How many are read from the store at once.
    const PAGE: usize = 2000;

    /// Unique within the kind.
    fn name(&self) -> String;

    /// The kind and name of an entry that leads to this record, for a second way to find it. It never changes.
    fn index_entry(&self) -> Option<(&'static str, String)> {
        None
    }

    /// See [`Readable::salvage`].
    fn salvage(_json: Value) -> Option<Self> {
        None
    }
}

/// Whether processes hold copies of a kind of record, and so must hear of its [`Changes`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cached {
    Never,
    /// Nobody has a copy of a new one.
    OnceUsed,
    Always,
}

impl<T: Record> Readable for T {
    fn salvage(json: Value) -> Option<Self> {
        Record::salvage(json)
    }
}

/// A record as it was read. Only its holder can replace or remove that revision.
#[derive(Debug, Clone, PartialEq)]
pub struct Stored<T> {
    pub record: T,
    /// Random, so a retry can tell whether the row is its own.
    pub revision: i64,
}

#[async_trait]
pub trait RecordStore: Send + Sync {
    /// In order of name.
    async fn all(&self, kind: &'static str) -> Result<Vec<Stored<String>>>;
    async fn get(&self, kind: &'static str, name: &str) -> Result<Option<Stored<String>>>;
    /// Goes from the revision `old` to `new`. `None` is no row.
    async fn swap(
        &self,
        kind: &'static str,
        name: &str,
        old: Option<i64>,
        new: Option<Stored<String>>,
    ) -> Result<Swap>;
}

#[async_trait]
pub(crate) trait RecordTable: RecordStore {
    /// The names and texts that come after the name `after`, in order.
    async fn page(&self, kind: &'static str, after: &str, limit: usize) -> Result<Vec<(String, String)>>;

    async fn count(&self, kind: &'static str) -> Result<usize>;

    /// Whether programs of schema version 1 may still write. They keep neither the change log nor the indexes.
    async fn has_older_writers(&self) -> Result<bool>;

    /// Like [`RecordStore::get`], which answers from this region's copy if it is cut off. This fails instead.
    async fn get_current(&self, kind: &'static str, name: &str) -> Result<Option<Stored<String>>> {
        self.get(kind, name).await
    }

    /// Whether other processes may write too.
    fn is_shared(&self) -> bool {
        false
    }

    /// How many reads have been answered from this region's copy alone.
    fn stale_reads(&self) -> u64 {
        0
    }

    fn site(&self) -> Site {
        Site::default()
    }
}

#[derive(Clone)]
pub struct Registry {
    pub(crate) table: Arc<dyn RecordTable>,
    audit: AuditLog,
    pub(crate) groups: Arc<dyn GroupTable>,
    /// The same rows, as far as this region has them.
    pub(crate) nearby_groups: Arc<dyn GroupTable>,
    pub(crate) subscribers: Arc<Subscribers>,
    /// Keeps this process's writers of the change log from racing each other.
    log_turn: Arc<tokio::sync::Mutex<()>>,
    pub(crate) topology: Arc<parking_lot::Mutex<Arc<Topology>>>,
}

impl Registry {
    pub(crate) fn over(
        table: impl RecordTable + 'static,
        audit: impl AuditTable + 'static,
        groups: Arc<dyn GroupTable>,
        nearby_groups: Arc<dyn GroupTable>,
    ) -> Self {
        let (table, audit) = (Arc::new(table), AuditLog(Arc::new(audit)));
        let (log_turn, topology, subscribers) = Default::default();
        Self { table, audit, groups, nearby_groups, subscribers, log_turn, topology }
    }

    pub fn audit_log(&self) -> &AuditLog {
        &self.audit
    }

    pub fn site(&self) -> Site {
        self.table.site()
    }

    /// In order of name, without those that cannot be read.
    pub async fn all<T: Record>(&self) -> Result<Vec<T>> {
        Ok(self.texts::<T>().await?.iter().filter_map(|text| document::decode_or_skip(text)).collect())
    }

    /// As they are stored.
    pub(crate) async fn texts<T: Record>(&self) -> Result<Vec<String>> {
        let (mut texts, mut after) = (Vec::new(), String::new());
        loop {
            let page = self.table.page(T::KIND, &after, T::PAGE).await?;
            let last = page.get(T::PAGE - 1).map(|(name, _)| name.clone());
            texts.extend(page.into_iter().map(|(_, text)| text));
            let Some(last) = last else { return Ok(texts) };
            after = last;
        }
    }

    /// The first `limit` readable records beyond the name `after`, in order.
    pub async fn page<T: Record>(&self, after: &str, limit: usize) -> Result<Vec<T>> {
        let (mut records, mut after) = (Vec::new(), after.to_owned());
        while records.len() < limit {
            let page = self.table.page(T::KIND, &after, limit - records.len()).await?;
            let Some((last, _)) = page.last() else { break };
            after.clone_from(last);
            records.extend(page.iter().filter_map(|(_, text)| document::decode_or_skip::<T>(text)));
        }
        Ok(records)
    }

    /// Every readable record whose name begins with `prefix`, in order.
    pub async fn all_with<T: Record>(&self, prefix: &str) -> Result<Vec<T>> {
        let (mut records, mut after) = (Vec::new(), prefix.to_owned());
        // Few at first, since most of what follows a short run is another prefix's.
        for wanted in std::iter::successors(Some(16), |wanted| Some(T::PAGE.min(wanted * 4))) {
            let mut page = self.table.page(T::KIND, &after, wanted).await?;
            page.retain(|(name, _)| name.starts_with(prefix));
            records.extend(page.iter().filter_map(|(_, text)| document::decode_or_skip::<T>(text)));
            let Some((last, _)) = page.get(wanted - 1) else { break };
            after.clone_from(last);
        }
        Ok(records)
    }

    /// It costs as much as reading them all.
    pub async fn count<T: Record>(&self) -> Result<usize> {
        self.table.count(T::KIND).await
    }

    /// Whether replicas of the first release may still be running.
    pub async fn upgrade_is_unfinished(&self) -> Result<bool> {
        self.table.has_older_writers().await
    }

    /// Like [`Registry::get`], but one that cannot be read is logged and taken to be absent.
    pub async fn get_readable<T: Record>(&self, name: &str) -> Result<Option<T>> {
        Ok(self.table.get(T::KIND, name).await?.and_then(|row| document::decode_or_skip(&row.record)))
    }

    pub async fn get<T: Record>(&self, name: &str) -> Result<Option<Stored<T>>> {
        self.table.get(T::KIND, name).await?.map(decode).transpose()
    }

    /// `old` is the revision that was read, or `None` if there was no such record. What that revision holds beyond
    /// this version's fields is kept.
    pub async fn put<T: Record>(&self, old: Option<i64>, record: &T) -> Result<Swap> {
        let name = record.name();
        let stored = if old.is_some() { self.table.get(T::KIND, &name).await? } else { None };
        let text = match stored.and_then(|row| Document::<T>::read(row.record).ok()) {
            Some(stored) => stored.edited(record)?,
            None => serde_json::to_string(record)?,
        };
        self.write(old, record, text).await
    }

    async fn write<T: Record>(&self, old: Option<i64>, record: &T, text: String) -> Result<Swap> {
        // First: an entry that leads nowhere is skipped, and a record with none could not be found.
        self.index(record).await?;
        self.logged_swap::<T>(&record.name(), old, Some(Stored { record: text, revision: rand::random() }))
            .await
    }

    async fn index<T: Record>(&self, record: &T) -> Result<()> {
        let Some((kind, name)) = record.index_entry() else { return Ok(()) };
        let entry = Stored { record: serde_json::to_string(&record.name())?, revision: rand::random() };
        self.table.swap(kind, &name, None, Some(entry)).await.map(drop)
    }

    /// The stored record of this name, which is `record` if there was none.
    pub async fn get_or_create<T: Record>(&self, record: T) -> Result<T> {
        loop {
            if let Some(stored) = self.get::<T>(&record.name()).await? {
                return Ok(stored.record);
            }
            if self.put(None, &record).await? == Swap::Done {
                return Ok(record);
            }
        }
    }

    /// Applies `change` to the record, again if someone else wrote first. Answers with the record before and after, or
    /// `None` if there is none.
    pub async fn update<T: Record + Clone + PartialEq, E: From<StoreError>>(
        &self,
        name: &str,
        mut change: impl FnMut(&mut T) -> Result<(), E>,
    ) -> Result<Option<(T, T)>, E> {
        while let Some(Stored { record: old, revision }) = self.get::<T>(name).await? {
            let mut new = old.clone();
            change(&mut new)?;
            if new == old || self.put(Some(revision), &new).await? == Swap::Done {
                return Ok(Some((old, new)));
            }
        }
        Ok(None)
    }

    /// Writes `record` over whatever has its name.
    pub async fn set<T: Record>(&self, record: &T) -> Result<()> {
        loop {
            let old = self.table.get(T::KIND, &record.name()).await?.map(|row| row.revision);
            if self.put(old, record).await? == Swap::Done {
                return Ok(());
            }
        }
    }

    /// Writes a record from a backup, as it was stored, over whatever has its name.
    pub(crate) async fn restore<T: Record>(&self, saved: &Document<T>) -> Result<()> {
        let name = saved.value().name();
        loop {
            let old = self.table.get(T::KIND, &name).await?.map(|row| row.revision);
            if self.write(old, saved.value(), saved.text().to_owned()).await? == Swap::Done {
                return Ok(());
            }
        }
    }

    /// Says whether there was such a record.
    pub async fn remove<T: Record>(&self, name: &str) -> Result<bool> {
        let mut existed = false;
        while let Some(row) = self.table.get(T::KIND, name).await? {
            existed = true;
            if self.logged_swap::<T>(name, Some(row.revision), None).await? == Swap::Done {
                let entry = document::decode::<T>(&row.record).ok().and_then(|record| record.index_entry());
                if let Some((kind, name)) = entry
                    && let Some(entry) = self.table.get(kind, &name).await?
                {
                    let _ = self.table.swap(kind, &name, Some(entry.revision), None).await?;
                }
                break;
            }
        }
        Ok(existed)
    }
}

fn decode<T: Record>(row: Stored<String>) -> Result<Stored<T>> {
    Ok(Stored { record: document::decode(&row.record)?, revision: row.revision })
}
