//! Redirects, beside nginx answering from a static map. `docs/performance.md` describes the method.

pub(super) mod asking;
mod events;
mod firn;
mod latency;
mod machine;
mod nginx;
mod race;
mod rows;
pub(super) mod workload;
pub(super) mod wrk;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use firn_testbed::release_program;

pub(super) use self::firn::fill;
pub(crate) use self::firn::secure_api;
use self::race::{Entrant, race};
use self::workload::{Spread, Workload};

#[derive(clap::Args)]
pub struct Redirect {
    /// What to measure
    #[arg(default_values = ["serve", "latency", "connections", "misses", "viral"])]
    rows: Vec<Row>,

    /// How many links there are
    #[arg(long, default_value = "100000")]
    links: usize,

    /// How many links the row `many` compares that with
    #[arg(long, default_value = "2000000")]
    many_links: usize,

    /// How long each subject runs
    #[arg(long, default_value = "8")]
    seconds: u64,

    /// For the row `service`: a keyspace to create and fill, as scylla://host:9042/keyspace
    #[arg(long, value_name = "URL")]
    store: Option<String>,

    /// For the row `service`: a RabbitMQ, on which it makes and deletes queues of its own
    #[arg(long, value_name = "URL")]
    broker: Option<String>,

    /// Where to keep the links for the next run [default: a temporary folder]
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,

    /// Put the links in a workspace of this name
    #[arg(long, value_name = "NAME", default_value = "default")]
    workspace: firn_core::Workspace,

    /// Only build the programs and store the links
    #[arg(long)]
    prepare: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Row {
    /// `firn serve`, until every click is in the statistics, and its memory
    Serve,
    /// `firn-redirect` alone, on CQL and RabbitMQ
    Service,
    /// `firn serve` with many more links
    Many,
    /// Latency at half of nginx's top rate
    Latency,
    /// A new connection for each visit
    Connections,
    /// Nothing but cache misses, on SQLite
    Misses,
    /// Two workers and one link
    Viral,
    /// HTTPS, with keep-alive and with a connection for each visit
    Tls,
    /// With a webhook that takes every click, and with one whose receiver is dead
    Webhook,
    /// Links that track conversions
    Tracking,
}

impl Redirect {
    pub fn run(self) -> Result<()> {
        machine::check()?;
        let bench = rows::Bench::prepare(&self)?;
        release_program("firn")?;
        if self.rows.contains(&Row::Service) {
            release_program("firn-redirect")?;
        }
        for row in self.rows.iter().filter(|_| !self.prepare) {
            match row {
                Row::Serve => bench.serve(),
                Row::Service => bench.service(),
                Row::Many => bench.many(),
                Row::Latency => bench.latency(),
                Row::Connections => bench.connections(),
                Row::Misses => bench.misses(),
                Row::Viral => bench.viral(),
                Row::Tls => bench.tls(),
                Row::Webhook => bench.webhook(),
                Row::Tracking => bench.tracking(),
            }?;
        }
        Ok(())
    }
}

/// nginx's redirects for each second of its CPU time, with 100,000 links. For other benchmarks to compare with.
pub(super) fn nginx_rate(run_for: Duration) -> Result<f64> {
    machine::check()?;
    let workload = Workload::new(100_000, Spread::Zipf)?;
    let [nginx] = race([Entrant::new("nginx", nginx::start(&workload)?, &workload)], run_for)?;
    Ok(1e6 / nginx.cpu_micros())
}
