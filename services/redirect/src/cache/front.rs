//! One worker's shortcuts to the links that it has just served. Taking one writes to nothing that another worker
//! reads, which a look in moka does, so workers do not slow each other down on a viral link.

use std::hash::BuildHasher;
use std::sync::Arc;
use std::time::Instant;

use firn_core::Domain;
use foldhash::fast::RandomState;

use super::{Cache, Cached, Question};

const SLOTS: usize = 1 << 16;
/// moka keeps what is asked for often, so it has to see some of the visits.
const VISITS_PER_SHORTCUT: u16 = 64;
/// A shortcut can keep an evicted link alive, so a large link has none.
const MAX_BYTES: u32 = 1024;

pub struct Front {
    cache: Arc<Cache>,
    hasher: RandomState,
    slots: Box<[Slot]>,
    key: String,
    large: Option<Arc<Cached>>,
}

#[derive(Clone, Default)]
struct Slot {
    link: Option<Arc<Cached>>,
    /// Tells most other keys apart without a look at the link, which is seldom in the processor's cache.
    hash: u32,
    visits_left: u16,
}

impl Front {
    pub fn new(cache: Arc<Cache>) -> Self {
        let slots = vec![Slot::default(); SLOTS].into();
        Self { cache, hasher: RandomState::default(), slots, key: String::new(), large: None }
    }

    /// The link with exactly this code, if it is cached and fresh.
    pub fn get(&mut self, domain: &Domain, code: &str, now: Instant) -> Option<&Cached> {
        self.cache.catch_up();
        self.key.clear();
        self.key.extend(Question::exact_key(domain, code));
        let hash = self.hasher.hash_one(&self.key);
        let (slot, hash) = (&mut self.slots[hash as usize % SLOTS], (hash >> 32) as u32);
        let is_fresh = |link: &Arc<Cached>| self.cache.is_fresh(&link.freshness, now);
        if slot.hash == hash
            && slot.visits_left > 0
            && slot.link.as_ref().is_some_and(|link| *link.key == *self.key && is_fresh(link))
        {
            slot.visits_left -= 1;
            return slot.link.as_deref();
        }
        let link = self.cache.links.get(self.key.as_str()).filter(is_fresh)?;
        if link.bytes > MAX_BYTES {
            return Some(self.large.insert(link));
        }
        *slot = Slot { link: Some(link), hash, visits_left: VISITS_PER_SHORTCUT };
        slot.link.as_deref()
    }
}
