//! The regions' servers and services, and what an operator or a fault does to them.

use std::thread::sleep;
use std::time::Duration;

use anyhow::Result;
use firn_testbed::random_key;
use firn_testbed::servers::{Cassandra, Network, RabbitMq, tools};
use futures_util::TryStreamExt;
use scylla::client::session::Session;
use scylla::client::session_builder::SessionBuilder;
use scylla::statement::{Consistency, Statement};
use scylla::value::Row;

use crate::chaos::world::{Programs, World};

pub const DATACENTERS: [&str; 3] = ["east", "west", "north"];
const REPLICAS: [(&str, usize); 3] = [("firn-id-gen", 1), ("firn-redirect", 1), ("firn-analytics", 1)];
const KILLED_AFTER: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Fault {
    CutOff,
    /// Its services are also killed meanwhile, and have to start without the other regions.
    CutOffAndRestarted,
    /// Its node, its broker and its services are killed.
    Lost,
}

/// The fields are dropped in order, so processes end before what they use.
pub struct Regions<'a> {
    /// Of the first datacenters.
    pub worlds: Vec<World>,
    brokers: Vec<RabbitMq>,
    operator: Session,
    store: Cassandra,
    network: Network,
    programs: &'a Programs,
    key: String,
}

impl<'a> Regions<'a> {
    /// The keyspace is in the first datacenter alone, and so are the services.
    pub async fn start(programs: &'a Programs) -> Result<Self> {
        let network = Network::new()?;
        let store = Cassandra::in_regions(&DATACENTERS, &network)?;
        let operator = SessionBuilder::new()
            .known_nodes(store.hosts().split(','))
            .prefer_datacenter(DATACENTERS[0].into());
        let (operator, key) = (operator.build().await?, random_key());
        let mut regions =
            Self { worlds: Vec::new(), brokers: Vec::new(), operator, store, network, programs, key };
        regions.replicate("CREATE", &DATACENTERS[..1]).await?;
        regions.firn(&["migrate"])?;
        regions.serve_next()?;
        Ok(regions)
    }

    /// Gives the keyspace its copies in each further datacenter, one at a time.
    pub async fn spread(&self) -> Result<()> {
        for count in 2..=DATACENTERS.len() {
            self.replicate("ALTER", &DATACENTERS[..count]).await?;
            self.operator.refresh_metadata().await?;
            // A read of all copies mends those that differ.
            let cluster = self.operator.get_cluster_state();
            for table in cluster.get_keyspace("chaos").into_iter().flat_map(|keyspace| keyspace.tables.keys())
            {
                let mut select = Statement::new(format!("SELECT * FROM chaos.{table}")).with_page_size(100);
                select.set_consistency(Consistency::All);
                self.operator
                    .query_iter(select, ())
                    .await?
                    .rows_stream::<Row>()?
                    .try_for_each(async |_| Ok(()))
                    .await?;
            }
        }
        Ok(())
    }

    /// Starts a broker and the services in the next datacenter.
    pub fn serve_next(&mut self) -> Result<()> {
        let (region, broker) = (self.worlds.len(), RabbitMq::start()?);
        let host = self.store.hosts_from(region as u8, &self.network)?;
        let variables = [
            ("FIRN_STORE", format!("scylla://{host}/chaos?datacenter={}", DATACENTERS[region])),
            ("FIRN_BROKER", broker.url()),
            ("FIRN_REGION", region.to_string()),
        ];
        self.worlds.push(World::of(&REPLICAS, &variables, &self.key, false, self.programs)?);
        broker.await_queues_saved();
        self.brokers.push(broker);
        Ok(())
    }

    /// Takes the last region that has services away for good.
    pub async fn remove_last(&mut self) -> Result<()> {
        self.worlds.pop();
        let (region, mut others) = (self.worlds.len(), DATACENTERS.to_vec());
        let gone = others.remove(region);
        self.replicate("ALTER", &others).await?;
        self.store.kill(region);
        println!("{}", self.firn(&["shards", "release", gone])?);
        Ok(())
    }

    pub fn begin(&mut self, fault: Fault, region: usize) -> Result<()> {
        let mut members = self.worlds.get_mut(region).map(|world| &mut world.members).into_iter().flatten();
        if fault == Fault::Lost {
            self.store.kill(region);
            self.brokers.get_mut(region).into_iter().for_each(RabbitMq::kill);
            members.for_each(|member| member.process.kill());
            return Ok(());
        }
        self.network.cut_off(Some(region as u8));
        if fault == Fault::CutOffAndRestarted {
            sleep(KILLED_AFTER);
            members.try_for_each(|member| member.respawn())?;
        }
        Ok(())
    }

    pub fn end(&mut self, fault: Fault, region: usize) -> Result<()> {
        self.network.cut_off(None);
        if fault == Fault::Lost {
            self.store.restart(region)?;
            self.brokers.get_mut(region).into_iter().try_for_each(RabbitMq::restart)?;
            let mut members =
                self.worlds.get_mut(region).map(|world| &mut world.members).into_iter().flatten();
            members.try_for_each(|member| member.respawn())?;
        }
        Ok(())
    }

    /// Runs a command in the first datacenter.
    pub fn firn(&self, arguments: &[&str]) -> Result<String> {
        let store = format!("scylla://{}/chaos?datacenter={}", self.store.hosts(), DATACENTERS[0]);
        tools::run((self.programs)("firn")?.args(arguments).env("FIRN_STORE", store))
    }

    async fn replicate(&self, verb: &str, datacenters: &[&str]) -> Result<()> {
        let copies: String = datacenters.iter().map(|name| format!(", '{name}': 1")).collect();
        let change = format!(
            "{verb} KEYSPACE chaos WITH replication = {{'class': 'NetworkTopologyStrategy'{copies}}}"
        );
        Ok(self.operator.query_unpaged(change, ()).await.map(drop)?)
    }
}
