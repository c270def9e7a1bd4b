//! The ways in which a date is spelled.

use jiff::civil::{Time, date};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

pub(super) enum Spelled {
    Instant(Timestamp),
    Civil { day: Day, time: Time, offset: Option<Offset> },
}

pub(super) enum Day {
    /// Year, month and day.
    Known(i16, i8, i8),
    /// Like 01/02/2026.
    Either { first: i8, second: i8, year: i16, dotted: bool },
}

#[rustfmt::skip]
const MONTHS: [&str; 12] = [
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// Those of RFC 2822 and central Europe, in hours. Most other abbreviations stand for several zones.
#[rustfmt::skip]
const ZONES: [(&str, i8); 14] = [
    ("z", 0), ("ut", 0), ("utc", 0), ("gmt", 0), ("cet", 1), ("cest", 2), ("est", -5), ("edt", -4),
    ("cst", -6), ("cdt", -5), ("mst", -7), ("mdt", -6), ("pst", -8), ("pdt", -7),
];

pub(super) fn read(text: &str) -> Option<Spelled> {
    if let Ok(number) = text.replace(',', ".").parse::<f64>() {
        return numeric(number);
    }
    if let Ok(instant) = text.parse() {
        return Some(Spelled::Instant(instant));
    }
    // JavaScript ends a date with its zone's name in brackets.
    let text = text.split('(').next()?.to_lowercase();
    let Some(colon) = text.find(':') else {
        return Some(Spelled::Civil { day: day(&text)?, time: Time::midnight(), offset: None });
    };
    let (before, clock) = text.split_at(text[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len());
    let before = before.strip_suffix('t').unwrap_or(before);
    let (clock, after) = clock
        .split_at(clock.find(|c: char| !c.is_ascii_digit() && !":.,".contains(c)).unwrap_or(clock.len()));
    let padding = if clock.find(':') == Some(1) { "0" } else { "" };
    let mut time: Time = format!("{padding}{clock}").parse().ok()?;
    let (mut offset, mut year) = (None, "");
    for word in after.split_whitespace() {
        match word.replace('.', "").as_str() {
            half @ ("am" | "pm") if time.hour() <= 12 => {
                time = time.with().hour(time.hour() % 12 + if half == "pm" { 12 } else { 0 }).build().ok()?;
            }
            // As `date` prints it, last.
            digits if digits.len() == 4 && digits.bytes().all(|byte| byte.is_ascii_digit()) => year = word,
            zone => offset = offset.or(Some(offset_of(zone)?)),
        }
    }
    Some(Spelled::Civil { day: day(&format!("{before} {year}"))?, time, offset })
}

/// Each of these forms has a range of its own, for the years that a link can date from.
fn numeric(number: f64) -> Option<Spelled> {
    let civil = |moment: jiff::civil::DateTime| {
        let day = Day::Known(moment.year(), moment.month(), moment.day());
        Some(Spelled::Civil { day, time: moment.time(), offset: None })
    };
    match number {
        // A spreadsheet's count of days.
        25_569.0..100_000.0 => {
            let elapsed = SignedDuration::from_secs((number * 86_400.0).round() as i64);
            civil(date(1899, 12, 30).at(0, 0, 0, 0).checked_add(elapsed).ok()?)
        }
        19_700_101.0..30_000_000.0 => civil(number.to_string().parse().ok()?),
        1e8..1e11 => Timestamp::from_millisecond((number * 1000.0).round() as i64).ok().map(Spelled::Instant),
        1e11..1e13 => Timestamp::from_millisecond(number as i64).ok().map(Spelled::Instant),
        1.97e13..3e13 => civil(jiff::civil::DateTime::strptime("%Y%m%d%H%M%S", number.to_string()).ok()?),
        _ => None,
    }
}

fn day(text: &str) -> Option<Day> {
    let (mut numbers, mut month) = (Vec::new(), None);
    // What is not ASCII parts numbers too, as in 2026年3月14日.
    for word in text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()) {
        let begins = |name: &&str| word.len() >= 3 && name.starts_with(word);
        let digits = ["st", "nd", "rd", "th"].iter().find_map(|end| word.strip_suffix(end)).unwrap_or(word);
        if let Ok(number) = digits.parse::<i16>() {
            numbers.push((number, digits.len() == 4));
        } else if let Some(index) = MONTHS.iter().position(begins).filter(|_| month.is_none()) {
            month = Some(index as i8 + 1);
        } else if !WEEKDAYS.iter().any(begins) && !matches!(word, "at" | "of") {
            return None;
        }
    }
    let small = |number: i16| i8::try_from(number).ok();
    let year = |(number, whole)| match number {
        _ if whole => number,
        ..70 => 2000 + number,
        _ => 1900 + number,
    };
    Some(match (month, &numbers[..]) {
        (Some(month), &[(first, true), (day, false)]) => Day::Known(first, month, small(day)?),
        (Some(month), &[(day, false), last]) if last.1 || last.0 < 100 => {
            Day::Known(year(last), month, small(day)?)
        }
        (None, &[(first, true), (month, false), (day, false)]) => {
            Day::Known(first, small(month)?, small(day)?)
        }
        (None, &[(first, false), (second, false), last]) if last.1 || last.0 < 100 => Day::Either {
            first: small(first)?,
            second: small(second)?,
            year: year(last),
            dotted: text.contains('.'),
        },
        _ => return None,
    })
}

/// Like `utc`, `+02`, `-0530` or `gmt+2:00`.
fn offset_of(word: &str) -> Option<Offset> {
    let (name, shift) = word.split_at(word.find(['+', '-']).unwrap_or(word.len()));
    let hours = if name.is_empty() { 0 } else { ZONES.iter().find(|(zone, _)| *zone == name)?.1 };
    if shift.is_empty() {
        return Offset::from_hours(hours).ok();
    }
    let number = shift[1..].replace(':', "").parse::<u16>().ok().map(i32::from)?;
    let minutes = if shift.len() <= 3 { number * 60 } else { number / 100 * 60 + number % 100 };
    Offset::from_seconds(minutes * if shift.starts_with('-') { -60 } else { 60 }).ok().filter(|_| hours == 0)
}
