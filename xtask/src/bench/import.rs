//! `cargo xtask bench import`: one CSV into an empty SQLite store, beside `sqlite3 .import` of the same file.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use firn_core::{UnixMillis, base62};
use firn_testbed::{Answer, Api, Process, release_program};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

const KEY: &str = "benchmark";
const TARGET_RATIO: f64 = 2.5;
const TARGET_MIB: u64 = 200;

/// The indexes of Firn's `links` table. Firn also fills its search index and the statistics, which the peer is spared.
const PEER_SCHEMA: &str = "
    CREATE TABLE links (id INTEGER, domain TEXT, code TEXT, url TEXT, url_hash INTEGER, title TEXT, created_at TEXT,
                        clicks INTEGER);
    CREATE UNIQUE INDEX links_by_code ON links (domain, code);
    CREATE UNIQUE INDEX links_by_id ON links (id);
    CREATE INDEX links_by_domain ON links (domain);
    CREATE INDEX links_by_url ON links (url_hash);";

#[derive(clap::Args)]
pub struct Import {
    /// The links in the file
    #[arg(long, default_value = "2000000")]
    links: u64,
}

struct Run {
    took: Duration,
    server_mib: u64,
    client_mib: u64,
    /// Sorted.
    redirects: Vec<Duration>,
}

impl Import {
    pub fn run(self) -> Result<()> {
        let (folder, program) = (tempfile::tempdir()?, release_program("firn")?);
        let file = folder.path().join("links.csv");
        self.write_file(&file)?;
        println!("{} links, {} MiB of CSV", self.links, file.metadata()?.len() >> 20);

        let peer = self.peer(&file)?.as_secs_f64();
        println!("sqlite3 .import  {peer:6.1} s");
        let Run { took, server_mib, client_mib, redirects } =
            tokio::runtime::Runtime::new()?.block_on(self.firn(program.get_program().as_ref(), &file))?;
        let ratio = took.as_secs_f64() / peer;
        println!(
            "firn import      {:6.1} s, {ratio:.2} × (target: at most {TARGET_RATIO})",
            took.as_secs_f64()
        );
        println!(
            "peak memory      server {server_mib} MiB, client {client_mib} MiB (target: under {TARGET_MIB})"
        );
        let [median, p99, worst] =
            [50, 99, 100].map(|percent| redirects[(redirects.len() - 1) * percent / 100]);
        println!(
            "redirects        {} asked and answered: median {median:.1?}, p99 {p99:.1?}, worst {worst:.1?}",
            redirects.len()
        );
        ensure!(ratio <= TARGET_RATIO && server_mib + client_mib < TARGET_MIB, "a target was missed");
        Ok(())
    }

    /// Random codes, URLs of about 90 characters, and dates that rise. `id` and `url_hash` are for the peer's indexes.
    fn write_file(&self, path: &Path) -> Result<()> {
        let (mut file, mut random) = (BufWriter::new(File::create(path)?), StdRng::seed_from_u64(8));
        let words: Vec<String> = (0..5000)
            .map(|_| (0..random.random_range(4..10)).map(|_| random.random_range('a'..='z')).collect())
            .collect();
        writeln!(file, "id,domain,code,url,url_hash,title,created_at,clicks")?;
        for id in 0..self.links {
            let [site, section, first, second, third] =
                [(); 5].map(|()| &words[random.random_range(0..words.len())]);
            // An odd factor permutes the numbers below a power of two, so no code repeats.
            let code = base62::encode((1 << 41) + id.wrapping_mul(0x9e37_79b9_7f4a_7c15) % (1 << 40));
            let url = format!(
                "https://{site}.example.com/{section}/{first}-{second}-{third}/{id}?utm_source=newsletter"
            );
            let created_at = UnixMillis(1_600_000_000_000 + id as i64 * 60_000);
            let (hash, clicks) = (random.random::<i64>(), random.random_range(0..500));
            writeln!(
                file,
                "{id},go.example.com,{code},{url},{hash},{first} {second} {third},{created_at},{clicks}"
            )?;
        }
        Ok(file.flush()?)
    }

    fn peer(&self, file: &Path) -> Result<Duration> {
        let database = file.with_extension("db");
        let sqlite = |commands: &[&str]| {
            let output = Command::new("sqlite3").arg(&database).args(commands).output();
            output.context("cannot run sqlite3: install it").map(|output| output.stdout)
        };
        let started = Instant::now();
        sqlite(&[PEER_SCHEMA, &format!(".import --csv --skip 1 '{}' links", file.display())])?;
        let took = started.elapsed();
        let count = String::from_utf8(sqlite(&["SELECT count(*) FROM links"])?)?;
        ensure!(count.trim() == self.links.to_string(), "sqlite3 imported {count} links");
        fs::remove_file(&database)?;
        Ok(took)
    }

    async fn firn(&self, program: &Path, file: &Path) -> Result<Run> {
        let firn = |arguments: &[&str]| {
            let mut command = Command::new(program);
            command.env_clear().args(arguments);
            command
        };
        let mut serve = firn(&["serve", "--listen", "127.0.0.1:0", "--admin-key", KEY, "--data-dir"]);
        let mut server = Process::spawn(serve.arg(file.with_extension("data")))?;
        let api = Api::new(&server.await_ready()?, KEY);
        let code = api.shorten(json!({"url": "https://example.com/meanwhile"})).await;

        let started = Instant::now();
        let mut client =
            Process::spawn(firn(&["import", "--json", "--server", &api.base, "--api-key", KEY]).arg(file))?;
        let (mut redirects, mut client_mib) = (Vec::new(), 0);
        while client.is_running() || redirects.is_empty() {
            let asked = Instant::now();
            let answer = Answer::try_to(api.public(reqwest::Method::GET, &code)).await?;
            ensure!(answer.status == 302, "a redirect was answered with {}", answer.status);
            redirects.push(asked.elapsed());
            client_mib = client.peak_mib().unwrap_or(client_mib);
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        let took = started.elapsed();
        let report: Value = serde_json::from_str(&client.output()).with_context(|| client.output())?;
        ensure!(report["created"] == self.links, "the import reported {report}");
        redirects.sort_unstable();
        Ok(Run { took, server_mib: server.peak_mib()?, client_mib, redirects })
    }
}
