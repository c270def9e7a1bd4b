//! Minting, beside the layout's ceiling of 4,096 IDs a millisecond.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use firn_core::snowflake::{Holder, IDS_PER_MS, Layout, Terms};
use firn_core::{Id, UnixMillis};
use firn_id_gen::ids::{MAX_BATCH, Minter, start_minter};
use firn_proto::ids::BatchRequest;
use firn_proto::ids::id_service_client::IdServiceClient;
use firn_runtime::Tasks;
use firn_runtime::telemetry::{Telemetry, TelemetrySettings};
use firn_testbed::{Process, cargo, release_program, unique, workspace_root};
use futures_util::future::try_join_all;
use tokio::runtime::{Builder, Runtime};

const CEILING: f64 = IDS_PER_MS as f64 * 1000.0;

#[derive(clap::Args)]
pub struct Ids {
    /// How long each measurement lasts
    #[arg(long, default_value = "3")]
    seconds: u64,
    /// The threads, and the gRPC clients, of the measurements that have several
    #[arg(long, default_value = "4")]
    callers: usize,
}

#[derive(Parser)]
struct Defaults {
    #[command(flatten)]
    telemetry: TelemetrySettings,
}

/// What one caller was given.
#[derive(Default)]
struct Tally {
    count: u64,
    highest: Option<Id>,
}

impl Ids {
    pub fn run(self) -> Result<()> {
        // Some of the minting happens in this very process, so it has to be optimised too.
        if cfg!(debug_assertions) {
            let mut optimised = cargo();
            optimised.args("run --quiet --profile=dist --package xtask --".split(' '));
            let status =
                optimised.args(std::env::args_os().skip(1)).current_dir(workspace_root()).status()?;
            ensure!(status.success(), "the benchmark failed");
            return Ok(());
        }
        let (folder, key) = (tempfile::tempdir()?, unique("admin"));
        let mut serve = release_program("firn")?;
        serve.args([
            "serve",
            "--listen",
            "127.0.0.1:0",
            "--grpc-listen",
            "127.0.0.1:0",
            "--log-format",
            "json",
        ]);
        let mut server =
            Process::spawn(serve.env("FIRN_ADMIN_KEY", &key).env("FIRN_DATA_DIR", folder.path()))?;
        let address = server.await_line(r#""flag":"--grpc-listen","address":""#)?;
        let address = format!("http://{}", address.split('"').next().unwrap_or_default());
        server.await_ready()?;

        // So that the metrics cost what they do in a server.
        let _telemetry = Telemetry::start("xtask", &Defaults::parse_from([""]).telemetry)?;
        let runtime = Runtime::new()?;
        let minter = runtime.block_on(minter())?;
        println!("{:<44}{:>12}{:>14}", "", "IDs a second", "× ceiling");
        for threads in [1, self.callers] {
            self.measure(&format!("one ID a call, threads: {threads}"), 0.9, |end| {
                std::thread::scope(|scope| {
                    let running: Vec<_> =
                        (0..threads).map(|_| scope.spawn(|| one_by_one(&minter, end))).collect();
                    running
                        .into_iter()
                        .map(|thread| thread.join().ok().context("a thread panicked")?)
                        .collect()
                })
            })?;
        }
        for clients in [1, self.callers] {
            self.measure(&format!("gRPC batches of {MAX_BATCH}, clients: {clients}"), 0.5, |end| {
                runtime.block_on(try_join_all((0..clients).map(|_| in_batches(&address, &key, end))))
            })?;
        }
        println!("Every caller's IDs rose, and no timestamp was ahead of the clock.");
        Ok(())
    }

    fn measure(
        &self,
        subject: &str,
        target: f64,
        callers: impl FnOnce(Instant) -> Result<Vec<Tally>>,
    ) -> Result<()> {
        let started = Instant::now();
        let tallies = callers(started + Duration::from_secs(self.seconds))?;
        let rate =
            tallies.iter().map(|tally| tally.count).sum::<u64>() as f64 / started.elapsed().as_secs_f64();
        let verdict = if rate / CEILING >= target { "meets" } else { "MISSES" };
        println!("{subject:<44}{rate:>12.0}{:>14.3}  {verdict} {target}", rate / CEILING);
        Ok(())
    }
}

async fn minter() -> Result<Arc<Minter>> {
    let terms = Terms {
        layout: Layout::DEFAULT,
        region: 0,
        workers: 0..1,
        holder: Holder { token: rand::random(), name: "the benchmark".into() },
        length: Duration::from_secs(10),
        is_alone: true,
    };
    Ok(start_minter(terms, firn_store::sqlite::in_memory()?.workers, Arc::default(), &Tasks::here()).await)
}

fn one_by_one(minter: &Minter, end: Instant) -> Result<Tally> {
    Builder::new_current_thread().enable_time().build()?.block_on(async {
        let mut tally = Tally::default();
        while Instant::now() < end {
            for _ in 0..256 {
                tally.add(minter.next().await?)?;
            }
            tally.check_clock()?;
        }
        Ok(tally)
    })
}

async fn in_batches(address: &str, key: &str, end: Instant) -> Result<Tally> {
    let (mut client, mut tally) = (IdServiceClient::connect(address.to_owned()).await?, Tally::default());
    while Instant::now() < end {
        let mut request = tonic::Request::new(BatchRequest { count: MAX_BATCH as u32 });
        request.metadata_mut().insert("authorization", format!("Bearer {key}").parse()?);
        for id in client.batch(request).await?.into_inner().ids {
            tally.add(Id::from_signed(id))?;
        }
        tally.check_clock()?;
    }
    Ok(tally)
}

impl Tally {
    fn add(&mut self, id: Id) -> Result<()> {
        ensure!(self.highest.replace(id) < Some(id), "{id} is not above the ID before it");
        self.count += 1;
        Ok(())
    }

    fn check_clock(&self) -> Result<()> {
        let newest = self.highest.map(|id| Layout::DEFAULT.decode(id).timestamp);
        ensure!(newest <= Some(UnixMillis::now()), "an ID is ahead of the clock");
        Ok(())
    }
}
