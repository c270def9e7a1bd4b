//! `firn stats`.

use std::io::Write;

use anyhow::Result;
use firn_analytics::{LinkClicks, Misses};
use firn_api::Page;
use firn_core::stats::{Dimension, Interval, Point, Share};
use jiff::tz::TimeZone;

use crate::client::Connection;
use crate::output::{Output, count, table};

/// In characters.
const BAR_WIDTH: u64 = 40;
/// For people. JSON has every point and every value.
const POINTS_SHOWN: usize = 62;
const VALUES_SHOWN: usize = 5;

#[derive(clap::Args)]
pub struct Stats {
    /// The link's code [default: every link]
    code: Option<String>,
    /// Only this domain; with a code, the link's domain
    #[arg(long, value_name = "NAME")]
    domain: Option<String>,
    /// The links that carry this tag
    #[arg(long, conflicts_with = "code")]
    tag: Option<String>,
    /// A date or an RFC 3339 time, included [default: the first click]
    #[arg(long, value_name = "WHEN")]
    from: Option<String>,
    /// A date or an RFC 3339 time, excluded [default: now]
    #[arg(long, value_name = "WHEN")]
    to: Option<String>,
    /// The IANA time zone of dates and of the chart [default: this machine's]
    #[arg(long, value_name = "ZONE")]
    tz: Option<String>,
    /// The step of the chart [default: day]
    #[arg(long, value_parser = ["hour", "day", "week", "month"], conflicts_with = "list")]
    interval: Option<String>,
    /// Only the clicks with this value, such as country=DE. It can be repeated
    #[arg(long, value_name = "DIMENSION=VALUE", value_parser = filter)]
    filter: Vec<(String, String)>,
    /// How many values of a breakdown, or lines of a list, to show
    #[arg(long, value_name = "N")]
    limit: Option<u16>,
    /// List the links with the most clicks
    #[arg(long, group = "list")]
    top: bool,
    /// List the unknown codes that were asked for
    #[arg(long, group = "list", conflicts_with_all = ["code", "tag", "filter"])]
    misses: bool,
    /// Write the single clicks as CSV
    #[arg(long, group = "list", conflicts_with_all = ["json", "limit"])]
    csv: bool,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    connection: Connection,
}

impl Stats {
    pub async fn run(self) -> Result<()> {
        let client = self.connection.client()?;
        let tz = self.tz.or_else(|| TimeZone::system().iana_name().map(Into::into));
        let named = [
            ("code", self.code),
            ("domain", self.domain),
            ("tag", self.tag),
            ("from", self.from),
            ("to", self.to),
            ("tz", tz),
            ("interval", self.interval),
            ("limit", self.limit.map(|limit| limit.to_string())),
        ];
        let get = |path| client.get(path).query(&named).query(&self.filter);
        if self.top {
            self.output.show(&client.json(get("/stats/top")).await?, top)
        } else if self.misses {
            self.output.show(&client.json(get("/stats/misses")).await?, misses)
        } else if self.csv {
            let mut response = client.send(get("/stats/clicks").query(&[("format", "csv")])).await?;
            while let Some(piece) = response.chunk().await? {
                std::io::stdout().write_all(&piece)?;
            }
            Ok(())
        } else {
            let values = self.limit.map_or(VALUES_SHOWN, usize::from);
            self.output.show(&client.json(get("/stats")).await?, |stats| report(stats, values))
        }
    }
}

fn filter(text: &str) -> Result<(String, String), String> {
    let names = Dimension::ALL.map(Dimension::name);
    let pair = text.split_once('=').filter(|(name, _)| names.contains(name));
    pair.map(|(name, value)| (name.into(), value.into())).ok_or_else(|| {
        format!("expected DIMENSION=VALUE, where the dimension is one of {}", names.join(", "))
    })
}

fn report(stats: &firn_analytics::Stats, values: usize) -> String {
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
        parts.extend(telling.map(|(dimension, shares)| breakdown(dimension, shares, stats.clicks, values)));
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

fn breakdown(dimension: Dimension, shares: &[Share], total: u64, values: usize) -> String {
    let named = shares.iter().filter(|share| share.value != firn_core::stats::OTHER).take(values);
    let rest = total.saturating_sub(named.clone().map(|share| share.clicks).sum());
    let lines = named
        .map(|share| (share.value.as_str(), share.clicks))
        .chain((rest > 0).then_some((firn_core::stats::OTHER, rest)));
    let row = |(value, clicks): (&str, u64)| {
        vec![value.into(), count(clicks), format!("{:.0}%", clicks as f64 * 100.0 / total as f64)]
    };
    table(&[&dimension.name().to_uppercase(), "CLICKS", ""], lines.map(row))
}

fn top(page: &Page<LinkClicks>) -> String {
    if page.items.is_empty() {
        return "No link has clicks.".into();
    }
    let row = |link: &LinkClicks| {
        vec![count(link.clicks), count(link.bots), link.short_url.clone(), link.url.as_str().into()]
    };
    table(&["CLICKS", "BOTS", "LINK", "DESTINATION"], page.items.iter().map(row))
}

fn misses(page: &Misses) -> String {
    if page.items.is_empty() {
        return "No unknown code was asked for.".into();
    }
    let rows =
        page.items.iter().map(|miss| vec![count(miss.requests), miss.domain.clone(), miss.code.clone()]);
    table(&["REQUESTS", "DOMAIN", "CODE"], rows)
}
