//! Lists with many links, beside the same lists with few. Both servers run at once and are asked in turn.

use std::io::{BufWriter, Write};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use firn_testbed::{Api, Backend, Process, TestStore, release_program, unique};

const ROUNDS: usize = 200;
const WORDS: [&str; 7] = ["spring", "summer", "autumn", "winter", "poster", "newsletter", "launch"];

#[derive(clap::Args)]
pub struct Links {
    /// Links in the small store
    #[arg(long, default_value_t = 20_000)]
    few: usize,
    /// Links in the large store
    #[arg(long, default_value_t = 2_000_000)]
    many: usize,
    /// Use the CQL server that FIRN_TEST_CQL names
    #[arg(long)]
    cql: bool,
}

struct Server {
    api: Api,
    links: usize,
    _process: Process,
    _store: TestStore,
}

impl Links {
    pub fn run(self) -> Result<()> {
        tokio::runtime::Runtime::new()?.block_on(self.measure())
    }

    async fn measure(self) -> Result<()> {
        ensure!(self.few.min(self.many) >= 2000, "a store needs 2,000 links for every page to be full");
        let backend = if self.cql { Backend::Cql } else { Backend::Sqlite };
        let servers = [Server::filled(backend, self.few).await?, Server::filled(backend, self.many).await?];
        // A query, given a link's number, and how many links it must find.
        type Case = (&'static str, fn(usize) -> String, usize);
        let mut cases: Vec<Case> = vec![
            ("first page", |_| String::new(), 50),
            ("a tag's page", |n| format!("tag=team-{}", n % 20), 50),
            ("by destination", |n| format!("url={}", url(n)), 1),
        ];
        if !self.cql {
            cases.push(("search, common word", |n| format!("q={}", WORDS[n % WORDS.len()]), 50));
            cases.push(("search, one link", |n| format!("q={}", rare_word(n)), 1));
        }
        println!("{:<22}{:>14}{:>14}{:>8}", "median of a request", self.few, self.many, "ratio");
        for (name, query, found) in cases {
            let mut times = [Vec::new(), Vec::new()];
            for round in 0..ROUNDS {
                for (server, times) in servers.iter().zip(&mut times) {
                    times.push(server.time(&query(round * 7919 % server.links), found).await?);
                }
            }
            let [few, many] = times.map(|mut times| *times.select_nth_unstable(ROUNDS / 2).1);
            println!("{name:<22}{few:>14.2?}{many:>14.2?}{:>8.2}", many.div_duration_f64(few));
        }
        Ok(())
    }
}

impl Server {
    async fn filled(backend: Backend, links: usize) -> Result<Self> {
        let (store, key) = (TestStore::private(backend).await, unique("admin"));
        let mut serve = release_program("firn")?;
        serve
            .args(["serve", "--listen", "127.0.0.1:0", "--admin-key", &key, "--data-dir"])
            .arg(store.folder());
        let mut process = Process::spawn(serve.envs(store.url().map(|url| ("FIRN_STORE", url))))?;
        let api = Api::new(&process.await_ready()?, &key);

        let path = store.folder().join("links.csv");
        let mut file = BufWriter::new(std::fs::File::create(&path)?);
        writeln!(file, "url,code,title,tags")?;
        for n in 0..links {
            writeln!(file, "{},c{n},{} {},team-{}", url(n), WORDS[n % WORDS.len()], rare_word(n), n % 20)?;
        }
        file.flush()?;
        let mut import = release_program("firn")?;
        let imported =
            import.arg("import").arg(path).args(["--server", &api.base, "--api-key", &key]).output()?;
        ensure!(
            imported.status.success(),
            "the import failed: {}",
            String::from_utf8_lossy(&imported.stderr)
        );
        Ok(Self { api, links, _process: process, _store: store })
    }

    async fn time(&self, query: &str, expected: usize) -> Result<Duration> {
        let started = Instant::now();
        let response = self.api.request(reqwest::Method::GET, &format!("/links?{query}")).send().await?;
        let body = response.error_for_status()?.bytes().await?;
        let elapsed = started.elapsed();
        let page: serde_json::Value = serde_json::from_slice(&body)?;
        let found = page["items"].as_array().context("the answer is no list")?.len();
        ensure!(found == expected, "{query} found {found} links, not {expected}");
        Ok(elapsed)
    }
}

fn url(n: usize) -> String {
    format!("https://shop.example.com/products/{n}/details")
}

/// Eight letters that no other link has.
fn rare_word(n: usize) -> String {
    let scattered = (n as u64 + 1) * 2_654_435_761 % 26u64.pow(8);
    (0..8).map(|place| char::from(b'a' + (scattered / 26u64.pow(place) % 26) as u8)).collect()
}
