//! `firn stats`.

mod conversions;
mod lists;
mod report;

use std::io::Write;
use std::num::NonZeroUsize;

use anyhow::Result;
use firn_api::Limit;
use firn_core::UnixMillis;
use firn_core::stats::Dimension;
use jiff::tz::TimeZone;
use serde_json::Value;

use crate::client::{Client, Connection};
use crate::output::{Output, cell, harmless, stdout, warn};

/// For people. JSON has more.
const VALUES_SHOWN: usize = 5;
const LINES_SHOWN: usize = 50;

#[derive(clap::Args)]
pub struct Stats {
    /// The link's code, or its short URL [default: every link]
    code: Option<String>,
    /// Only this domain; with a code, the link's domain
    #[arg(long, value_name = "NAME")]
    domain: Option<String>,
    /// The links that carry this tag
    #[arg(long, conflicts_with = "code")]
    tag: Option<String>,
    /// A date, an RFC 3339 time or a time ago such as 7d, included [default: the first click]
    #[arg(long, value_name = "WHEN")]
    from: Option<String>,
    /// A date, an RFC 3339 time or a time ago such as 7d, excluded [default: now]
    #[arg(long, value_name = "WHEN")]
    to: Option<String>,
    /// The IANA time zone of dates and of the chart [default: this machine's]
    #[arg(long, value_name = "ZONE")]
    tz: Option<String>,
    /// The step of the chart [default: day]
    #[arg(long, value_parser = ["hour", "day", "week", "month"], conflicts_with_all = ["list", "file"])]
    interval: Option<String>,
    /// Only the clicks with this value, such as country=DE. It can be repeated
    #[arg(long, value_name = "DIMENSION=VALUE", value_parser = filter)]
    filter: Vec<(String, String)>,
    /// How many values of a breakdown, or lines of a list, to show
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
    /// List the links with the most clicks
    #[arg(long, group = "list")]
    top: bool,
    /// List the unknown codes that were asked for
    #[arg(long, group = "list", conflicts_with_all = ["code", "tag", "filter"])]
    misses: bool,
    /// Write CSV: the whole list with --top or --misses, and otherwise the single clicks, with those of bots
    #[arg(long, group = "file", conflicts_with = "json")]
    csv: bool,
    /// Like --csv, for a spreadsheet: with a byte-order mark, times in --tz and no bots
    #[arg(long, group = "file", conflicts_with = "json")]
    excel: bool,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    connection: Connection,
}

impl Stats {
    pub async fn run(self) -> Result<()> {
        let client = self.connection.client()?;
        let (question, is_file) = (self.question(&client).await?, self.csv || self.excel);
        let limit = self.limit.map(NonZeroUsize::get);
        let Some(list) = self.top.then_some(lists::TOP).or(self.misses.then_some(lists::MISSES)) else {
            if is_file {
                return self.write_clicks(&client, &question).await;
            }
            let answer: Value =
                client.json(client.get("/stats").query(&question).query(&[("limit", limit)])).await?;
            let shown = report::report(
                &serde_json::from_value(answer.clone())?,
                &serde_json::from_value(answer.clone())?,
                limit.unwrap_or(VALUES_SHOWN),
            ) + &conversions::section(&answer);
            return self.output.show(&answer, |answer| match answer.get("places_credit") {
                Some(credit) => format!(
                    "{shown}\n\n{}",
                    harmless(&format!("{}: {}", cell(&credit["text"]), cell(&credit["url"])))
                ),
                None => shown.clone(),
            });
        };
        let most = limit.unwrap_or(if is_file { usize::MAX } else { LINES_SHOWN });
        if self.output.json && most <= Limit::MAX {
            // As the server gave it, with its total.
            let page: Value =
                client.json(client.get(list.path).query(&question).query(&[("limit", limit)])).await?;
            return self.output.show(&page, Value::to_string);
        }
        let page = client.list(list.path, &question, most).await?;
        if is_file {
            list.write_csv(&page.items, self.excel)
        } else {
            self.output.show(&page, |page| list.table(page))
        }
    }

    async fn question(&self, client: &Client) -> Result<Vec<(String, String)>> {
        let (code, domain) = match self.code.clone() {
            Some(link) => {
                client.place(link, self.domain.clone()).await.map(|place| (Some(place.code), place.domain))?
            }
            None => (None, self.domain.clone()),
        };
        let named = [
            ("code", code),
            ("domain", domain),
            ("tag", self.tag.clone()),
            ("from", self.from.clone().map(moment)),
            ("to", self.to.clone().map(moment)),
            ("tz", self.tz.clone().or_else(|| TimeZone::system().iana_name().map(Into::into))),
            ("interval", self.interval.clone()),
        ];
        let given = named.into_iter().filter_map(|(name, value)| Some((name.into(), value?)));
        Ok(given.chain(self.filter.clone()).collect())
    }

    async fn write_clicks(&self, client: &Client, question: &[(String, String)]) -> Result<()> {
        anyhow::ensure!(
            self.limit.is_none(),
            "a file of single clicks holds all of them: leave out --limit, or narrow it with --from"
        );
        let format =
            if self.excel { &[("format", "excel"), ("bot", "false")][..] } else { &[("format", "csv")] };
        let mut response = client.send(client.get("/stats/clicks").query(question).query(format)).await?;
        if let Some(start) = response.headers().get("Firn-Covers-From").and_then(|start| start.to_str().ok())
        {
            warn(&format!(
                "The file begins at {start}. Older clicks count in reports, but are no longer kept one by one."
            ));
        }
        while let Some(piece) = response.chunk().await? {
            stdout().write_all(&piece)?;
        }
        Ok(())
    }
}

fn filter(text: &str) -> Result<(String, String), String> {
    let names = [&Dimension::ALL.map(Dimension::name)[..], &["site"]].concat();
    let pair = text.split_once('=').filter(|(name, _)| names.contains(name));
    pair.map(|(name, value)| (name.into(), value.into())).ok_or_else(|| {
        format!("expected DIMENSION=VALUE, where the dimension is one of {}", names.join(", "))
    })
}

/// The server reads dates, in the zone that is asked for. A duration is counted back from now.
fn moment(text: String) -> String {
    let ago = firn_runtime::settings::duration(&text).ok().filter(|_| text.ends_with(char::is_alphabetic));
    ago.map_or(text, |ago| (UnixMillis::now() - ago).max(UnixMillis(0)).to_string())
}
