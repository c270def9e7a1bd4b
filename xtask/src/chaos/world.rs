//! What is under test: Firn's processes, and in a cluster the servers and the gateway around them.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use firn_testbed::cluster::{Gateway, Upstreams};
use firn_testbed::servers::{Cassandra, RabbitMq, Relay, TestBroker, free_port, loopback, tools};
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

/// Firn reaches both through relays.
pub struct Servers {
    pub to_store: Relay,
    pub to_broker: Relay,
    _queues: TestBroker,
    pub store: Cassandra,
    pub nodes: usize,
    pub broker: RabbitMq,
    /// The value of `--store` that passes no relay.
    pub direct: String,
    variables: [(&'static str, String); 2],
}

impl Servers {
    fn start(nodes: u8, programs: &Programs) -> Result<Self> {
        let (store, broker) = (Cassandra::start(nodes)?, RabbitMq::start()?);
        let url = |hosts: String| format!("scylla://{hosts}/chaos");
        let direct = url(store.hosts());
        tools::run(programs("firn")?.args([
            "migrate",
            "--store",
            &direct,
            "--replication",
            &nodes.to_string(),
        ]))?;
        let (to_store, queues) = (Relay::to(&store.hosts())?, TestBroker::on(broker.url()));
        let (to_broker, broker_url) = queues.relayed()?;
        let variables = [("FIRN_STORE", url(to_store.hosts())), ("FIRN_BROKER", broker_url)];
        Ok(Self {
            to_store,
            to_broker,
            _queues: queues,
            store,
            nodes: nodes.into(),
            broker,
            direct,
            variables,
        })
    }
}

impl World {
    /// Clocks of their own slow the processes down.
    pub fn start(topology: Topology, nodes: u8, own_clocks: bool, programs: &Programs) -> Result<Self> {
        let (scratch, port, key) = (tempfile::tempdir()?, free_port(), random_key());
        let data = Disk::at(scratch.path().join("data"))?;
        let journal = Disk::at(data.0.join("journal"))?;
        let servers = (topology == Topology::Cluster).then(|| Servers::start(nodes, programs)).transpose()?;
        let mut members = Vec::new();
        for name in
            topology.programs().iter().flat_map(|&(name, replicas)| std::iter::repeat_n(name, replicas))
        {
            let mut command = programs(name)?;
            command.env("FIRN_DATA_DIR", &data.0).envs([("FIRN_ADMIN_KEY", &*key), ("FIRN_WORKERS", "2")]);
            let own_port = match &servers {
                Some(servers) => {
                    command.envs(servers.variables.clone());
                    command.envs((name == "firn-redirect").then_some(("FIRN_DRAIN_DELAY", "500ms")));
                    free_port()
                }
                None => {
                    command.arg("serve");
                    port
                }
            };
            members.push(Member::spawn(name, command, own_port, scratch.path(), own_clocks)?);
        }
        members.iter_mut().try_for_each(|member| member.process.await_ready().map(drop))?;
        servers.iter().for_each(|servers| servers.broker.await_queues_saved());
        let ports =
            |name| members.iter().filter(|member| member.name == name).map(|member| member.port).collect();
        let upstreams = Upstreams {
            id_gen: ports("firn-id-gen"),
            redirect: ports("firn-redirect"),
            analytics: ports("firn-analytics"),
        };
        let gateway = servers.as_ref().map(|_| Gateway::start(port, &upstreams)).transpose()?;
        let api = Api::new(&format!("http://{}", loopback(port)), &key);
        Ok(Self { api, port, members, _gateway: gateway, servers, journal, data, _scratch: scratch })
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

    pub fn save_logs(&self) -> Result<PathBuf> {
        let folder = tempfile::Builder::new().prefix("firn-chaos-").tempdir()?.keep();
        for member in &self.members {
            std::fs::write(folder.join(format!("{}-{}.log", member.name, member.port)), member.output())?;
        }
        Ok(folder)
    }
}
