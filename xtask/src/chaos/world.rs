//! What is under test: Firn's processes, and in a cluster the servers and the gateway around them.

use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use firn_testbed::cluster::{Gateway, Upstreams};
use firn_testbed::servers::{Cassandra, RabbitMq, Relay, free_port, loopback, tools};
use firn_testbed::{Api, program, random_key, release_program, settle_retention};
use tempfile::TempDir;

use super::disk::Disk;
use super::member::Member;

/// Finds a program by its name.
pub type Programs = Box<dyn Fn(&str) -> Result<Command>>;

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Topology {
    /// `firn serve`, on SQLite
    Embedded,
    /// The three services behind nginx, on Cassandra and RabbitMQ
    Cluster,
}

/// Built first.
pub fn programs(release: bool) -> Result<Programs> {
    if release {
        return Ok(Box::new(release_program));
    }
    crate::test::build()?;
    Ok(Box::new(|name| Ok(program(name))))
}

impl Topology {
    pub fn chosen(only: Option<Self>) -> Vec<Self> {
        only.map_or(vec![Self::Embedded, Self::Cluster], |only| vec![only])
    }

    /// Each with its number of replicas.
    pub fn programs(self) -> &'static [(&'static str, usize)] {
        match self {
            Self::Embedded => &[("firn", 1)],
            Self::Cluster => &[("firn-id-gen", 2), ("firn-redirect", 3), ("firn-analytics", 2)],
        }
    }
}

/// The fields are dropped in order, so processes end before what they use.
pub struct World {
    /// Through the gateway, if there is one.
    pub api: Api,
    pub port: u16,
    pub members: Vec<Member>,
    _gateway: Option<Gateway>,
    pub servers: Option<Servers>,
    pub journal: Disk,
    pub data: Disk,
    _scratch: TempDir,
}

/// How many nodes each server has.
#[derive(Clone, Copy)]
pub struct Nodes {
    pub store: u8,
    pub broker: u8,
}

/// Firn reaches both through relays.
pub struct Servers {
    pub to_store: Relay,
    pub to_broker: Relay,
    pub store: Cassandra,
    pub broker: Vec<RabbitMq>,
    pub nodes: Nodes,
    /// The value of `--store` that passes no relay.
    pub direct: String,
}

impl Nodes {
    pub const ONE: Self = Self { store: 1, broker: 1 };
}

impl Servers {
    fn start(nodes: Nodes, programs: &Programs) -> Result<Self> {
        let (store, broker) = (Cassandra::start(nodes.store)?, RabbitMq::cluster(nodes.broker)?);
        let direct = format!("scylla://{}/chaos", store.hosts());
        let copies = nodes.store.to_string();
        tools::run(programs("firn")?.args(["migrate", "--store", &direct, "--replication", &copies]))?;
        let brokers: Vec<_> = broker.iter().map(|node| node.address().to_string()).collect();
        let (to_store, to_broker) = (Relay::to(&store.hosts())?, Relay::to(&brokers.join(","))?);
        Ok(Self { to_store, to_broker, store, broker, nodes, direct })
    }

    fn variables(&self) -> Vec<(&'static str, String)> {
        vec![
            ("FIRN_STORE", format!("scylla://{}/chaos", self.to_store.hosts())),
            ("FIRN_BROKER", format!("amqp://guest:guest@{}", self.to_broker.hosts())),
        ]
    }
}

impl World {
    /// Clocks of their own slow the processes down.
    pub fn start(topology: Topology, nodes: Nodes, own_clocks: bool, programs: &Programs) -> Result<Self> {
        let servers = (topology == Topology::Cluster).then(|| Servers::start(nodes, programs)).transpose()?;
        let variables = servers.as_ref().map(Servers::variables).unwrap_or_default();
        let mut world = Self::of(topology.programs(), &variables, &random_key(), own_clocks, programs)?;
        servers.iter().for_each(|servers| servers.broker[0].await_queues_saved());
        world.servers = servers;
        Ok(world)
    }

    /// These replicas, on whatever servers `variables` name. Without any, it is `firn serve`.
    pub fn of(
        replicas: &[(&'static str, usize)],
        variables: &[(&str, String)],
        key: &str,
        own_clocks: bool,
        programs: &Programs,
    ) -> Result<Self> {
        let (scratch, port, is_cluster) = (tempfile::tempdir()?, free_port(), !variables.is_empty());
        let data = Disk::at(scratch.path().join("data"))?;
        let journal = Disk::at(data.0.join("journal"))?;
        let mut members = Vec::new();
        for name in replicas.iter().flat_map(|&(name, replicas)| std::iter::repeat_n(name, replicas)) {
            let mut command = programs(name)?;
            command.env("FIRN_DATA_DIR", &data.0).envs([("FIRN_ADMIN_KEY", key), ("FIRN_WORKERS", "2")]);
            command.env("FIRN_OUTBOUND_ALLOW", "127.0.0.1");
            command.envs(variables.iter().cloned()).args((!is_cluster).then_some("serve"));
            command.envs((name == "firn-redirect").then_some(("FIRN_DRAIN_DELAY", "500ms")));
            let own_port = if is_cluster { free_port() } else { port };
            members.push(Member::spawn(name, command, own_port, scratch.path(), own_clocks)?);
        }
        members.iter_mut().try_for_each(|member| member.process.await_ready().map(drop))?;
        let ports =
            |name| members.iter().filter(|member| member.name == name).map(|member| member.port).collect();
        let upstreams = Upstreams {
            id_gen: ports("firn-id-gen"),
            redirect: ports("firn-redirect"),
            analytics: ports("firn-analytics"),
        };
        let gateway = is_cluster.then(|| Gateway::start(port, &upstreams)).transpose()?;
        let api = Api::new(&format!("http://{}", loopback(port)), key);
        Ok(Self { api, port, members, _gateway: gateway, servers: None, journal, data, _scratch: scratch })
    }

    /// In its first day an installation erases nothing, so a wrong clock would find nothing to harm.
    pub async fn settle_retention(&self) -> Result<()> {
        let store = match &self.servers {
            Some(servers) => {
                firn_store::scylla::open(&servers.direct.parse().map_err(anyhow::Error::msg)?).await?
            }
            None => firn_store::sqlite::open(&self.data.0)?,
        };
        settle_retention(&store, Duration::from_secs(90 * 24 * 3600)).await;
        Ok(())
    }

    /// In a cluster, gives the click store at least this many.
    pub fn grow_shards(&self, count: usize, programs: &Programs) -> Result<()> {
        let Some(servers) = &self.servers else { return Ok(()) };
        let grow = ["shards", "grow", &count.to_string(), "--store", &servers.direct];
        tools::run(programs("firn")?.args(grow)).map(drop)
    }

    /// Nothing restarts a process but the fault that ended it, so one that died by itself is a failure.
    pub fn check_alive(&mut self) -> Result<()> {
        for member in &mut self.members {
            ensure!(
                member.process.is_running(),
                "{} ended by itself:\n{}",
                member.name,
                member.process.output()
            );
        }
        Ok(())
    }
}
