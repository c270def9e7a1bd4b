//! This process's copy of the domains, blocked hosts and keys. It is reread when one changes, and on a timer in
//! case that news is lost. While the store is down, the last copy stays.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use arc_swap::{ArcSwap, Guard};
use firn_bus::{Bus, Change};
use firn_core::domain::{BlockedHost, DomainRecord, HostName};
use firn_core::key::ApiKey;
use firn_core::{Destination, Domain, LinkKey};
use firn_store::StoreError;
use firn_store::registry::Registry;
use tokio::sync::Mutex;

use crate::api::problem::causes;
use crate::settings::PublicUrl;
use crate::{Problem, Tasks};

const REREAD_EVERY: Duration = Duration::from_secs(15);
const RETRY_AFTER: Duration = Duration::from_secs(5);

pub struct Directory {
    public_url: PublicUrl,
    registry: Registry,
    bus: Arc<dyn Bus>,
    current: ArcSwap<Snapshot>,
    /// One read at a time, so that an older one never replaces a newer.
    reading: Mutex<()>,
}

pub struct Snapshot {
    pub default_domain: DomainRecord,
    /// Removed ones too.
    pub domains: HashMap<HostName, DomainRecord>,
    pub blocked_hosts: HashSet<HostName>,
    /// By hash.
    pub(crate) keys: HashMap<String, Arc<ApiKey>>,
    /// When the read began. Every change acknowledged before then is in it.
    pub read_at: Instant,
}

impl Snapshot {
    async fn read(registry: &Registry) -> Result<Self, StoreError> {
        let read_at = Instant::now();
        let (records, blocked, keys) = tokio::try_join!(
            registry.all::<DomainRecord>(),
            registry.all::<BlockedHost>(),
            registry.all::<ApiKey>()
        )?;
        let (mut default_domain, mut domains) = (DomainRecord::default(), HashMap::new());
        for record in records {
            match &record.domain {
                Domain::Default => default_domain = record,
                Domain::Named(name) => drop(domains.insert(name.clone(), record)),
            }
        }
        Ok(Self {
            default_domain,
            domains,
            blocked_hosts: blocked.into_iter().map(|host| host.name).collect(),
            keys: keys.into_iter().map(|key| (key.hash.clone(), Arc::new(key))).collect(),
            read_at,
        })
    }

    pub fn key_count(&self) -> usize {
        self.keys.len()
    }

    /// The entry that blocks `destination`: its host, or a parent of it.
    pub fn blocker_of(&self, destination: &Destination) -> Option<&HostName> {
        if self.blocked_hosts.is_empty() {
            return None;
        }
        let host = destination.host()?;
        std::iter::successors(Some(host.as_str()), |name| Some(name.split_once('.')?.1))
            .find_map(|name| self.blocked_hosts.get(name))
    }
}

impl Directory {
    pub(crate) async fn start(
        public_url: PublicUrl,
        registry: Registry,
        bus: Arc<dyn Bus>,
        tasks: &Tasks,
    ) -> Result<Arc<Self>, StoreError> {
        let mut changes = bus.changes();
        let first = Snapshot::read(&registry).await?;
        let directory = Arc::new(Self {
            public_url,
            registry,
            bus,
            current: ArcSwap::from_pointee(first),
            reading: Mutex::new(()),
        });
        let kept = directory.clone();
        tasks.spawn_until_stop("rereading the domains and keys", async move {
            let mut pause = REREAD_EVERY;
            loop {
                let news = async { while let Ok(Change::Links(_)) = changes.recv().await {} };
                let _ = tokio::time::timeout(pause, news).await;
                pause = match kept.reread().await {
                    Ok(()) => REREAD_EVERY,
                    Err(error) => {
                        tracing::warn!(error = causes(&error), "cannot reread the domains and keys");
                        RETRY_AFTER
                    }
                };
            }
        });
        Ok(directory)
    }

    /// Takes no lock. Do not hold it across an await.
    pub fn snapshot(&self) -> Guard<Arc<Snapshot>> {
        self.current.load()
    }

    /// Afterwards the snapshot has every change that was acknowledged before the call. Callers share a read.
    pub async fn reread(&self) -> Result<(), StoreError> {
        let asked = Instant::now();
        let _turn = self.reading.lock().await;
        if self.snapshot().read_at <= asked {
            self.current.store(Arc::new(Snapshot::read(&self.registry).await?));
        }
        Ok(())
    }

    /// For whoever has just written a domain, a blocked host or a key.
    pub async fn publish_change(&self) {
        // The write stands either way, and the announcement makes this process try again too.
        let _ = self.reread().await;
        self.bus.announce(Change::Directory);
    }

    pub fn public_url(&self) -> &PublicUrl {
        &self.public_url
    }

    /// The domain that this host name stands for, if any. A registered name comes before the public URL's, so that
    /// its links stay within reach if the public URL moves onto it.
    pub fn find_domain(&self, name: &HostName) -> Option<Domain> {
        if self.snapshot().domains.contains_key(name) {
            Some(Domain::Named(name.clone()))
        } else {
            (name.as_str() == self.public_url.host()).then_some(Domain::Default)
        }
    }

    /// The domain that a request names in `field`; none named is the default one. It may be a removed domain.
    pub async fn domain_named(&self, field: &str, name: Option<&str>) -> Result<Domain, Problem> {
        let Some(name) = name.filter(|name| !name.is_empty()) else { return Ok(Domain::Default) };
        let name: HostName = name.parse().map_err(|error| Problem::invalid(field, error))?;
        if self.find_domain(&name).is_none() {
            // Another process may have registered it a moment ago.
            self.reread().await?;
        }
        self.find_domain(&name).ok_or_else(|| {
            let cause = format!(
                "{name} is not registered; add it with `firn domains add {name}` or POST /api/v1/domains"
            );
            Problem::invalid(field, cause).with_code("unknown_domain")
        })
    }

    /// As the API shows it.
    pub fn domain_name<'a>(&'a self, domain: &'a Domain) -> &'a str {
        match domain {
            Domain::Default => self.public_url.authority(),
            Domain::Named(name) => name.as_str(),
        }
    }

    /// With no final slash.
    pub fn base_url(&self, domain: &Domain) -> String {
        match domain {
            Domain::Default => self.public_url.to_string(),
            Domain::Named(name) => format!("https://{name}"),
        }
    }

    pub fn short_url(&self, key: &LinkKey) -> String {
        format!("{}/{}", self.base_url(&key.domain), key.code.as_path())
    }
}
