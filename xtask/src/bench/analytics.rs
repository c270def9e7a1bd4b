//! Click intake beside nginx's redirects, and reports as the clicks grow. `docs/performance.md` describes the method.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use firn_core::link::Origin;
use firn_core::{Destination, Domain, Id, Link, LinkKey, UnixMillis};
use firn_store::scylla::Replication;
use firn_testbed::{Api, Process, release_program, workspace_root};

use super::median;

const KEY: &str = "benchmark";
const DAYS: u32 = 90;
/// The IDs of the links: one with few clicks, one with many, those with the tag, and those that intake is timed on.
const SMALL: u64 = 104_148_763_141_017_605;
const LARGE: u64 = SMALL + 1;
const TAGGED: u64 = SMALL + 2;
const BUSY: u64 = SMALL + (1 << 32);
const BUSY_LINKS: u64 = 100_000;

#[derive(clap::Args)]
pub struct Analytics {
    /// The clicks of the large link. The small one has a tenth of them
    #[arg(long, default_value = "10000000")]
    clicks: u64,
    /// How many links carry the tag
    #[arg(long, default_value = "10000")]
    tag_links: u64,
    /// Their clicks
    #[arg(long, default_value = "10000000")]
    tag_clicks: u64,
    /// The clicks that intake is timed on
    #[arg(long, default_value = "4000000")]
    intake_clicks: u64,
    /// A keyspace to create and fill, as scylla://host:9042/keyspace [default: SQLite]
    #[arg(long, value_name = "URL")]
    store: Option<String>,
    /// Where to keep the store for the next run [default: a temporary folder]
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
    /// A build of firn-analytics' example `intake` [default: it is built]
    #[arg(long, value_name = "FILE")]
    intake: Option<PathBuf>,
    /// Only build the programs and fill the store
    #[arg(long)]
    prepare: bool,
}

impl Analytics {
    pub fn run(self) -> Result<()> {
        let (runtime, scratch) = (tokio::runtime::Runtime::new()?, tempfile::tempdir()?);
        let folder = self.keep.as_deref().unwrap_or(scratch.path());
        let mut serve = release_program("firn")?;
        std::fs::create_dir_all(folder)?;
        if !folder.join("filled").exists() {
            eprintln!("filling the store…");
            runtime.block_on(self.store_links(folder))?;
            self.feed(folder, self.clicks / 10, SMALL, 1, DAYS)?;
            self.feed(folder, self.clicks, LARGE, 1, DAYS)?;
            self.feed(folder, self.tag_clicks, TAGGED, self.tag_links, DAYS)?;
            std::fs::write(folder.join("filled"), "")?;
        }
        if self.prepare {
            return Ok(());
        }

        serve.args(["serve", "--listen", "127.0.0.1:0", "--admin-key", KEY]).args(self.store_flags(folder));
        let mut server = Process::spawn(&mut serve)?;
        runtime.block_on(self.time_reports(&Api::new(&server.await_ready()?, KEY)))?;
        server.kill();

        let nginx = super::redirect::nginx_rate(Duration::from_secs(4))?;
        println!("Intake, beside nginx's {nginx:.0} redirects a second of CPU time");
        let empty = tempfile::tempdir()?;
        let on_sqlite = self.store.is_none().then_some(("an empty store", empty.path()));
        for (name, folder) in on_sqlite.into_iter().chain([("the full store", folder)]) {
            let [cpu, clock] = self.feed(folder, self.intake_clicks, BUSY, BUSY_LINKS, 0)?;
            let clicks = self.intake_clicks as f64;
            let (micros, ratio) = (cpu * 1e6 / clicks, clicks / cpu / nginx);
            println!(
                "  into {name}: {micros:.2} µs a click, {ratio:.1}× nginx; {:.0} a second on the clock",
                clicks / clock
            );
        }
        Ok(())
    }

    async fn store_links(&self, folder: &Path) -> Result<()> {
        let store = match &self.store {
            Some(url) => {
                let url = url.parse().map_err(anyhow::Error::msg)?;
                firn_store::scylla::migrate(&url, Replication(1)).await?;
                firn_store::scylla::open(&url).await?
            }
            None => firn_store::sqlite::open(folder)?,
        };
        let link = |id: u64| {
            let key = LinkKey { domain: Domain::Default, code: (id - SMALL).to_string().parse()? };
            let url = Destination::parse(&format!("https://example.com/{id}"), &[])?;
            let link = Link::new(Id::from_bits(id), key, Origin::Generated, url, UnixMillis::now());
            Ok(Link { tags: Vec::from_iter((id >= TAGGED).then(|| "campaign".into())), ..link })
        };
        for links in (SMALL..TAGGED + self.tag_links).map(link).collect::<Result<Vec<_>>>()?.chunks(1000) {
            store.links.insert_all(links).await?;
        }
        Ok(())
    }

