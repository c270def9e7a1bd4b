//! The small sets that are read whole and change rarely: domains, keys, blocked hosts, tags and recorded settings.

use std::sync::Arc;

use async_trait::async_trait;
use firn_core::domain::{BlockedHost, DomainRecord};
use firn_core::key::ApiKey;
use firn_core::link::Tag;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::document::{self, Document, Readable};
use crate::{Result, Swap, salvage};

/// Its serde form is stored, so fields are only ever added, with defaults.
pub trait Record: Serialize + DeserializeOwned + Send + Sync {
    const KIND: &'static str;
    /// Unique within the kind.
    fn name(&self) -> String;

    /// See [`Readable::salvage`].
    fn salvage(_json: Value) -> Option<Self> {
        None
    }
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

#[derive(Clone)]
pub struct Registry(pub(crate) Arc<dyn RecordStore>);

impl Registry {
    /// In order of name, without those that cannot be read.
    pub async fn all<T: Record>(&self) -> Result<Vec<T>> {
        Ok(self.texts::<T>().await?.iter().filter_map(|text| document::decode_or_skip(text)).collect())
    }

    /// As they are stored.
    pub(crate) async fn texts<T: Record>(&self) -> Result<Vec<String>> {
        Ok(self.0.all(T::KIND).await?.into_iter().map(|row| row.record).collect())
    }

    pub async fn get<T: Record>(&self, name: &str) -> Result<Option<Stored<T>>> {
        self.0.get(T::KIND, name).await?.map(decode).transpose()
    }

    /// `old` is the revision that was read, or `None` if there was no such record. What that revision holds beyond
    /// this version's fields is kept.
    pub async fn put<T: Record>(&self, old: Option<i64>, record: &T) -> Result<Swap> {
        let name = record.name();
        let stored = if old.is_some() { self.0.get(T::KIND, &name).await? } else { None };
        let text = match stored.and_then(|row| Document::<T>::read(row.record).ok()) {
            Some(stored) => stored.edited(record)?,
            None => serde_json::to_string(record)?,
        };
        self.0.swap(T::KIND, &name, old, Some(Stored { record: text, revision: rand::random() })).await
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

    /// Writes `record` over whatever has its name.
    pub async fn set<T: Record>(&self, record: &T) -> Result<()> {
        loop {
            let old = self.0.get(T::KIND, &record.name()).await?.map(|row| row.revision);
            if self.put(old, record).await? == Swap::Done {
                return Ok(());
            }
        }
    }

    /// Writes a record from a backup, as it was stored, over whatever has its name.
    pub(crate) async fn restore<T: Record>(&self, saved: &Document<T>) -> Result<()> {
        let name = saved.value().name();
        loop {
            let old = self.0.get(T::KIND, &name).await?.map(|row| row.revision);
            let row = Stored { record: saved.text().to_owned(), revision: rand::random() };
            if self.0.swap(T::KIND, &name, old, Some(row)).await? == Swap::Done {
                return Ok(());
            }
        }
    }

    /// Says whether there was such a record.
    pub async fn remove<T: Record>(&self, name: &str) -> Result<bool> {
        let mut existed = false;
        while let Some(row) = self.0.get(T::KIND, name).await? {
            existed = true;
            if self.0.swap(T::KIND, name, Some(row.revision), None).await? == Swap::Done {
                break;
            }
        }
        Ok(existed)
    }
}

fn decode<T: Record>(row: Stored<String>) -> Result<Stored<T>> {
    Ok(Stored { record: document::decode(&row.record)?, revision: row.revision })
}

impl Record for DomainRecord {
    const KIND: &'static str = "domain";
    fn name(&self) -> String {
        self.domain.as_stored().into()
    }
    fn salvage(json: Value) -> Option<Self> {
        salvage::domain(json)
    }
}

impl Record for ApiKey {
    const KIND: &'static str = "key";
    fn name(&self) -> String {
        self.hash.clone()
    }
    fn salvage(json: Value) -> Option<Self> {
        salvage::key(json)
    }
}

impl Record for Tag {
    const KIND: &'static str = "tag";
    fn name(&self) -> String {
        self.name.clone()
    }
    fn salvage(json: Value) -> Option<Self> {
        salvage::tag(json)
    }
}

impl Record for BlockedHost {
    const KIND: &'static str = "blocked_host";
    fn name(&self) -> String {
        self.name.to_string()
    }
    fn salvage(json: Value) -> Option<Self> {
        salvage::blocked_host(json)
    }
}
