//! What goes into the engine, and what comes out.

use std::ops::Range;

use firn_core::stats::{Block, Filter, Quarter, Rollup};
use firn_core::{Domain, Id, UnixMillis};

/// What may be deleted. The default is nothing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Expiry {
    /// Raw clicks of the UTC days before this one.
    pub erase_before: UnixMillis,
    /// The salts and receipts whose time was up by then.
    pub forget_until: UnixMillis,
}

#[derive(Clone)]
pub struct Batch {
    pub id: u128,
    /// Copies of a batch may be enriched differently, but one's rows are a prefix of the other's.
    pub clicks: Block,
    /// Until then a copy is recognised, so the caller must refuse copies afterwards.
    pub remember_until: UnixMillis,
}

#[derive(Debug, Clone)]
pub struct Question {
    pub subject: Subject,
    pub range: Range<Quarter>,
    pub filter: Filter,
}

#[derive(Debug, Clone)]
pub enum Subject {
    /// `None` is every domain.
    Domains(Option<Vec<Domain>>),
    Links(Vec<Id>),
}

#[derive(Default)]
pub struct Report {
    pub clicks: u64,
    pub bots: u64,
    /// They have no time and no values, so neither the range nor the filter touches them.
    pub imported_clicks: u64,
    /// The quarters that have clicks, in order.
    pub by_quarter: Vec<(Quarter, u64)>,
    pub rollup: Rollup,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Ranked {
    pub link: Id,
    pub clicks: u64,
    pub bots: u64,
}

/// A place in a ranking: the clicks, and the link.
pub type Rank = (u64, Id);

/// A place among raw clicks: the time, the link and the serial.
pub type Position = (UnixMillis, Id, u32);

/// How much the inbox must hold to be flushed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Enough {
    Anything,
    AFullInbox,
}

impl Question {
    /// For all time, with no filter.
    pub fn about(subject: Subject) -> Self {
        Self { subject, range: Quarter::ALL, filter: Filter::default() }
    }
}
