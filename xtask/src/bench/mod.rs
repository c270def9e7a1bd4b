//! Benchmarks. Each figure is a ratio to a peer that is measured in the same run.

mod analytics;
mod clickhouse;
mod clicks;
mod cql;
mod ids;
mod import;
mod links;
mod redirect;
mod shards;
mod workspaces;

use std::time::Duration;

pub(crate) use self::redirect::asking::ask_all;
pub(crate) use self::redirect::secure_api;
pub(crate) use self::redirect::workload::{CODE_BYTES, Spread, Workload, code, url};

#[derive(clap::Subcommand)]
pub enum Bench {
    /// Redirects, beside nginx
    Redirect(redirect::Redirect),
    /// Minting, beside the layout's ceiling
    Ids(ids::Ids),
    /// Click intake and reports
    Analytics(analytics::Analytics),
    /// Intake, disk and reports, beside ClickHouse
    #[command(name = "clickhouse")]
    ClickHouse(clickhouse::ClickHouse),
    /// Lists, with few links and with many
    Links(links::Links),
    /// An import, beside sqlite3
    Import(import::Import),
    /// What a new link, a search, a cache miss and a click cost a CQL store
    Cql(cql::Cql),
    /// Intake with more replicas, and reports with more shards
    Shards(shards::Shards),
    /// A workspace's first page and report, beside a domain's
    Workspaces(workspaces::Workspaces),
}

impl Bench {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Redirect(bench) => bench.run(),
            Self::Ids(bench) => bench.run(),
            Self::Analytics(bench) => bench.run(),
            Self::ClickHouse(bench) => bench.run(),
            Self::Links(bench) => bench.run(),
            Self::Import(bench) => bench.run(),
            Self::Cql(bench) => bench.run(),
            Self::Shards(bench) => bench.run(),
            Self::Workspaces(bench) => bench.run(),
        }
    }
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}
