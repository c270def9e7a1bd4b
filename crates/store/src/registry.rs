//! The small sets that are read whole and change rarely: domains, keys, blocked hosts, tags and recorded settings.

use std::sync::Arc;

use async_trait::async_trait;
use firn_core::domain::{BlockedHost, DomainRecord};
use firn_core::key::ApiKey;
use firn_core::link::Tag;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Result, Swap};

/// Its serde form is stored, so fields are only ever added, with defaults.
pub trait Record: Serialize + DeserializeOwned + Send + Sync {
    const KIND: &'static str;
    /// Unique within the kind.
    fn name(&self) -> String;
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
    /// In order of name.
    pub async fn all<T: Record>(&self) -> Result<Vec<T>> {
        self.0.all(T::KIND).await?.into_iter().map(|row| Ok(decode(row)?.record)).collect()
    }

    pub async fn get<T: Record>(&self, name: &str) -> Result<Option<Stored<T>>> {
        self.0.get(T::KIND, name).await?.map(decode).transpose()
    }

    /// `old` is the revision that was read, or `None` if there was no such record.
    pub async fn put<T: Record>(&self, old: Option<i64>, record: &T) -> Result<Swap> {
        let row = Stored { record: serde_json::to_string(record)?, revision: rand::random() };
        self.0.swap(T::KIND, &record.name(), old, Some(row)).await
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
    Ok(Stored { record: serde_json::from_str(&row.record)?, revision: row.revision })
}

impl Record for DomainRecord {
    const KIND: &'static str = "domain";
    fn name(&self) -> String {
        self.domain.as_stored().into()
    }
}

impl Record for ApiKey {
    const KIND: &'static str = "key";
    fn name(&self) -> String {
        self.hash.clone()
    }
}

impl Record for Tag {
    const KIND: &'static str = "tag";
    fn name(&self) -> String {
        self.name.clone()
    }
}

impl Record for BlockedHost {
    const KIND: &'static str = "blocked_host";
    fn name(&self) -> String {
        self.name.to_string()
    }
}
