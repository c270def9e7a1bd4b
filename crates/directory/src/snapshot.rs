//! One moment's domains and blocked hosts, and the edits that lead to the next.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use firn_core::block_list::BlockListPart;
use firn_core::domain::{BlockedHost, DomainRecord, HostName, Identity, OwnedDomain, Ownership};
use firn_core::{Destination, Domain};
use firn_store::StoreError;
use firn_store::registry::{Changes, Record, Registry};

use crate::PublicUrl;
use crate::block_lists::{BlockList, BlockLists, Part};

#[derive(Clone)]
pub struct Snapshot {
    pub default_domain: DomainRecord,
    /// Removed ones too.
    pub domains: HashMap<HostName, DomainRecord>,
    /// Those that were blocked one by one.
    pub blocked_hosts: HashSet<HostName>,
    /// When the read began. Every change acknowledged before then is in it.
    pub read_at: Instant,
    /// Of the default domain too.
    owners: HashMap<Domain, Ownership>,
    identities: HashMap<Domain, Arc<Identity>>,
    block_lists: BlockLists,
    blocks_version: u64,
    pub(crate) key_count: Arc<AtomicUsize>,
}

pub(crate) enum Edit {
    Domain(Box<OwnedDomain>),
    /// With whether it is blocked now.
    Host(HostName, bool),
    /// With the name that it is stored under.
    ListPart(String, Option<Arc<Part>>),
}

impl Edit {
    /// `None` if everything has to be read.
    pub async fn read(registry: &Registry, changes: &Changes) -> Result<Option<Vec<Self>>, StoreError> {
        let named = (
            changes.names::<DomainRecord>(),
            changes.names::<BlockedHost>(),
            changes.names::<BlockListPart>(),
        );
        let (Some(domains), Some(hosts), Some(parts)) = named else { return Ok(None) };
        let mut edits = Vec::new();
        for name in domains {
            // A domain's record is never deleted, only marked as removed.
            edits.extend(registry.get_readable(name).await?.map(Box::new).map(Self::Domain));
        }
        for name in hosts {
            let is_blocked = registry.get_readable::<BlockedHost>(name).await?.is_some();
            edits.push(Self::Host(HostName::from_stored(name), is_blocked));
        }
        for name in parts {
            edits.push(Self::ListPart(name.into(), registry.get_readable(name).await?.map(Part::new)));
        }
        Ok(Some(edits))
    }
}

impl Snapshot {
    pub(crate) async fn read(
        registry: &Registry,
        before: Option<Arc<Self>>,
        read_at: Instant,
    ) -> Result<Self, StoreError> {
        let (domains, hosts, parts) = tokio::try_join!(
            registry.all::<OwnedDomain>(),
            registry.all::<BlockedHost>(),
            registry.all::<BlockListPart>()
        )?;
        let mut snapshot = Self {
            default_domain: DomainRecord::default(),
            domains: HashMap::new(),
            blocked_hosts: hosts.into_iter().map(|host| host.name).collect(),
            read_at,
            owners: [(Domain::Default, Ownership::at_first(&Domain::Default))].into(),
            identities: HashMap::new(),
            block_lists: BlockLists::default(),
            blocks_version: 1,
            key_count: Arc::default(),
        };
        domains.into_iter().for_each(|record| snapshot.apply(&Edit::Domain(record.into())));
        parts.into_iter().for_each(|part| _ = snapshot.block_lists.set(&part.name(), Some(&Part::new(part))));
        if let Some(before) = before {
            let is_same =
                before.blocked_hosts == snapshot.blocked_hosts && before.block_lists == snapshot.block_lists;
            snapshot.blocks_version = before.blocks_version + u64::from(!is_same);
            snapshot.key_count = before.key_count.clone();
        }
        Ok(snapshot)
    }

    pub(crate) fn apply(&mut self, edit: &Edit) {
        let changes_blocks = match edit {
            Edit::Domain(owned) => {
                let record = &owned.record;
                self.owners.insert(record.domain.clone(), owned.ownership());
                self.identities.insert(record.domain.clone(), owned.identity.clone().into());
                match &record.domain {
                    Domain::Default => self.default_domain = record.clone(),
                    Domain::Named(name) => drop(self.domains.insert(name.clone(), record.clone())),
                }
                false
            }
            Edit::Host(name, true) => self.blocked_hosts.insert(name.clone()),
            Edit::Host(name, false) => self.blocked_hosts.remove(name),
            Edit::ListPart(name, part) => self.block_lists.set(name, part.as_ref()),
        };
        self.blocks_version += u64::from(changes_blocks);
    }

    /// The domain that answers a visit to `host`, which is in lower case and has no port.
    pub fn domain_for(&self, host: &str, public_url: &PublicUrl) -> &DomainRecord {
        let without_www =
            || self.domains.get(host.strip_prefix("www.").filter(|_| host != public_url.host())?);
        self.domains.get(host).or_else(without_www).unwrap_or(&self.default_domain)
    }

    /// Every domain, removed ones too, and whose it is.
    pub fn owners(&self) -> &HashMap<Domain, Ownership> {
        &self.owners
    }

    /// A domain that was added, and has not been removed since.
    pub fn registered(&self, name: &str) -> Option<&DomainRecord> {
        self.domains.get(name).filter(|record| !record.removed)
    }

    pub fn identity(&self, domain: &Domain) -> Arc<Identity> {
        self.identities.get(domain).cloned().unwrap_or_default()
    }

    /// As of the start, or of the last [`reread`](crate::Directory::reread).
    pub fn key_count(&self) -> usize {
        self.key_count.load(Relaxed)
    }

    /// It changes whenever what is blocked does, and is never 0.
    pub fn blocks_version(&self) -> u64 {
        self.blocks_version
    }

    /// The entry that blocks `destination`: its host, or a parent of it.
    pub fn blocker_of(&self, destination: &Destination) -> Option<&HostName> {
        if self.blocked_hosts.is_empty() && self.block_lists.is_empty() {
            return None;
        }
        self.blocker_of_host(&destination.host()?).map(|(entry, _)| entry)
    }

    /// The entry that blocks `host`, and the block list that it is on, if it is on one.
    pub fn blocker_of_host(&self, host: &str) -> Option<(&HostName, Option<&str>)> {
        std::iter::successors(Some(host), |name| Some(name.split_once('.')?.1)).find_map(|name| {
            let on_a_list = || self.block_lists.find(name).map(|(entry, list)| (entry, Some(list)));
            self.blocked_hosts.get(name).map(|entry| (entry, None)).or_else(on_a_list)
        })
    }

    /// By name.
    pub fn block_lists(&self) -> Vec<BlockList> {
        self.block_lists.summaries()
    }
}
