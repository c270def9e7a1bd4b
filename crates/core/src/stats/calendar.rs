//! Lays counts by the quarter of an hour out in a zone's hours, days, weeks or months.

use std::ops::Range;

use jiff::tz::TimeZone;
use jiff::{Span, ToSpan};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Quarter;
use crate::UnixMillis;

pub const MAX_POINTS: usize = 10_000;

/// A week begins on Monday.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Interval {
    Hour,
    Day,
    Week,
    Month,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Point {
    /// When the hour, day, week or month begins. For the first point that can be before the range.
    pub start: UnixMillis,
    pub clicks: u64,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("a series holds at most 10,000 points; choose a longer interval or a shorter range")]
pub struct TooManyPoints;

/// A point for every period that `range` touches. `counts` are in order, and within the range.
pub fn series(
    range: Range<Quarter>,
    interval: Interval,
    zone: &TimeZone,
    counts: &[(Quarter, u64)],
) -> Result<Vec<Point>, TooManyPoints> {
    let (mut points, mut counts, mut next) = (Vec::new(), counts, range.start);
    while next < range.end {
        if points.len() == MAX_POINTS {
            return Err(TooManyPoints);
        }
        // The calendar only fails thousands of years from any quarter.
        let period = interval.around(next.start(), zone).map_err(|_| TooManyPoints)?;
        next = Quarter::at_or_after(period.end).max(Quarter(next.0 + 1));
        let within;
        (within, counts) = counts.split_at(counts.partition_point(|(quarter, _)| *quarter < next));
        points.push(Point { start: period.start, clicks: within.iter().map(|(_, clicks)| clicks).sum() });
    }
    Ok(points)
}

/// The clicks of each day of the week from Monday, and each of its hours.
pub fn hours_of_week(zone: &TimeZone, counts: &[(Quarter, u64)]) -> [[u64; 24]; 7] {
    let mut week = [[0; 24]; 7];
    for (quarter, clicks) in counts {
        let time = zone.to_datetime(quarter.start().timestamp());
        week[time.weekday().to_monday_zero_offset() as usize][time.hour() as usize] += clicks;
    }
    week
}

impl Interval {
    /// The period that holds `time`.
    pub fn around(self, time: UnixMillis, zone: &TimeZone) -> Result<Range<UnixMillis>, jiff::Error> {
        let date = zone.to_datetime(time.timestamp()).date();
        let (first, length): (_, Span) = match self {
            Self::Hour => return Ok(hour_around(time, zone)),
            Self::Day => (date, 1.day()),
            Self::Week => (date.checked_sub(date.weekday().to_monday_zero_offset().days())?, 1.week()),
            Self::Month => (date.first_of_month(), 1.month()),
        };
        let midnight = |date: jiff::civil::Date| zone.to_timestamp(date.into()).map(UnixMillis::from);
        Ok(midnight(first)?..midnight(first.checked_add(length)?)?)
    }
}

/// An hour that the clocks repeat is two periods. One that they cut, by moving half an hour, ends there.
fn hour_around(time: UnixMillis, zone: &TimeZone) -> Range<UnixMillis> {
    const HOUR: i64 = 3_600_000;
    let offset = i64::from(zone.to_offset(time.timestamp()).seconds()) * 1000;
    let start = UnixMillis(time.0 - (time.0 + offset).rem_euclid(HOUR));
    let mut hour = start..UnixMillis(start.0 + HOUR);
    let changes = zone.following(start.timestamp()).map(|change| UnixMillis::from(change.timestamp()));
    for change in changes.take_while(|change| change.0 < start.0 + HOUR) {
        if change <= time { hour.start = change } else { hour.end = hour.end.min(change) }
    }
    hour
}
