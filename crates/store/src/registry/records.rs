//! The kinds of record.

use firn_core::block_list::BlockListPart;
use firn_core::domain::{BlockedHost, DomainRecord};
use firn_core::key::ApiKey;
use firn_core::link::Tag;
use serde_json::Value;

use super::{Cached, Record};
use crate::salvage;

impl Record for DomainRecord {
    const KIND: &'static str = "domain";
    const CACHED: Cached = Cached::Always;
    fn name(&self) -> String {
        self.domain.as_stored().into()
    }
    fn salvage(json: Value) -> Option<Self> {
        salvage::domain(json)
    }
}

impl Record for ApiKey {
    const KIND: &'static str = "key";
    const CACHED: Cached = Cached::OnceUsed;
    fn name(&self) -> String {
        self.hash.clone()
    }
    fn index_entry(&self) -> Option<(&'static str, String)> {
        Some((super::keys::BY_ID, super::keys::position(self.id)))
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
    const CACHED: Cached = Cached::Always;
    fn name(&self) -> String {
        self.name.to_string()
    }
    fn salvage(json: Value) -> Option<Self> {
        salvage::blocked_host(json)
    }
}

impl Record for BlockListPart {
    const KIND: &'static str = "block_list";
    const CACHED: Cached = Cached::Always;
    const PAGE: usize = 8;
    fn name(&self) -> String {
        Self::name_of(&self.list, self.number)
    }
}
