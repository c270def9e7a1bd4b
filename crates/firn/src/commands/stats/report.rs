//! A report, for people.

use firn_core::stats::{Dimension, Interval, Point, Share};
use jiff::tz::TimeZone;

use crate::output::{count, table};

/// In characters.
const BAR_WIDTH: u64 = 40;
/// JSON has every point.
const POINTS_SHOWN: usize = 62;

/// A server of the first release sends neither.
#[derive(Default, serde::Deserialize)]
#[serde(default)]
pub(super) struct Patterns {
    hours: Vec<Vec<u64>>,
    referrer_sites: Vec<Share>,
}

pub(super) fn report(stats: &firn_analytics::Stats, patterns: &Patterns, values: usize) -> String {
    let imported = (stats.imported_clicks > 0).then_some(("Imported clicks", stats.imported_clicks));
    let totals = [("Clicks", stats.clicks), ("Visitors", stats.visitors), ("Bots", stats.bots)]
        .into_iter()
        .chain(imported);
    let mut parts = vec![table(&[], totals.map(|(name, number)| vec![name.into(), count(number)]))];
    parts.extend(
        stats.covers_from.map(|from| format!("A filter covers the single clicks kept since {from}.")),
    );
    if stats.clicks > 0 {
        parts.push(chart(stats));
        let breakdowns = Dimension::ALL.into_iter().zip(stats.breakdowns.all());
        let telling = breakdowns
            .filter(|(dimension, shares)| shares.iter().any(|share| share.value != dimension.blank()));
        parts.extend((!patterns.hours.is_empty()).then(|| week(&patterns.hours)));
        for (dimension, shares) in telling {
            if dimension == Dimension::Referrer
                && !patterns.referrer_sites.is_empty()
                && patterns.referrer_sites != shares
            {
                parts.push(breakdown("site", &patterns.referrer_sites, stats.clicks, values));
            }
            parts.push(breakdown(dimension.name(), shares, stats.clicks, values));
        }
    }
    parts.join("\n\n")
}

fn chart(stats: &firn_analytics::Stats) -> String {
    let (earlier, shown) = stats.series.split_at(stats.series.len().saturating_sub(POINTS_SHOWN));
    let zone = TimeZone::get(&stats.tz).unwrap_or(TimeZone::UTC);
    let (step, format) = match stats.interval {
        Interval::Hour => ("HOUR", "%F %H:%M"),
        Interval::Day => ("DAY", "%F %a"),
        Interval::Week => ("WEEK", "%F"),
        Interval::Month => ("MONTH", "%Y-%m"),
    };
    let most = shown.iter().map(|point| point.clicks).max().unwrap_or(0);
    let row = |point: &Point| {
        let start = zone.to_datetime(point.start.timestamp());
        vec![start.strftime(format).to_string(), count(point.clicks), bar(point.clicks, most)]
    };
    let before = earlier.iter().map(|point| point.clicks).sum();
    let before = (!earlier.is_empty()).then(|| vec!["earlier".into(), count(before), String::new()]);
    table(&[&format!("{step} ({})", stats.tz), "CLICKS", ""], before.into_iter().chain(shown.iter().map(row)))
}

/// In eighths of a character, rounded up so that one click shows.
fn bar(clicks: u64, most: u64) -> String {
    let eighths = (clicks * BAR_WIDTH * 8).div_ceil(most.max(1)) as usize;
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}

/// Two characters an hour, darker for more clicks.
fn week(hours: &[Vec<u64>]) -> String {
    let most = hours.iter().flatten().copied().max().unwrap_or(0).max(1);
    let shade = |clicks: &u64| ["· ", "░░", "▒▒", "▓▓", "██"][(clicks * 4).div_ceil(most) as usize];
    let days = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"].into_iter().zip(hours);
    let rows = days
        .map(|(day, hours)| vec![day.into(), count(hours.iter().sum()), hours.iter().map(shade).collect()]);
    table(&["WEEKDAY", "CLICKS", "0h          6h          12h         18h"], rows)
}

fn breakdown(name: &str, shares: &[Share], total: u64, values: usize) -> String {
    let named = shares.iter().filter(|share| share.value != firn_core::stats::OTHER).take(values);
    let rest = total.saturating_sub(named.clone().map(|share| share.clicks).sum());
    let lines = named
        .map(|share| (share.value.as_str(), share.clicks))
        .chain((rest > 0).then_some((firn_core::stats::OTHER, rest)));
    let row = |(value, clicks): (&str, u64)| {
        vec![value.into(), count(clicks), format!("{:.0}%", clicks as f64 * 100.0 / total as f64)]
    };
    table(&[&name.to_uppercase(), "CLICKS", ""], lines.map(row))
}
