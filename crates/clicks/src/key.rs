//! The keys of a run's cells: a family, a group of periods, a scope and a period, in that order. So a report finds a
//! link's periods side by side, and reads nothing of other times.

use firn_core::stats::Quarter;
use firn_core::{Domain, Id};

/// Their numbers are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Family {
    /// Rollups of a quarter of an hour, of a UTC day, and of 16 days.
    Quarters = 0,
    Days = 1,
    SixteenDays = 2,
    /// The clicks and bots of each quarter in 16 days, for series and rankings.
    Counts = 3,
    /// A link's clicks and bots for all time.
    Totals = 4,
    /// A change to `imported_clicks`.
    Imported = 5,
    /// The epoch in which a link was purged.
    Purged = 6,
    /// The bounds of a page of raw clicks.
    RawClicks = 7,
}

const SIXTEEN_DAYS: u32 = 16 * Quarter::PER_DAY;

impl Family {
    /// Finest first.
    pub const ROLLUPS: [Self; 3] = [Self::Quarters, Self::Days, Self::SixteenDays];
    pub const NUMBERS: [Self; 4] = [Self::Counts, Self::Totals, Self::Imported, Self::Purged];

    /// In quarters.
    pub fn period(self) -> u32 {
        match self {
            Self::Quarters | Self::RawClicks => 1,
            Self::Days => Quarter::PER_DAY,
            Self::SixteenDays | Self::Counts => SIXTEEN_DAYS,
            Self::Totals | Self::Imported | Self::Purged => Quarter::END.0,
        }
    }

    /// In quarters.
    pub fn group(self) -> u32 {
        match self {
            Self::Quarters => Quarter::PER_DAY,
            Self::Days | Self::Counts => SIXTEEN_DAYS,
            Self::SixteenDays => 16 * SIXTEEN_DAYS,
            Self::Totals | Self::Imported | Self::Purged | Self::RawClicks => Quarter::END.0,
        }
    }

    /// The quarter with which the period of `quarter` begins.
    pub fn floor(self, quarter: Quarter) -> Quarter {
        Quarter(quarter.0 - quarter.0 % self.period())
    }
}

/// Whose figures a cell holds: a link's, by its ID, or above every ID a domain's clicks or its misses.
pub(crate) type Scope = u64;

pub(crate) const LINKS: (Scope, Scope) = (0, (1 << 63) - 1);
pub(crate) const DOMAINS: (Scope, Scope) = (2 << 62, (3 << 62) - 1);
pub(crate) const MISSES: (Scope, Scope) = (3 << 62, Scope::MAX);

/// It is stored, so it can never change.
pub(crate) fn domain_scope(domain: &Domain) -> Scope {
    DOMAINS.0 | siphasher::sip::SipHasher13::new().hash(domain.as_stored().as_bytes()) >> 2
}

pub(crate) fn miss_scope(domain: Scope) -> Scope {
    MISSES.0 | domain
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Key(pub u128);

impl Key {
    /// For the period that holds `quarter`.
    pub fn new(family: Family, scope: Scope, quarter: Quarter) -> Self {
        Self::exact(family, scope, family.floor(quarter))
    }

    pub fn exact(family: Family, scope: Scope, quarter: Quarter) -> Self {
        let group = u128::from(quarter.0 / family.group());
        Self((family as u128) << 120 | group << 88 | u128::from(scope) << 24 | u128::from(quarter.0))
    }

    pub fn family(self) -> u8 {
        (self.0 >> 120) as u8
    }

    pub fn group(self) -> u32 {
        (self.0 >> 88) as u32
    }

    pub fn scope(self) -> Scope {
        (self.0 >> 24) as Scope
    }

    pub fn link(self) -> Id {
        Id::from_bits(self.scope())
    }

    pub fn quarter(self) -> Quarter {
        Quarter(self.0 as u32 & (Quarter::END.0 - 1))
    }
}
