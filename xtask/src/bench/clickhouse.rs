//! Statistics beside ClickHouse's engine, on the same clicks. `docs/performance.md` describes the method.

use std::io::{BufRead, BufReader, Lines, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use firn_core::UnixMillis;
use firn_testbed::Api;
use firn_testbed::servers::tools;
use serde_json::Value;

use super::clicks::{ClickStore, DAYS, Sizes, TAGGED, time};
use super::median;

const ROUNDS: usize = 9;
/// Both count visitors by a sketch.
const VISITORS_DIFFER_BY: f64 = 0.04;

#[derive(clap::Args)]
pub struct ClickHouse {
    /// The clicks, over 90 days
    #[arg(long, default_value = "10000000")]
    clicks: u64,
    /// The links that they are on, by Zipf's law. All carry one tag
    #[arg(long, default_value = "10000")]
    links: u64,
    /// A Python that has the package `chdb`
    #[arg(long, value_name = "FILE", default_value = "python3")]
    python: PathBuf,
    /// A build of firn-analytics' example `intake` [default: it is built]
    #[arg(long, value_name = "FILE")]
    intake: Option<PathBuf>,
}

impl ClickHouse {
    pub fn run(self) -> Result<()> {
        tools::run(Command::new(&self.python).args(["-c", "import chdb"]))
            .context("this benchmark needs chdb: get it with `pip install chdb`")?;
        let (runtime, folder) = (tokio::runtime::Runtime::new()?, tempfile::tempdir()?);
        let (sizes, rows) =
            (Sizes::of_a_tag(self.links, self.clicks, self.intake), folder.path().join("rows"));
        let store = ClickStore { sizes: &sizes, folder: folder.path(), url: None, shards: 1 };
        runtime.block_on(store.store_links())?;
        let [cpu, _] =
            store.feed(self.clicks, TAGGED, self.links, DAYS, &[&format!("--rows={}", rows.display())])?;
        let mut peer = Peer::start(&self.python, &rows)?;
        let (loaded, clicks) = (peer.answer()?, self.clicks as f64);
        println!("{:<34}{:>10}{:>12}", format!("{clicks} clicks"), "Firn", "ClickHouse");
        print_row("intake, µs of CPU a click", [cpu, figure(&loaded, "cpu")?].map(|cpu| cpu * 1e6 / clicks));
        let bytes = [used_bytes(&folder.path().join("clicks.db"))?, figure(&loaded, "bytes")?];
        print_row("bytes a click", bytes.map(|bytes| bytes / clicks));

        let (_server, api) = store.serve()?;
        let (link, mobile) = (format!("link = {TAGGED}"), "device = 'mobile'");
        let tag = "link IN (SELECT link FROM tags WHERE tag = 'campaign')";
        for (name, query, condition) in [
            ("the busiest link", "code=2", link.as_str()),
            ("everything", "", "true"),
            ("the tag", "tag=campaign", tag),
            ("the busiest link, filtered", "code=2&device=mobile", &format!("{link} AND {mobile}")),
            ("everything, filtered", "device=mobile", mobile),
            ("the tag, filtered", "tag=campaign&device=mobile", &format!("{tag} AND {mobile}")),
        ] {
            let times = runtime.block_on(compare(&api, query, &mut peer, condition));
            print_row(&format!("{name}, ms"), times.context(name)?.map(|time| time.as_secs_f64() * 1e3));
        }
        Ok(())
    }
}

/// The median times of one report, which both must answer alike.
async fn compare(api: &Api, query: &str, peer: &mut Peer, condition: &str) -> Result<[Duration; 2]> {
    let from = UnixMillis::now() - Duration::from_secs(24 * 3600) * DAYS + Duration::from_secs(3600);
    let path = format!("/stats?from={from}&tz=Asia/Kathmandu&limit=10&{query}");
    let ours = api.get(&path).await.json;
    let from = ours["from"].as_str().with_context(|| format!("Firn answered {ours}"))?;
    let condition = format!("{condition} AND at >= parseDateTime64BestEffort('{from}')");
    let theirs = peer.report(&condition)?;
    let mut referrers = ours["breakdowns"]["referrer"].as_array().into_iter().flatten();
    let visitors = figure(&ours, "visitors")? / figure(&theirs, "visitors")?;
    ensure!(
        ["clicks", "bots"].iter().all(|total| ours[total] == theirs[total])
            && referrers.any(|share| *share == theirs["top_referrer"])
            && (visitors - 1.0).abs() < VISITORS_DIFFER_BY,
        "ClickHouse answered {theirs}, and Firn {ours}"
    );
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        times[0].push(time(api, &path).await?);
        times[1].push(Duration::from_secs_f64(figure(&peer.report(&condition)?, "seconds")?));
    }
    Ok(times.map(median))
}

fn print_row(name: &str, [ours, theirs]: [f64; 2]) {
    println!("{name:<34}{ours:>10.2}{theirs:>12.2}{:>8.2}×", ours / theirs);
}

fn figure(answer: &Value, name: &str) -> Result<f64> {
    answer[name].as_f64().with_context(|| format!("{answer} has no {name}"))
}

/// Without the free pages, which later clicks fill.
fn used_bytes(database: &Path) -> Result<f64> {
    let select = "SELECT (page_count - freelist_count) * page_size
                  FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
    Ok(tools::run(Command::new("sqlite3").arg(database).arg(select))?.trim().parse()?)
}

/// `clickhouse.py`. It ends when its input does.
struct Peer {
    process: Child,
    conditions: Option<ChildStdin>,
    answers: Lines<BufReader<ChildStdout>>,
}

impl Peer {
    fn start(python: &Path, rows: &Path) -> Result<Self> {
        let mut command = Command::new(python);
        command.args(["-c", include_str!("clickhouse.py")]).arg(rows);
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let answers = BufReader::new(process.stdout.take().context("Python has no output")?).lines();
        Ok(Self { conditions: process.stdin.take(), process, answers })
    }

    fn report(&mut self, condition: &str) -> Result<Value> {
        writeln!(self.conditions.as_mut().context("Python has no input")?, "{condition}")?;
        self.answer()
    }

    fn answer(&mut self) -> Result<Value> {
        Ok(serde_json::from_str(&self.answers.next().context("ClickHouse has stopped")??)?)
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        self.conditions = None;
        let _ = self.process.wait();
    }
}
