//! What shards bring and cost, on CQL: intake with one replica and with four, and reports with one shard and with 16.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use firn_testbed::cluster::{Cluster, Plan, Replica};
use firn_testbed::servers::{Cassandra, RabbitMq, TestBroker};
use firn_testbed::{Signal, release_program, unique, until};
use scylla::client::session::Session;
use scylla::client::session_builder::SessionBuilder;

use super::clicks::{BUSY, BUSY_LINKS, ClickStore, Sizes, time};
use super::median;

/// Of a core, for each replica. It leaves most of two cores to the store and the broker.
const SHARE: f64 = 0.1;
const SLICE: Duration = Duration::from_millis(10);
/// How much unused CPU time a replica may save up.
const MAX_CREDIT: f64 = 0.05;
const WARM_UP: Duration = Duration::from_secs(20);
const CLICKS_A_BATCH: f64 = 5000.0;
/// More than a replica takes in with a whole core.
const QUEUED_A_CORE_SECOND: f64 = 500_000.0;
/// An idle shard is never flushed, so the replica that takes over must find clicks for this long.
const HAND_OVER: Duration = Duration::from_secs(20);
const MANY_SHARDS: u8 = 16;

#[derive(clap::Args)]
pub struct Shards {
    #[arg(value_enum, default_values = ["intake", "reports"])]
    parts: Vec<Part>,
    /// How long intake is measured for, after a warm-up
    #[arg(long, default_value_t = 90)]
    seconds: u64,
    #[command(flatten)]
    sizes: Sizes,
    /// A CQL server to use, as host:9042 [default: a Cassandra is started]
    #[arg(long, value_name = "HOSTS")]
    cql: Option<String>,
    /// Where to note that its keyspaces are filled, for the next run
    #[arg(long, value_name = "FOLDER", requires = "cql")]
    keep: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    Intake,
    Reports,
}

impl Shards {
    #[tokio::main]
    pub async fn run(self) -> Result<()> {
        release_program("firn")?;
        let (own, scratch) =
            (self.cql.is_none().then(|| Cassandra::start(1)).transpose()?, tempfile::tempdir()?);
        let hosts = own.as_ref().map(Cassandra::hosts).or(self.cql.clone()).unwrap_or_default();
        let folder = self.keep.as_deref().unwrap_or(scratch.path());
        if self.parts.contains(&Part::Intake) {
            println!("Clicks taken in and flushed, by replicas with {SHARE} of a core each");
            let (broker, mut first) = (RabbitMq::start()?, None);
            for (replicas, shards) in [(1, 1), (4, 1), (4, 8)] {
                self.intake(&hosts, &broker, folder, replicas, shards, &mut first).await?;
            }
        }
        if self.parts.contains(&Part::Reports) {
            self.reports(&hosts, folder).await?;
        }
        Ok(())
    }

    /// `first` is the rate that the others are compared with.
    async fn intake(
        &self,
        hosts: &str,
        broker: &RabbitMq,
        folder: &Path,
        replicas: usize,
        shards: u8,
        first: &mut Option<f64>,
    ) -> Result<()> {
        let (keyspace, queues) = (unique("intake").replace('-', "_"), TestBroker::on(broker.url()));
        let (url, measured) = (format!("scylla://{hosts}/{keyspace}"), Duration::from_secs(self.seconds));
        let store = ClickStore { sizes: &self.sizes, folder, url: Some(url.clone()), shards };
        store.create().await?;
        let session = SessionBuilder::new()
            .known_nodes(hosts.split(','))
            .use_keyspace(&keyspace, false)
            .build()
            .await?;
        let throttled = (WARM_UP + measured).mul_f64(SHARE * replicas as f64);
        let core_time = if shards > 1 { throttled + HAND_OVER } else { throttled };
        let queued = QUEUED_A_CORE_SECOND * core_time.as_secs_f64();
        store.feed(queued as u64, BUSY, BUSY_LINKS, 0, &["--broker", &queues.url()])?;
        let mut cluster = Plan { program: release_program, ..Plan::new(url, queues.url()) }
            .replicas(0, 0, replicas)
            .spawn()?;

        throttle(&mut cluster.analytics, WARM_UP)?;
        let (_, before) = progress(&cluster, &session).await?;
        let began = Instant::now();
        throttle(&mut cluster.analytics, measured)?;
        let (stored, after) = progress(&cluster, &session).await?;
        let rate = (after - before) / began.elapsed().as_secs_f64();
        ensure!(stored < queued - CLICKS_A_BATCH, "the queue ran dry");
        println!(
            "  replicas {replicas}, shards {shards}: {rate:.0} a second, {:.2}× one's",
            rate / *first.get_or_insert(rate)
        );
        if shards > 1 {
            println!(
                "  (with all replicas but one killed, every shard is flushed again within {:.1?})",
                hand_over(&mut cluster, &session).await?
            );
        }
        drop(cluster);
        session.query_unpaged(format!("DROP KEYSPACE {keyspace}"), ()).await?;
        Ok(())
    }

