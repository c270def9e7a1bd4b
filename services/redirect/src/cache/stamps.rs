//! Tells whether a link has changed since it was read.
//!
//! Codes share a count of changes, by a hash that ignores letter case. While it stands still, nothing has changed.
//! Once it has moved, the marks of its last few changes say whether any was to this code.

use std::hash::BuildHasher;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;

use firn_core::LinkKey;
use foldhash::fast::RandomState;

const STRIPES: usize = 1 << 14;
/// A link that nobody asks for during about 200,000 changes to others is read again.
const MARKS_KEPT: u32 = 16;

pub struct Stamps {
    hasher: RandomState,
    counts: Box<[AtomicU32]>,
    /// The mark of a stripe's change `n` is in place `n % MARKS_KEPT`.
    marks: Box<[[AtomicU32; MARKS_KEPT as usize]]>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Stamp {
    stripe: u32,
    mark: u32,
    pub count: u32,
}

impl Default for Stamps {
    fn default() -> Self {
        Self {
            hasher: RandomState::default(),
            counts: (0..STRIPES).map(|_| AtomicU32::new(0)).collect(),
            marks: (0..STRIPES).map(|_| Default::default()).collect(),
        }
    }
}

impl Stamps {
    pub fn take(&self, link: &LinkKey) -> Stamp {
        let hash = self.hasher.hash_one((&link.domain, link.code.folded()));
        let stripe = hash as usize % STRIPES;
        Stamp { stripe: stripe as u32, mark: (hash >> 32) as u32, count: self.counts[stripe].load(SeqCst) }
    }

    /// The count as of now, unless the link may have changed since `stamp`.
    #[inline]
    pub fn renewed(&self, stamp: Stamp) -> Option<u32> {
        let (counter, marks) = (&self.counts[stamp.stripe as usize], &self.marks[stamp.stripe as usize]);
        let count = counter.load(SeqCst);
        if count == stamp.count {
            return Some(count);
        }
        let since = |count: u32| count.wrapping_sub(stamp.count);
        let mark_after =
            |changes: u32| marks[(stamp.count.wrapping_add(changes) % MARKS_KEPT) as usize].load(SeqCst);
        let is_untouched =
            (1..=since(count).min(MARKS_KEPT)).all(|changes| mark_after(changes) != stamp.mark);
        // Afterwards, since further changes may have overwritten the marks meanwhile.
        (is_untouched && since(counter.load(SeqCst)) < MARKS_KEPT).then_some(count)
    }

    pub fn is_current(&self, stamp: Stamp) -> bool {
        self.renewed(stamp).is_some()
    }

    /// Only one thread at a time may outdate.
    pub fn outdate(&self, link: &LinkKey) {
        let Stamp { stripe, mark, count } = self.take(link);
        self.marks[stripe as usize][(count.wrapping_add(1) % MARKS_KEPT) as usize].store(mark, SeqCst);
        self.counts[stripe as usize].fetch_add(1, SeqCst);
    }

    pub fn outdate_all(&self) {
        for count in &self.counts {
            count.fetch_add(MARKS_KEPT, SeqCst);
        }
    }
}
