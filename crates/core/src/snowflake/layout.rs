//! `0 | 41 bits of ms since the epoch | 10 bits of region and worker | 12 bits of sequence`

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::id::IdError;
use crate::{Id, UnixMillis, base62};

const TIME_BITS: u8 = 41;
pub const NODE_BITS: u8 = 10;
const SEQUENCE_BITS: u8 = 12;
pub const IDS_PER_MS: u16 = 1 << SEQUENCE_BITS;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    epoch: UnixMillis,
    region_bits: u8,
}

/// The middle 10 bits of an ID: a region, and a worker in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Node(pub u16);

/// What an ID says.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[schema(as = DecodedId)]
pub struct Parts {
    pub id: Id,
    #[schema(examples("7H09ny65zD"))]
    pub base62: String,
    pub timestamp: UnixMillis,
    pub region: u16,
    pub worker: u16,
    pub sequence: u16,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum TimeError {
    #[error("the clock reads {now}, which is before the epoch, {epoch}")]
    BeforeEpoch { now: UnixMillis, epoch: UnixMillis },
    #[error("the clock reads {now}, and the 41 bits of time in an ID were used up at {end}")]
    UsedUp { now: UnixMillis, end: UnixMillis },
}

impl Layout {
    /// From 2026-01-01T00:00:00Z, with 8 regions of 128 workers.
    pub const DEFAULT: Self = Self::new(UnixMillis(1_767_225_600_000), 3);

    /// The worker gets the bits that the region leaves. A region cannot have more than all ten.
    pub const fn new(epoch: UnixMillis, region_bits: u8) -> Self {
        Self { epoch, region_bits: if region_bits > NODE_BITS { NODE_BITS } else { region_bits } }
    }

    pub const fn epoch(self) -> UnixMillis {
        self.epoch
    }

    pub const fn region_bits(self) -> u8 {
        self.region_bits
    }

    pub const fn regions(self) -> u16 {
        1 << self.region_bits
    }

    /// In each region.
    pub const fn workers(self) -> u16 {
        1 << (NODE_BITS - self.region_bits)
    }

    /// The first instant that does not fit.
    pub const fn end(self) -> UnixMillis {
        UnixMillis(self.epoch.0.saturating_add(1 << TIME_BITS))
    }

    /// `None` if either is out of range.
    pub fn node(self, region: u16, worker: u16) -> Option<Node> {
        (region < self.regions() && worker < self.workers()).then(|| Node(region * self.workers() + worker))
    }

    pub fn region_of(self, node: Node) -> u16 {
        node.0 / self.workers()
    }

    pub fn worker_of(self, node: Node) -> u16 {
        node.0 % self.workers()
    }

    /// Milliseconds since the epoch, if they fit.
    pub fn elapsed(self, now: UnixMillis) -> Result<u64, TimeError> {
        if now >= self.end() {
            return Err(TimeError::UsedUp { now, end: self.end() });
        }
        u64::try_from(now.0.saturating_sub(self.epoch.0))
            .map_err(|_| TimeError::BeforeEpoch { now, epoch: self.epoch })
    }

    pub(super) fn compose(elapsed: u64, node: Node, sequence: u16) -> Id {
        Id::from_bits((elapsed << NODE_BITS | u64::from(node.0)) << SEQUENCE_BITS | u64::from(sequence))
    }

    pub fn decode(self, id: Id) -> Parts {
        let node = Node((id.get() >> SEQUENCE_BITS) as u16 % (1 << NODE_BITS));
        Parts {
            id,
            base62: id.base62(),
            timestamp: UnixMillis(self.epoch.0.saturating_add(id.signed() >> (NODE_BITS + SEQUENCE_BITS))),
            region: self.region_of(node),
            worker: self.worker_of(node),
            sequence: id.get() as u16 % IDS_PER_MS,
        }
    }
}

/// Reads an ID in decimal, or in Base62 if it is not all digits.
pub fn parse_id(text: &str) -> Result<Id, String> {
    if text.bytes().all(|byte| byte.is_ascii_digit()) {
        return text.parse().map_err(|error: IdError| error.to_string());
    }
    parse_base62_id(text)
}

pub fn parse_base62_id(text: &str) -> Result<Id, String> {
    let number =
        base62::decode(text).map_err(|error| format!("this is no ID in decimal or Base62: {error}"))?;
    Id::try_from(number).map_err(|error| error.to_string())
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "--epoch {} --region-bits {}", self.epoch, self.region_bits)
    }
}
