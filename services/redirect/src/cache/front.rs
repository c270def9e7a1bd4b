//! One worker's shortcuts to the links that it has just served. Taking one writes to nothing that another worker
//! reads, which a look in moka does, so workers do not slow each other down on a viral link.

use std::hash::BuildHasher;
use std::sync::Arc;
use std::time::Instant;

use firn_core::Domain;
use foldhash::fast::RandomState;
use prefetch_index::prefetch_index;

use super::{Cache, Cached, Question};

/// moka keeps what is asked for often, so it has to see some of the visits.
const VISITS_PER_SHORTCUT: u16 = 256;
/// A shortcut can keep an evicted link alive. So a large link has none, and there is one for this much of the cache.
const MAX_BYTES: u32 = 1024;
const MAX_SETS: u64 = 1 << 19;
const WAYS: usize = 4;

pub struct Front {
    cache: Arc<Cache>,
    hasher: RandomState,
    /// Empty until the first link comes, which spares an idle server their memory.
    sets: Vec<Set>,
    key: String,
    large: Option<Arc<Cached>>,
}

pub struct Search<'a> {
    front: &'a mut Front,
    set: usize,
    mark: u32,
}

/// The slots that a key may have, in one line of the processor's cache.
#[derive(Clone, Default)]
#[repr(align(64))]
struct Set([Slot; WAYS]);

#[derive(Clone, Default)]
struct Slot {
    link: Option<Arc<Cached>>,
    /// Tells most other keys apart without a look at the link, which is seldom in the processor's cache.
    mark: u32,
    visits: u16,
}

impl Front {
    pub fn new(cache: Arc<Cache>) -> Self {
        Self { cache, hasher: RandomState::default(), sets: Vec::new(), key: String::new(), large: None }
    }

    /// Begins to look for the link with exactly this code. Its slots are seldom in the processor's cache, so what the
    /// caller does before [`Search::finish`] costs it little.
    pub fn search(&mut self, domain: &Domain, code: &str) -> Search<'_> {
        self.key.clear();
        self.key.extend(Question::exact_key(domain, code));
        let (set, mark) = self.place_of(&self.key);
        prefetch_index(&self.sets, set);
        Search { front: self, set, mark }
    }

    /// Makes a shortcut to a link that the cache has answered with.
    pub fn keep(&mut self, link: Arc<Cached>) -> &Cached {
        if link.bytes > MAX_BYTES {
            return self.large.insert(link);
        }
        if self.sets.is_empty() {
            let bytes = self.cache.links.policy().max_capacity().unwrap_or_default();
            let count = (bytes / u64::from(MAX_BYTES) / WAYS as u64).clamp(1, MAX_SETS);
            self.sets = vec![Set::default(); count as usize];
        }
        let (set, mark) = self.place_of(&link.key);
        let slots = &mut self.sets[set].0;
        // The newest comes first, so the one that has gone longest without a renewal makes room.
        let replaced = slots.iter().position(|slot| slot.mark == mark).unwrap_or(WAYS - 1);
        slots[..=replaced].rotate_right(1);
        slots[0] = Slot { link: None, mark, visits: 0 };
        slots[0].link.insert(link)
    }

    fn place_of(&self, key: &str) -> (usize, u32) {
        let hash = self.hasher.hash_one(key);
        ((((hash >> 32) * self.sets.len() as u64) >> 32) as usize, hash as u32)
    }
}

impl<'a> Search<'a> {
    /// The link, if it is cached and fresh.
    pub fn finish(self, now: Instant) -> Option<&'a Cached> {
        let Self { front, set, mark } = self;
        front.cache.catch_up();
        let is_fresh = |link: &Arc<Cached>| link.is_fresh(&front.cache.stamps, now);
        let serves = |slot: &Slot| {
            slot.mark == mark
                && slot.visits < VISITS_PER_SHORTCUT
                && slot.link.as_ref().is_some_and(|link| {
                    link.prefetch_url();
                    link.key == front.key && is_fresh(link)
                })
        };
        if let Some(way) = front.sets.get(set).and_then(|set| set.0.iter().position(serves)) {
            let slot = &mut front.sets[set].0[way];
            slot.visits += 1;
            return slot.link.as_deref();
        }
        let link = front.cache.links.get(front.key.as_str()).filter(is_fresh)?;
        link.prefetch_url();
        Some(front.keep(link))
    }
}
