//! Turns the time into IDs, inside a reservation.

use super::{IDS_PER_MS, Layout, Node, TimeError, WorkerRow};
use crate::{Id, UnixMillis};

/// A clock that steps back by this much is waited out.
pub const MAX_STEP_BACK_MS: i64 = 5;

#[derive(Debug)]
pub struct Generator {
    layout: Layout,
    reserved: Option<Reserved>,
    /// The latest timestamp that was minted, and how much of its sequence is gone.
    last: UnixMillis,
    used: u16,
    is_closed: bool,
}

#[derive(Debug, Clone, Copy)]
struct Reserved {
    node: Node,
    from: UnixMillis,
    until: UnixMillis,
}

/// Consecutive IDs of one millisecond.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Run {
    pub first: Id,
    pub count: u16,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum MintError {
    /// The sequence is full, or the clock has stepped back a little. It passes within milliseconds.
    #[error("no ID is left before {0}")]
    WaitUntil(UnixMillis),
    #[error("the clock has stepped back by {ms} ms, and no ID is minted until it has caught up")]
    ClockBehind { ms: i64 },
    #[error("this process has no time reserved on a worker number")]
    NotReserved,
    #[error(transparent)]
    Time(#[from] TimeError),
}

impl Generator {
    pub fn new(layout: Layout) -> Self {
        Self { layout, reserved: None, last: UnixMillis(-1), used: 0, is_closed: false }
    }

    /// Mints from 1 to `wanted` IDs that carry `now`, each above all earlier ones. An error changes nothing.
    pub fn mint(&mut self, now: UnixMillis, wanted: usize) -> Result<Run, MintError> {
        let (first, left) = self.peek(now)?;
        let count = wanted.clamp(1, left.into()) as u16;
        (self.last, self.used) = (now, IDS_PER_MS - left + count);
        Ok(Run { first, count })
    }

    /// Why nothing could be minted at `now`.
    pub fn hindrance(&self, now: UnixMillis) -> Option<MintError> {
        self.peek(now).err()
    }

    /// The next ID, and how many are left in this millisecond.
    fn peek(&self, now: UnixMillis) -> Result<(Id, u16), MintError> {
        let elapsed = self.layout.elapsed(now)?;
        let reserved = self.reserved.filter(|reserved| now < reserved.until).ok_or(MintError::NotReserved)?;
        let earliest = self.last.max(reserved.from);
        match earliest.0 - now.0 {
            ..=0 => {}
            1..=MAX_STEP_BACK_MS => return Err(MintError::WaitUntil(earliest)),
            ms => return Err(MintError::ClockBehind { ms }),
        }
        match if now == self.last { self.used } else { 0 } {
            IDS_PER_MS => Err(MintError::WaitUntil(UnixMillis(now.0 + 1))),
            used => Ok((Layout::compose(elapsed, reserved.node, used), IDS_PER_MS - used)),
        }
    }

    /// The store must have confirmed `row`, with this process as its holder.
    pub fn reserve(&mut self, row: &WorkerRow) {
        if self.is_closed {
            return;
        }
        // A lower worker number would make IDs fall within one millisecond.
        if self.reserved.is_some_and(|reserved| reserved.node != row.node) {
            self.used = IDS_PER_MS;
        }
        self.reserved = Some(Reserved { node: row.node, from: row.reserved_from, until: row.reserved_until });
    }

    /// Ends minting for good, and gives the first timestamp that is certainly unused.
    pub fn close(&mut self) -> UnixMillis {
        (self.reserved, self.is_closed) = (None, true);
        UnixMillis(self.last.0 + 1)
    }
}

impl Run {
    pub fn ids(self) -> impl Iterator<Item = Id> {
        (self.first.get()..self.first.get() + u64::from(self.count)).map(Id::from_bits)
    }
}