    async fn reports(&self, hosts: &str, folder: &Path) -> Result<()> {
        let store = |shards| ClickStore {
            sizes: &self.sizes,
            folder,
            url: Some(format!("scylla://{hosts}/shards_{shards}")),
            shards,
        };
        let (stores, rows) = ([1, MANY_SHARDS].map(store), self.sizes.reports());
        for store in &stores {
            store.fill().await?;
        }
        // For each report and store: the times of a process's first answers, and of its later ones.
        let mut times = vec![[[Vec::new(), Vec::new()], [Vec::new(), Vec::new()]]; rows.len()];
        for _ in 0..5 {
            let servers = [stores[0].serve()?, stores[1].serve()?];
            for round in 0..4 {
                for ((_, path), times) in rows.iter().zip(&mut times) {
                    for ((_, api), times) in servers.iter().zip(times) {
                        times[round.min(1)].push(time(api, path).await?);
                    }
                }
            }
            for (_, api) in &servers {
                self.sizes.check(api).await?;
            }
        }
        println!(
            "Reports on 90 days with 1 shard and with {MANY_SHARDS}: the first that a process gives, and later ones"
        );
        for ((name, _), times) in rows.iter().zip(times) {
            let [one, many] = times.map(|times| times.map(median));
            let [first, later] = [0, 1].map(|turn| {
                format!(
                    "{:.1?} and {:.1?}, {:.1}×",
                    one[turn],
                    many[turn],
                    many[turn].div_duration_f64(one[turn])
                )
            });
            println!("  {name}: {first}; {later}");
        }
        Ok(())
    }
}

/// Holds each replica to its share of a core, by stopping it while it has used more.
fn throttle(replicas: &mut [Replica], how_long: Duration) -> Result<()> {
    let (began, mut last) = (Instant::now(), Instant::now());
    let used = |replica: &Replica| Ok(replica.process.cpu_time()?.as_secs_f64());
    let mut allowed = replicas.iter().map(used).collect::<Result<Vec<_>>>()?;
    while began.elapsed() < how_long {
        std::thread::sleep(SLICE);
        let earned = SHARE * std::mem::replace(&mut last, Instant::now()).elapsed().as_secs_f64();
        for (replica, allowed) in replicas.iter_mut().zip(&mut allowed) {
            let used = used(replica)?;
            *allowed = (*allowed + earned).min(used + MAX_CREDIT);
            replica.process.signal(if used > *allowed { Signal::STOP } else { Signal::CONT });
        }
    }
    replicas.iter_mut().for_each(|replica| replica.process.signal(Signal::CONT));
    Ok(())
}

/// The clicks that were stored, and those of them that have left the inboxes.
async fn progress(cluster: &Cluster, session: &Session) -> Result<(f64, f64)> {
    let counts = cluster.analytics.iter().map(|replica| replica.metric("firn_clicks_stored_total"));
    let (counts, waiting) = tokio::join!(
        futures_util::future::join_all(counts),
        session.query_unpaged("SELECT name FROM click_inbox", ())
    );
    let stored: f64 = counts.into_iter().sum();
    Ok((stored, stored - waiting?.into_rows_result()?.rows_num() as f64 * CLICKS_A_BATCH))
}

/// A shard's next epoch opens only once the flush before it has ended, whoever began that.
async fn hand_over(cluster: &mut Cluster, session: &Session) -> Result<Duration> {
    cluster.analytics.truncate(1);
    let epochs = async || {
        let rows =
            session.query_unpaged("SELECT open_epoch FROM click_head", ()).await?.into_rows_result()?;
        anyhow::Ok(rows.rows::<(i64,)>()?.collect::<Result<Vec<_>, _>>()?)
    };
    let (began, before) = (Instant::now(), epochs().await?);
    until(began + Duration::from_secs(120), async || {
        ensure!(
            epochs().await?.iter().zip(&before).all(|(now, before)| now > before),
            "a shard is not flushed"
        );
        Ok(began.elapsed())
    })
    .await
}
