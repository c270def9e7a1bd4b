//! Click intake beside nginx's redirects, and reports as the clicks grow. `docs/performance.md` describes the method.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use firn_testbed::{Api, Process};

use super::clicks::{BUSY, BUSY_LINKS, ClickStore, Sizes, time};
use super::median;

#[derive(clap::Args)]
pub struct Analytics {
    #[command(flatten)]
    sizes: Sizes,
    /// The clicks that intake is timed on
    #[arg(long, default_value = "4000000")]
    intake_clicks: u64,
    /// A keyspace to create and fill, as scylla://host:9042/keyspace [default: SQLite]
    #[arg(long, value_name = "URL")]
    store: Option<String>,
    /// Where to keep the store for the next run [default: a temporary folder]
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
    /// Only build the programs and fill the store
    #[arg(long)]
    prepare: bool,
}

impl Analytics {
    pub fn run(self) -> Result<()> {
        let (runtime, scratch) = (tokio::runtime::Runtime::new()?, tempfile::tempdir()?);
        let folder = self.keep.as_deref().unwrap_or(scratch.path());
        let full = ClickStore { sizes: &self.sizes, folder, url: self.store.clone(), shards: 1 };
        runtime.block_on(full.fill())?;
        let (mut server, api) = full.serve()?;
        if self.prepare {
            return Ok(());
        }
        runtime.block_on(self.time_reports(&api))?;
        server.kill();

        let nginx = super::redirect::nginx_rate(Duration::from_secs(4))?;
        println!("Intake, beside nginx's {nginx:.0} redirects a second of CPU time");
        let empty = tempfile::tempdir()?;
        let empty = ClickStore { folder: empty.path(), url: None, ..full };
        let on_sqlite = self.store.is_none().then_some(("an empty store", &empty));
        for (name, store) in on_sqlite.into_iter().chain([("the full store", &full)]) {
            let [cpu, clock] = store.feed(self.intake_clicks, BUSY, BUSY_LINKS, 0, &[])?;
            let clicks = self.intake_clicks as f64;
            let (micros, ratio) = (cpu * 1e6 / clicks, clicks / cpu / nginx);
            println!(
                "  into {name}: {micros:.2} µs a click, {ratio:.1}× nginx; {:.0} a second on the clock",
                clicks / clock
            );
            if std::ptr::eq(store, &empty) {
                let (server, api) = empty.serve()?;
                let [read_cpu, read_clock] =
                    runtime.block_on(read_feed(&server, &api, self.intake_clicks))?;
                println!(
                    "  out of its feed: {:.2} µs a click, {:.1}× intake; {:.0} a second on the clock, {:.1}× intake",
                    read_cpu * 1e6 / clicks,
                    cpu / read_cpu,
                    clicks / read_clock,
                    clock / read_clock
                );
            }
        }
        Ok(())
    }

    async fn time_reports(&self, api: &Api) -> Result<()> {
        let rows = self.sizes.reports();
        // In turns, so that a busy moment falls on all alike.
        let mut times = vec![Vec::new(); rows.len()];
        for _ in 0..9 {
            for ((_, path), times) in rows.iter().zip(&mut times) {
                times.push(time(api, path).await?);
            }
        }
        self.sizes.check(api).await?;
        println!("Reports on 90 days, over HTTP: the median of 9, and the first");
        let medians: Vec<_> = times.iter().cloned().map(median).collect();
        for (((name, _), median), times) in rows.iter().zip(&medians).zip(&times) {
            println!("  {name}: {median:.1?}, {:.1?}", times[0]);
        }
        println!(
            "  the large link takes {:.2}× the time of the small",
            medians[1].div_duration_f64(medians[0])
        );
        println!("A click shows in the statistics after {:.2?} at most, of 10", slowest_to_show(api).await?);
        Ok(())
    }
}

/// As `firn clicks` does. Answers with the server's seconds of CPU time, and those on the clock.
async fn read_feed(server: &Process, api: &Api, expected: u64) -> Result<[f64; 2]> {
    let (began, cpu, mut cursor, mut pages) = (Instant::now(), server.cpu_time()?, String::new(), Vec::new());
    let mut counting = Duration::ZERO;
    loop {
        let path = format!("/stats/feed?limit=50000&cursor={cursor}");
        let body = api.request(reqwest::Method::GET, &path).send().await?.error_for_status()?.bytes().await?;
        let (text, count_began) = (str::from_utf8(&body)?, Instant::now());
        pages.push(text.matches(r#"{"id":"#).count() as u64);
        counting += count_began.elapsed();
        let (_, end) = text.rsplit_once(r#""next_cursor":""#).context("a page has no cursor")?;
        cursor = end.split('"').next().unwrap_or_default().into();
        if end.ends_with("false}") {
            break;
        }
    }
    let clicks: u64 = pages.iter().sum();
    ensure!(clicks == expected, "the feed gave {clicks} of {expected} clicks");
    Ok([server.cpu_time()? - cpu, began.elapsed() - counting].map(|time| time.as_secs_f64()))
}

async fn slowest_to_show(api: &Api) -> Result<Duration> {
    let before =
        api.get("/stats?code=2").await.json["clicks"].as_u64().context("the report has no clicks")?;
    let mut slowest = Duration::ZERO;
    for visit in 1..=10 {
        let began = Instant::now();
        api.visit("2").await.expect(302);
        api.await_clicks("code=2&limit=1", before + visit).await;
        slowest = slowest.max(began.elapsed());
    }
    Ok(slowest)
}
