//! The grain of statistics. Every zone's days and hours begin on a quarter of an hour.

use crate::UnixMillis;

const MILLIS: i64 = 15 * 60 * 1000;

/// Quarters of an hour since 1970, UTC.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Quarter(pub u32);

impl Quarter {
    pub const PER_DAY: u32 = 96;
    /// Beyond every click, in the year 2448. Stored keys give a quarter 24 bits.
    pub const END: Self = Self(1 << 24);
    pub const ALL: std::ops::Range<Self> = Self(0)..Self::END;

    /// The one that holds `time`.
    #[inline]
    pub fn of(time: UnixMillis) -> Self {
        Self((time.0 / MILLIS).clamp(0, i64::from(Self::END.0) - 1) as u32)
    }

    /// The first that begins at `time` or later.
    pub fn at_or_after(time: UnixMillis) -> Self {
        Self((time.0.saturating_add(MILLIS - 1) / MILLIS).clamp(0, Self::END.0.into()) as u32)
    }

    pub fn start(self) -> UnixMillis {
        UnixMillis(i64::from(self.0) * MILLIS)
    }

    /// UTC days since 1970.
    #[inline]
    pub fn day(self) -> u32 {
        self.0 / Self::PER_DAY
    }

    pub fn first_of_day(day: u32) -> Self {
        Self(day * Self::PER_DAY)
    }
}
