//! What the cache holds.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::time::Instant;

use firn_core::Link;
use firn_core::visit::Target;
use firn_directory::Snapshot;
use prefetch_index::prefetch_index;

use super::Key;
use super::stamps::{Stamp, Stamps};

#[derive(Clone)]
pub(super) enum Answer {
    Link(Arc<Cached>),
    Absent(Freshness),
}

impl Answer {
    pub fn freshness(&self) -> &Freshness {
        match self {
            Self::Link(link) => &link.freshness,
            Self::Absent(freshness) => freshness,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Freshness {
    /// Taken before the store was read.
    pub stamp: Stamp,
    pub until: Instant,
}

pub struct Cached {
    pub target: Target,
    pub(super) key: Key,
    freshness: Freshness,
    /// The latest count of its stamp at which it was found unchanged.
    unchanged_at: AtomicU32,
    pub(super) bytes: u32,
    /// Usage only grows, and a new limit makes a new entry, so this is never taken back.
    spent: AtomicBool,
    /// The last version of the blocked hosts that let this link pass.
    passed: AtomicU64,
}

impl Cached {
    pub(super) fn new(key: Key, link: Link, freshness: Freshness) -> Self {
        let target = Target::from(link);
        let bytes = (size_of::<Self>() + key.len() + target.heap_bytes()).try_into().unwrap_or(u32::MAX);
        let unchanged_at = freshness.stamp.count.into();
        Self { target, key, freshness, unchanged_at, bytes, spent: false.into(), passed: 0.into() }
    }

    #[inline]
    pub(super) fn is_fresh(&self, stamps: &Stamps, now: Instant) -> bool {
        let mut stamp = self.freshness.stamp;
        stamp.count = self.unchanged_at.load(Relaxed);
        let Some(count) = stamps.renewed(stamp) else { return false };
        if count != stamp.count {
            self.unchanged_at.store(count, Relaxed);
        }
        now < self.freshness.until
    }

    /// Has the processor fetch an ordinary URL, which is in up to three lines of its cache, while it does other work.
    pub(super) fn prefetch_url(&self) {
        let url = self.target.url.as_str().as_bytes();
        for place in [0, url.len() / 2, url.len().saturating_sub(1)] {
            prefetch_index(url, place);
        }
    }

    pub fn is_known_spent(&self) -> bool {
        self.spent.load(Relaxed)
    }

    pub fn note_spent(&self) {
        self.spent.store(true, Relaxed);
    }

    /// One blocked destination stops the whole link: a rule is an easy place to hide one.
    pub fn is_blocked(&self, directory: &Snapshot) -> bool {
        // Finding a host means parsing a URL, which is too slow for every visit.
        let list = directory.blocks_version();
        if self.passed.load(Relaxed) == list {
            return false;
        }
        let blocked = self.target.destinations().any(|url| directory.blocker_of(url).is_some());
        if !blocked {
            self.passed.store(list, Relaxed);
        }
        blocked
    }
}
