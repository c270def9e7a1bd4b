//! Runs the cluster as local processes on loopback, behind nginx, until Ctrl-C. Its data goes with it.

use std::time::Duration;

use anyhow::Result;
use firn_testbed::cluster::Plan;
use firn_testbed::servers::{Cassandra, RabbitMq, tools};
use tokio::signal::unix::{SignalKind, signal};

#[derive(clap::Args)]
pub struct Cluster {
    /// The gateway's port
    #[arg(long, default_value = "8080")]
    port: u16,

    /// Cassandra nodes, each with a copy of every row
    #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u8).range(1..=3))]
    cql_nodes: u8,

    /// Replicas of id-gen
    #[arg(long, value_name = "N", default_value = "2")]
    id_gen: usize,

    /// Replicas of redirect
    #[arg(long, value_name = "N", default_value = "3")]
    redirect: usize,

    /// Replicas of analytics
    #[arg(long, value_name = "N", default_value = "2")]
    analytics: usize,

    /// Run optimised programs
    #[arg(long)]
    release: bool,
}

impl Cluster {
    #[tokio::main]
    pub async fn run(self) -> Result<()> {
        Cassandra::check().and(RabbitMq::check()).and(tools::find("nginx"))?;
        let (mut interrupt, mut terminate) =
            (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        if !self.release {
            crate::test::build()?;
        }

        println!("Starting Cassandra and RabbitMQ");
        let (cassandra, rabbitmq) = (Cassandra::start(self.cql_nodes)?, RabbitMq::start()?);
        let store = format!("scylla://{}/firn", cassandra.hosts());
        let mut plan =
            Plan::new(store.clone(), rabbitmq.url()).replicas(self.id_gen, self.redirect, self.analytics);
        plan.port = self.port;
        if self.release {
            plan.program = firn_testbed::release_program;
        }
        print!("{}", tools::run((plan.program)("firn")?.args(["migrate", "--store", &store]))?);
        let mut cluster = plan.start()?;

        for replica in cluster.replicas() {
            let (name, id) = (replica.name, replica.process.id());
            println!("  {name:14}  process {id:<7}  {}  {}", replica.base, replica.metrics_url());
        }
        println!("The cluster is ready at {}. Ctrl-C stops it. To reach it:\n", cluster.base);
        println!("  export FIRN_SERVER={} FIRN_API_KEY={}", cluster.base, cluster.key);
        println!("  export FIRN_STORE={store} FIRN_BROKER={}\n", rabbitmq.url());

        let mut logs: Vec<_> = cluster.replicas().map(|replica| replica.process.output().len()).collect();
        loop {
            tokio::select! {
                _ = interrupt.recv() => return Ok(()),
                _ = terminate.recv() => return Ok(()),
                () = tokio::time::sleep(Duration::from_secs(1)) => {}
            }
            for (replica, shown) in cluster.replicas().zip(&mut logs) {
                let output = replica.process.output();
                for line in output.get(*shown..).unwrap_or_default().lines() {
                    println!("{} {} | {line}", replica.name, replica.process.id());
                }
                *shown = output.len();
            }
        }
    }
}