    fn store_flags(&self, folder: &Path) -> Vec<String> {
        let store = self.store.iter().map(|url| format!("--store={url}"));
        store.chain([format!("--data-dir={}", folder.display())]).collect()
    }

    /// Answers with the seconds of CPU time, and on the clock.
    fn feed(&self, folder: &Path, clicks: u64, first_link: u64, links: u64, days: u32) -> Result<[f64; 2]> {
        let mut intake = self.intake.as_ref().map_or_else(firn_testbed::cargo, Command::new);
        if self.intake.is_none() {
            intake.args([
                "run",
                "--quiet",
                "--profile=dist",
                "--package",
                "firn-analytics",
                "--example",
                "intake",
                "--",
            ]);
        }
        let sizes = [("clicks", clicks), ("first-link", first_link), ("links", links), ("days", days.into())];
        let output = intake
            .args(self.store_flags(folder))
            .args(sizes.map(|(name, value)| format!("--{name}={value}")))
            .current_dir(workspace_root())
            .output()?;
        ensure!(output.status.success(), "intake failed: {}", String::from_utf8_lossy(&output.stderr));
        let (cpu, clock) =
            str::from_utf8(&output.stdout)?.trim().split_once(' ').context("intake printed no times")?;
        Ok([cpu.parse()?, clock.parse()?])
    }

    async fn time_reports(&self, api: &Api) -> Result<()> {
        for (name, query, clicks) in [
            ("small link", "code=0", self.clicks / 10),
            ("large link", "code=1", self.clicks),
            ("tag", "tag=campaign", self.tag_clicks),
        ] {
            let counted = api.get(&format!("/stats?{query}&limit=1")).await.all_clicks();
            // A kept store also has the visits of earlier runs.
            ensure!(
                (clicks..clicks + 1000).contains(&counted),
                "the {name} has {counted} clicks, not {clicks}"
            );
        }
        // It begins within a day, in a zone whose days are not UTC's, which is the most work.
        let from = UnixMillis::now() - Duration::from_secs(24 * 3600) * DAYS + Duration::from_secs(3600);
        let range = format!("from={from}&tz=Asia/Kathmandu");
        let page = (2..52).map(|code| code.to_string()).collect::<Vec<_>>().join(",");
        let rows = [
            (format!("a link with {} clicks", self.clicks / 10), format!("/stats?code=0&{range}")),
            (format!("a link with {} clicks", self.clicks), format!("/stats?code=1&{range}")),
            (
                format!("a tag with {} links and {} clicks", self.tag_links, self.tag_clicks),
                format!("/stats?tag=campaign&{range}"),
            ),
            ("everything".into(), format!("/stats?{range}")),
            ("top links".into(), format!("/stats/top?{range}")),
            ("totals of 50 links, for all time".into(), format!("/stats/totals?codes={page}")),
            ("the newest 50 clicks".into(), "/stats/clicks".into()),
            ("the small link, filtered".into(), format!("/stats?code=0&device=mobile&{range}")),
        ];
        // In turns, so that a busy moment falls on all alike.
        let mut times = vec![Vec::new(); rows.len()];
        for _ in 0..9 {
            for ((_, path), times) in rows.iter().zip(&mut times) {
                let began = Instant::now();
                api.request(reqwest::Method::GET, path).send().await?.error_for_status()?.bytes().await?;
                times.push(began.elapsed());
            }
        }
        println!("Reports on {DAYS} days, over HTTP, the median of 9");
        let medians: Vec<_> = times.into_iter().map(median).collect();
        rows.iter().zip(&medians).for_each(|((name, _), time)| println!("  {name}: {time:.1?}"));
        println!(
            "  the large link takes {:.2}× the time of the small",
            medians[1].div_duration_f64(medians[0])
        );
        println!("A click shows in the statistics after {:.2?} at most, of 10", slowest_to_show(api).await?);
        Ok(())
    }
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
