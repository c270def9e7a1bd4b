//! The kinds of record.

use firn_core::block_list::BlockListPart;
use firn_core::domain::{BlockedHost, DomainRecord, OwnedDomain};
use firn_core::image::Image;
use firn_core::key::{ApiKey, OwnedKey};
use firn_core::link::Tag;
use firn_core::share::Share;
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

impl Record for OwnedDomain {
    const KIND: &'static str = DomainRecord::KIND;
    const CACHED: Cached = DomainRecord::CACHED;
    fn name(&self) -> String {
        self.record.name()
    }
    fn salvage(json: Value) -> Option<Self> {
        let ownership = json.get("ownership").and_then(|owner| serde_json::from_value(owner.clone()).ok());
        let identity = serde_json::from_value(json.clone()).unwrap_or_default();
        Some(Self { record: salvage::domain(json)?, ownership, identity })
    }
}

impl Record for OwnedKey {
    const KIND: &'static str = ApiKey::KIND;
    const CACHED: Cached = ApiKey::CACHED;
    fn name(&self) -> String {
        self.key.name()
    }
    fn index_entry(&self) -> Option<(&'static str, String)> {
        let (kind, prefix) = super::keys::index_of(&self.workspace);
        Some((kind, prefix + &super::keys::position(self.key.id)))
    }
    fn salvage(json: Value) -> Option<Self> {
        salvage::key(json)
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

impl Record for Share {
    const KIND: &'static str = "share";
    fn name(&self) -> String {
        Self::name_of(&self.workspace, self.id)
    }
}

impl Record for Image {
    const KIND: &'static str = "image/";
    const PAGE: usize = 8;
    fn name(&self) -> String {
        self.name.clone()
    }
}
