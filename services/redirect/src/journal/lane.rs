//! One worker's way into the journal. Only that worker and the sealing task take its lock, and the task makes no
//! system call while it holds it.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::segment::Segment;
use super::{Click, Journal};

/// How many unknown codes a worker notes in one window. A scan is sampled, and leaves the journal to real clicks.
pub(super) const MISSES_PER_WINDOW: u32 = 2000;
const MISS_WINDOW: Duration = Duration::from_secs(10);

/// Aligned, so that two workers never write to one cache line.
#[repr(align(128))]
pub struct Lane(Mutex<Segments>);

#[derive(Default)]
struct Segments {
    /// With the time of its first click.
    current: Option<(Segment, Instant)>,
    spare: Option<Segment>,
    full: Vec<Segment>,
}

impl Lane {
    pub fn new(spare: Option<Segment>) -> Self {
        Self(Mutex::new(Segments { spare, ..Segments::default() }))
    }

    pub fn needs_tending(&self, seal_after: Duration) -> bool {
        let segments = self.0.lock();
        segments.spare.is_none()
            || !segments.full.is_empty()
            || segments.current.as_ref().is_some_and(|(_, began)| began.elapsed() >= seal_after)
    }

    pub fn take_finished(&self, seal_after: Duration) -> Vec<Segment> {
        let mut segments = self.0.lock();
        let old = segments.current.take_if(|(_, began)| began.elapsed() >= seal_after);
        segments.full.drain(..).chain(old.map(|(segment, _)| segment)).collect()
    }

    pub fn take_all(&self) -> Vec<Segment> {
        let Segments { current, spare, full } = std::mem::take(&mut *self.0.lock());
        full.into_iter().chain(current.map(|(segment, _)| segment)).chain(spare).collect()
    }

    pub fn restock(&self, make: impl FnOnce() -> Option<Segment>) {
        if self.0.lock().spare.is_none() {
            let spare = make();
            self.0.lock().spare = spare;
        }
    }
}

pub struct Writer {
    journal: Arc<Journal>,
    lane: Arc<Lane>,
    /// When the window began, and the unknown codes noted in it.
    misses: Cell<(Instant, u32)>,
}

impl Writer {
    pub(super) fn new(journal: Arc<Journal>, lane: Arc<Lane>) -> Self {
        Self { journal, lane, misses: Cell::new((Instant::now(), 0)) }
    }

    /// When it returns, the click outlives this process, or is counted as dropped.
    pub fn note(&self, click: &Click<'_>) {
        if !self.append(click) {
            self.journal.dropped.fetch_add(1, Relaxed);
        }
    }

    /// Notes a request for an unknown code, if there is room to spare.
    pub fn note_miss(&self, click: &Click<'_>, now: Instant) {
        let (began, noted) =
            Some(self.misses.get()).filter(|(began, _)| now < *began + MISS_WINDOW).unwrap_or((now, 0));
        if noted < MISSES_PER_WINDOW && self.journal.backlog() < self.journal.cap / 4 {
            self.misses.set((began, noted + 1));
            self.append(click);
        }
    }

    fn append(&self, click: &Click<'_>) -> bool {
        let mut segments = self.lane.0.lock();
        if !segments.current.as_ref().is_some_and(|(segment, _)| segment.has_room()) {
            self.turn_over(&mut segments);
        }
        segments.current.as_mut().map(|(segment, _)| segment.append(click)).is_some()
    }

    #[cold]
    fn turn_over(&self, segments: &mut Segments) {
        let full = segments.current.take().map(|(segment, _)| segment);
        // If the sealing task has fallen behind, a few system calls here are better than a dropped click.
        let make = || (!self.journal.is_refusing.load(Relaxed)).then(|| self.journal.new_segment())?;
        segments.current = segments.spare.take().or_else(make).map(|segment| (segment, Instant::now()));
        if full.is_some() || segments.current.is_some() {
            self.journal.needs_tending.notify_one();
        }
        segments.full.extend(full);
    }
}
