//! What a new link, a search, a cache miss and a click cost a CQL store: operations, CPU time and disk. It starts a
//! Cassandra of its own.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use firn_store::scylla::{Replication, migrate, open};
use firn_testbed::servers::{Cassandra, free_port, loopback};
use firn_testbed::{Api, Process, eventually, release_program};
use futures_util::{StreamExt, TryStreamExt, stream};
use scylla::client::session_builder::SessionBuilder;
use serde_json::json;

use super::redirect::workload::{self, Spread, Workload};
use super::redirect::wrk::Wrk;

const KEY: &str = "benchmark";
const AT_ONCE: usize = 32;
/// Firn and its peer take turns this often.
const ROUNDS: usize = 10;
/// Long enough for the last fold.
const SETTLED_AFTER: Duration = Duration::from_secs(20);

#[derive(clap::Args)]
pub struct Cql {
    /// How many links to create, and how many to spread the clicks over
    #[arg(long, default_value_t = 10_000)]
    links: usize,
    /// How many links the store holds before that, to search among and to miss
    #[arg(long, default_value_t = 200_000)]
    stored_links: usize,
    /// How long the clicks go on
    #[arg(long, default_value_t = 60)]
    seconds: u64,
}

struct Subject {
    api: Api,
    address: SocketAddr,
    metrics: String,
    firn: Process,
    store: Cassandra,
}

impl Cql {
    pub fn run(self) -> Result<()> {
        tokio::runtime::Runtime::new()?.block_on(self.measure())
    }

    async fn measure(self) -> Result<()> {
        let mut serve = release_program("firn")?;
        let (store, folder, ops) = (Cassandra::start(1)?, tempfile::tempdir()?, loopback(free_port()));
        let url = format!("scylla://{}/firn", store.hosts());
        let parsed = url.parse().map_err(anyhow::Error::msg)?;
        migrate(&parsed, Replication(1)).await?;
        super::redirect::fill(open(&parsed).await?, self.stored_links, &Default::default()).await?;
        serve.args(["serve", "--listen", "127.0.0.1:0", "--admin-key", KEY, "--store", &url]);
        serve.args(["--trusted-proxies", "127.0.0.1", "--ops-listen", &ops.to_string()]);
        let mut firn = Process::spawn(serve.env("FIRN_DATA_DIR", folder.path()))?;
        let base = firn.await_ready()?;
        let (address, metrics) =
            (base.trim_start_matches("http://").parse()?, format!("http://{ops}/metrics"));
        let subject = Subject { api: Api::new(&base, KEY), address, metrics, firn, store };

        let links = self.stored_links + subject.create(self.links / ROUNDS).await?;
        subject.search(self.stored_links).await?;
        let workload = Workload::new(self.links.min(self.stored_links), Spread::Zipf)?;
        let clicks = subject.click(&workload, self.seconds).await?;
        let clicks = clicks + subject.miss(&url, &Workload::new(self.stored_links, Spread::Even)?).await?;

        let Subject { mut firn, mut store, .. } = subject;
        firn.kill();
        // A start writes out what only the commit log held.
        store.restart(0)?;
        let of_links = ["link", "list", "search"].map(|tables| store.bytes_on_disk("firn", tables));
        let of_links = of_links.into_iter().sum::<Result<u64>>()?;
        println!("On disk, one copy: {} bytes a link", of_links / links as u64);
        println!("  and {} a click, before compaction", store.bytes_on_disk("firn", "click_pages")? / clicks);
        Ok(())
    }
}

impl Subject {
    /// Answers with how many links it made.
    async fn create(&self, a_round: usize) -> Result<usize> {
        let session = SessionBuilder::new().known_node(self.store.hosts()).build().await?;
        session.query_unpaged("CREATE TABLE firn.peer (code text PRIMARY KEY, link text)", ()).await?;
        let insert =
            session.prepare("INSERT INTO firn.peer (code, link) VALUES (?, ?) IF NOT EXISTS").await?;
        let bare = async |number| {
            let row = (workload::code(number), serde_json::to_string(&workload::link(number)?)?);
            Ok(session.execute_unpaged(&insert, row).await.map(drop)?)
        };
        let create = async |number| {
            let answer = self.api.post("/links", json!({ "url": workload::url(number) + "/new" })).await;
            ensure!(answer.status == 201, "a creation got {}", answer.text);
            Ok(())
        };
        let (before, mut costs) = (self.operations().await?, [[Duration::ZERO; 2]; 2]);
        for first in (0..ROUNDS).map(|round| round * a_round) {
            self.time(first..first + a_round, &bare, &mut costs[0]).await?;
            self.time(first..first + a_round, &create, &mut costs[1]).await?;
        }
        let links = a_round * ROUNDS;
        println!("Creating {links} links, {AT_ONCE} at once");
        for (name, [clock, cpu]) in ["one bare conditional insert", "POST /api/v1/links"].iter().zip(costs) {
            let rate = links as f64 / clock.as_secs_f64();
            println!("  {name:<28} {rate:>6.0} a second, {:.2?} of the store's CPU each", cpu / links as u32);
        }
        println!("  {:.2}× the bare rate", costs[0][0].div_duration_f64(costs[1][0]));
        self.print_operations(&before, links as f64, "a link").await?;
        Ok(links)
    }

