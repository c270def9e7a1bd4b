//! A workspace's first page and its report, beside those of a domain with as many links and clicks, in one store. The
//! domains are the default workspace's, which is how the first release kept teams apart.

use std::fmt::Write;
use std::time::Instant;

use anyhow::{Result, ensure};
use firn_core::{Domain, Workspace};
use firn_testbed::{Answer, Api};
use reqwest::Method;
use serde_json::json;

use super::clicks::{BUSY, ClickStore, Sizes};
use super::median;

/// The domains, and the workspaces that are timed beside them.
const PEERS: usize = 20;
const ROUNDS: usize = 15;
const DAYS: u32 = 90;

#[derive(clap::Args)]
pub struct Workspaces {
    /// They all share the default domain
    #[arg(long, default_value_t = 1000)]
    workspaces: usize,
    /// Those of all the workspaces together
    #[arg(long, default_value_t = 2_000_000)]
    links: usize,
    #[command(flatten)]
    sizes: Sizes,
    /// A keyspace to create, as scylla://host:9042/keyspace [default: SQLite]
    #[arg(long, value_name = "URL")]
    store: Option<String>,
}

impl Workspaces {
    #[tokio::main]
    pub async fn run(self) -> Result<()> {
        ensure!(self.workspaces >= PEERS && self.links / self.workspaces >= 50, "too few to fill the pages");
        let folder = tempfile::tempdir()?;
        let store =
            ClickStore { sizes: &self.sizes, folder: folder.path(), url: self.store.clone(), shards: 1 };
        store.create().await?;
        self.fill(&store).await?;

        let (_server, api) = store.serve()?;
        println!("{:<14}{:>12}{:>14}{:>8}", "median", "a domain's", "a workspace's", "ratio");
        for (name, path) in [("first page", "/links?limit=50"), ("report", "/stats?limit=100")] {
            let mut times = [Vec::new(), Vec::new()];
            for peer in (0..PEERS).cycle().take(PEERS * ROUNDS) {
                let within = api.within(&workspace(peer * self.workspaces / PEERS));
                let asked = [(&api, format!("{path}&domain={}", domain(peer))), (&within, path.into())];
                for ((api, path), times) in asked.into_iter().zip(&mut times) {
                    let began = Instant::now();
                    let body =
                        api.request(Method::GET, &path).send().await?.error_for_status()?.bytes().await?;
                    times.push(began.elapsed());
                    let answer: serde_json::Value = serde_json::from_slice(&body)?;
                    ensure!(
                        answer["items"][49].is_object() || answer["clicks"].as_u64() > Some(0),
                        "{path} found too little"
                    );
                }
            }
            let [of_domain, of_workspace] = times.map(median);
            println!(
                "{name:<14}{of_domain:>12.2?}{of_workspace:>14.2?}{:>8.2}",
                of_workspace.div_duration_f64(of_domain)
            );
        }
        Ok(())
    }

    async fn fill(&self, store: &ClickStore<'_>) -> Result<()> {
        eprintln!("importing {} links…", self.links);
        let ((server, api), mut parts) = (store.serve()?, Vec::new());
        for number in 0..self.workspaces {
            let name = workspace(number);
            api.post("/workspaces", json!({ "name": name })).await.expect(201);
            self.import(&api.within(&name), &name, "").await?;
            parts.push(name.parse::<Workspace>()?.part_of(&Domain::Default).into());
            if let Some(peer) = (0..PEERS).find(|peer| peer * self.workspaces / PEERS == number) {
                self.import(&api, "link", &format!("?domain={}", domain(peer))).await?;
                parts.push(domain(peer));
            }
        }
        drop(server);
        eprintln!("storing {} clicks…", self.sizes.clicks);
        store
            .feed(self.sizes.clicks, BUSY, self.links as u64, DAYS, &["--domains", &parts.join(",")])
            .map(drop)
    }

    async fn import(&self, api: &Api, stem: &str, query: &str) -> Result<()> {
        let (mut file, links) = ("code,url\n".to_owned(), self.links / self.workspaces);
        for n in 0..links {
            writeln!(file, "{stem}-{n},https://shop.example.com/{stem}/{n}")?;
        }
        let report = Answer::to(api.request(Method::POST, &format!("/import{query}")).body(file)).await;
        ensure!(report.json["created"] == links, "an import gave {}", report.text);
        Ok(())
    }
}

fn workspace(number: usize) -> String {
    format!("team-{number}")
}

fn domain(number: usize) -> String {
    format!("team-{number}.example")
}
