//! The block lists in memory. Snapshots share their parts.

use std::collections::BTreeMap;
use std::sync::Arc;

use firn_core::UnixMillis;
use firn_core::block_list::{BlockListPart, part_of};
use firn_core::domain::HostName;

/// What a list comes to.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct BlockList {
    pub name: String,
    pub hosts: usize,
    pub loaded_at: UnixMillis,
}

/// By the part's number, and then by the name that it is stored under.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct BlockLists(BTreeMap<u8, BTreeMap<String, Arc<Part>>>);

#[derive(PartialEq, Eq)]
pub(crate) struct Part {
    list: String,
    number: u8,
    loaded_at: UnixMillis,
    /// In order.
    hosts: Vec<HostName>,
}

impl Part {
    pub fn new(stored: BlockListPart) -> Arc<Self> {
        let mut hosts: Vec<_> = stored.hosts().map(HostName::from_stored).collect();
        hosts.sort_unstable();
        hosts.shrink_to_fit();
        Arc::new(Self { list: stored.list, number: stored.number, loaded_at: stored.loaded_at, hosts })
    }
}

impl BlockLists {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Says whether that changed anything.
    pub fn set(&mut self, name: &str, part: Option<&Arc<Part>>) -> bool {
        let old = self.0.values_mut().find_map(|parts| parts.remove(name));
        if let Some(part) = part {
            self.0.entry(part.number).or_default().insert(name.into(), part.clone());
        }
        self.0.retain(|_, parts| !parts.is_empty());
        old.as_ref() != part
    }

    /// With the name of its list.
    pub fn find(&self, host: &str) -> Option<(&HostName, &str)> {
        self.0.get(&part_of(host))?.values().find_map(|part| {
            let place = part.hosts.binary_search_by(|entry| entry.as_str().cmp(host)).ok()?;
            Some((&part.hosts[place], part.list.as_str()))
        })
    }

    pub fn summaries(&self) -> Vec<BlockList> {
        let mut lists = BTreeMap::new();
        for part in self.0.values().flat_map(BTreeMap::values) {
            let empty = || BlockList { name: part.list.clone(), hosts: 0, loaded_at: part.loaded_at };
            let list = lists.entry(&part.list).or_insert_with(empty);
            list.hosts += part.hosts.len();
            // A load that was cut short leaves parts of the one before.
            list.loaded_at = list.loaded_at.min(part.loaded_at);
        }
        lists.into_values().collect()
    }
}
