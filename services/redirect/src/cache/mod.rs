//! The link cache. It holds the store's answers to single [`Question`]s rather than whole look-ups, so a change to a
//! link reaches every spelling that was forgiven. An entry that may be stale is read again, and is served as it is
//! only if the store does not answer.

mod changes;
mod entry;
mod front;
mod loads;
mod lookup;
mod question;
mod stamps;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::{Duration, Instant};

use firn_bus::Change;
use foldhash::fast::RandomState;
use moka::policy::EvictionPolicy;
use tokio::sync::broadcast;

use self::changes::Feed;
pub use self::entry::Cached;
use self::entry::{Answer, Freshness};
pub use self::front::Front;
use self::loads::Loads;
pub use self::lookup::{Found, Lookup};
use self::question::{Key, Question, Source};
use self::stamps::Stamps;

/// With the time that a load may take, a change whose announcement is lost shows within a minute.
pub const SHORT_LIFETIME: Duration = Duration::from_secs(55);
/// For a process that cannot miss an announcement.
pub const LONG_LIFETIME: Duration = Duration::from_secs(15 * 60);
const ABSENCE_LIFETIME: Duration = Duration::from_secs(10);
const ABSENCES_BYTES: u64 = 8 << 20;
/// What moka and the allocator add to an entry.
const ENTRY_OVERHEAD: usize = 300;

type Shelf<T> = moka::sync::Cache<Key, T, RandomState>;

pub struct Cache {
    source: Box<dyn Source>,
    links: Shelf<Arc<Cached>>,
    /// Apart from the links, so that a scan of unknown codes evicts none of them.
    absences: Shelf<Freshness>,
    lifetime: Duration,
    stamps: Stamps,
    feed: Feed,
    loads: Loads,
}

/// The store did not answer, or too many visitors are waiting for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Unavailable;

impl Cache {
    pub fn new(
        source: impl Source + 'static,
        changes: broadcast::Receiver<Change>,
        bytes: u64,
        lifetime: Duration,
    ) -> Arc<Self> {
        let links = moka::sync::Cache::builder()
            .max_capacity(bytes)
            .weigher(|_, link: &Arc<Cached>| link.bytes.saturating_add(ENTRY_OVERHEAD as u32));
        let absences = moka::sync::Cache::builder()
            .max_capacity(ABSENCES_BYTES)
            .eviction_policy(EvictionPolicy::lru())
            .weigher(|key: &Key, _| (key.len() + ENTRY_OVERHEAD) as u32);
        Arc::new(Self {
            source: Box::new(source),
            links: links.build_with_hasher(RandomState::default()),
            absences: absences.build_with_hasher(RandomState::default()),
            lifetime,
            stamps: Stamps::default(),
            feed: Feed::new(changes),
            loads: Loads::default(),
        })
    }

    /// Keeps up while no visitor comes. Visits catch up for themselves.
    pub async fn follow_changes(self: Arc<Self>) -> anyhow::Result<()> {
        loop {
            self.catch_up();
            self.feed.news().await;
        }
    }

    /// Applies every change that has reached this process.
    fn catch_up(&self) {
        self.feed.drain(|change| match change {
            Change::Links(keys) => {
                for link in keys.iter() {
                    // First, so that a load in flight cannot put back what is removed here.
                    self.stamps.outdate(link);
                    self.forget(&Question::Exact.key(link));
                    self.forget(&Question::AnyCase.key(link));
                }
            }
            // Nothing is removed: the store may be down too.
            Change::Missed => self.stamps.outdate_all(),
            Change::Directory => {}
        });
    }

    fn is_fresh(&self, answer: &Answer, now: Instant) -> bool {
        match answer {
            Answer::Link(link) => link.is_fresh(&self.stamps, now),
            Answer::Absent(freshness) => now < freshness.until && self.stamps.is_current(freshness.stamp),
        }
    }

    fn recall(&self, key: &str) -> Option<Answer> {
        self.links.get(key).map(Answer::Link).or_else(|| self.absences.get(key).map(Answer::Absent))
    }

    fn remember(&self, key: &Key, answer: &Answer) {
        let stamp = answer.freshness().stamp;
        if !self.stamps.is_current(stamp) {
            return;
        }
        match answer {
            Answer::Link(link) => {
                self.links.insert(key.clone(), link.clone());
                self.absences.invalidate(key);
            }
            Answer::Absent(freshness) => {
                self.absences.insert(key.clone(), *freshness);
                self.links.invalidate(key);
            }
        }
        if !self.stamps.is_current(stamp) {
            self.forget(key);
        }
    }

    fn forget(&self, key: &str) {
        self.links.invalidate(key);
        self.absences.invalidate(key);
    }
}