    /// Adds the time on the clock and the store's CPU time to `cost`.
    async fn time(
        &self,
        numbers: std::ops::Range<usize>,
        write: &impl AsyncFn(usize) -> Result<()>,
        cost: &mut [Duration; 2],
    ) -> Result<()> {
        let (began, cpu) = (Instant::now(), self.store.cpu_time()?);
        stream::iter(numbers)
            .map(|number| write(number))
            .buffer_unordered(AT_ONCE)
            .try_collect::<()>()
            .await?;
        *cost = [cost[0] + began.elapsed(), cost[1] + self.store.cpu_time()? - cpu];
        Ok(())
    }

    /// Each must find its links in one call.
    async fn search(&self, links: usize) -> Result<()> {
        println!("The first page among {links} links and the new ones, the median of 9");
        let oldest = workload::code(0);
        for (name, words, found) in [
            ("no search", "", 50),
            ("a common word", "snow", 50),
            ("a rare word", &oldest, 1),
            ("no link's word", "zebra", 0),
        ] {
            let (path, mut times) = (format!("/links?limit=50&q={words}"), Vec::new());
            for _ in 0..9 {
                times.push(super::clicks::time(&self.api, &path).await?);
            }
            let page = self.api.get(&path).await.json;
            let is_whole = found == 50 || page["next_cursor"].is_null();
            ensure!(page["items"].as_array().map(Vec::len) == Some(found) && is_whole, "{name} gave {page}");
            println!("  {name:<28} {:.1?}", super::median(times));
        }
        Ok(())
    }

    /// With a second server, whose cache has room for about 100 links. Answers with how many visits there were.
    async fn miss(&self, store: &str, workload: &Workload) -> Result<u64> {
        let (mut serve, folder) = (release_program("firn")?, tempfile::tempdir()?);
        serve.args([
            "serve",
            "--listen",
            "127.0.0.1:0",
            "--admin-key",
            KEY,
            "--store",
            store,
            "--cache-size",
            "50KiB",
        ]);
        let mut cold = Process::spawn(serve.env("FIRN_DATA_DIR", folder.path()))?;
        let address = cold.await_ready()?.trim_start_matches("http://").parse()?;
        let before = [cold.cpu_time()?, self.store.cpu_time()?];
        let wrk = Wrk::start(address, workload)?;
        tokio::time::sleep(SETTLED_AFTER).await;
        let misses = wrk.finish()?;
        let [own, store] = [cold.cpu_time()? - before[0], self.store.cpu_time()? - before[1]]
            .map(|cpu| cpu.div_f64(misses as f64));
        println!(
            "{misses} cache misses, each with its click: {own:.1?} of Firn's CPU and {store:.1?} of the store's"
        );
        tokio::time::sleep(SETTLED_AFTER).await;
        Ok(misses)
    }

    /// Answers with how many clicks there were.
    async fn click(&self, workload: &Workload, seconds: u64) -> Result<u64> {
        for number in 0..workload.links {
            self.api
                .public(reqwest::Method::HEAD, &workload::code(number))
                .send()
                .await?
                .error_for_status()?;
        }
        let (before, cpu) = (self.operations().await?, self.store.cpu_time()?);
        let wrk = Wrk::start(self.address, workload)?;
        tokio::time::sleep(Duration::from_secs(seconds)).await;
        let clicks = wrk.finish()?;
        tokio::time::sleep(SETTLED_AFTER).await;
        let each = (self.store.cpu_time()? - cpu).div_f64(clicks as f64);
        println!(
            "Counting {clicks} clicks, {} a second: {each:.2?} of the store's CPU each",
            clicks / seconds
        );
        self.print_operations(&before, clicks as f64 / 1e6, "a million clicks").await?;
        eventually("every click to be counted", async || {
            let counted = self.api.get("/stats?limit=1").await.all_clicks();
            if counted >= clicks { Ok(()) } else { Err(counted) }
        })
        .await;
        Ok(clicks)
    }

    /// Firn's own count of its calls to the store, by statement.
    async fn operations(&self) -> Result<BTreeMap<String, f64>> {
        let mut counts = BTreeMap::new();
        let metrics = self.api.http.get(&self.metrics).send().await?.text().await?;
        for line in
            metrics.lines().filter(|line| line.starts_with("db_client_operation_duration_seconds_count"))
        {
            let statement = line.split("db_query_summary=\"").nth(1).and_then(|rest| rest.split('"').next());
            let (statement, count) =
                statement.zip(line.rsplit(' ').next()).context("the metric has changed")?;
            *counts.entry(statement.into()).or_default() += count.parse::<f64>()?;
        }
        ensure!(!counts.is_empty(), "Firn counts no calls to its store");
        Ok(counts)
    }

    async fn print_operations(&self, before: &BTreeMap<String, f64>, units: f64, unit: &str) -> Result<()> {
        let mut since = self.operations().await?;
        since.iter_mut().for_each(|(statement, count)| *count -= before.get(statement).unwrap_or(&0.0));
        println!(
            "  {:.1} store operations {unit}, background work included",
            since.values().sum::<f64>() / units
        );
        for (statement, count) in since.iter().filter(|(_, count)| **count / units >= 0.05) {
            println!("    {:>7.1}  {statement}", count / units);
        }
        Ok(())
    }
}
