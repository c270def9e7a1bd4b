//! Three datacenters of one Cassandra node each, two of them with a broker and the services. Regions are cut off, lost
//! and healed, while visitors and writers go on in both.

mod contest;
mod probe;

use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::Result;
use firn_testbed::random_key;
use firn_testbed::servers::{Cassandra, Network, RabbitMq, tools};
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use tokio::runtime::Runtime;

use self::probe::Probe;
use super::ledger::Ledger;
use super::visitors::Visitors;
use super::world::{Programs, World};
use super::{verdict, writers};

const DATACENTERS: [&str; 3] = ["east", "west", "north"];
/// The first so many have services.
const SERVED: usize = 2;
const REPLICAS: [(&str, usize); 3] = [("firn-id-gen", 1), ("firn-redirect", 1), ("firn-analytics", 1)];
/// Longer than a worker's lease, and than the time between two flushes.
const OUTLASTS_LEASES: Duration = Duration::from_secs(20);

#[derive(Debug, Clone, Copy, PartialEq)]
enum Fault {
    CutOff,
    /// Its services are also killed meanwhile, and have to start without the other regions.
    CutOffAndRestarted,
    /// Its node, its broker and its services are killed.
    Lost,
}

const DECK: [(Fault, usize); 4] =
    [(Fault::CutOff, 1), (Fault::CutOffAndRestarted, 0), (Fault::Lost, 1), (Fault::Lost, 2)];

/// The fields are dropped in order, so processes end before what they use.
struct Regions {
    worlds: Vec<World>,
    brokers: Vec<RabbitMq>,
    store: Cassandra,
    network: Network,
}

/// Answers with the promises that were broken.
pub fn trial(programs: &Programs, seed: u64, faults: usize, rate: u32) -> Result<Vec<String>> {
    let (runtime, ledger, mut regions) =
        (Runtime::new()?, Arc::new(Ledger::default()), Regions::start(programs)?);
    let apis: Vec<_> = regions.worlds.iter().map(|world| world.api.clone()).collect();
    runtime.block_on(writers::add_round(&apis[0], &ledger))?;
    let (mut visitors, mut tasks) = (Vec::new(), Vec::new());
    for (world, number) in regions.worlds.iter().zip(0..) {
        visitors.push(Visitors::start(world.port, rate / SERVED as u32, &ledger));
        tasks.extend(writers::start(&world.api, &ledger, seed + 100 * number, &runtime));
    }
    let contest = runtime.spawn(contest::race_for_codes(apis.clone(), ledger.clone()));

    let (mut deck, began) = (DECK, Instant::now());
    deck.shuffle(&mut StdRng::seed_from_u64(seed));
    for (number, (fault, region)) in deck.into_iter().cycle().take(faults.max(DECK.len())).enumerate() {
        println!("  {:>5.0} s  {}: {fault:?}", began.elapsed().as_secs_f64(), DATACENTERS[region]);
        let probe = runtime.block_on(Probe::prepare(&apis, &ledger))?;
        let limit = runtime.block_on(contest::spend_a_limit(apis.clone(), ledger.clone()))?;
        regions.begin(fault, region)?;
        sleep(OUTLASTS_LEASES);
        for own in (0..SERVED).filter(|&own| fault != Fault::Lost || own != region) {
            let unreachable = (0..SERVED).filter(|&other| other != own && [own, other].contains(&region));
            let unreachable: Vec<_> = unreachable.map(|other| DATACENTERS[other]).collect();
            for failure in runtime.block_on(probe.check(own, own != region, &unreachable)) {
                ledger.broke(format!(
                    "while {} was {fault:?}, {}: {failure:#}",
                    DATACENTERS[region], DATACENTERS[own]
                ));
            }
        }
        regions.end(fault, region)?;
        regions.worlds.iter_mut().try_for_each(World::check_alive)?;
        // From each region in turn, so each is seen to write again.
        runtime.block_on(writers::open_round(&apis[number % SERVED], &ledger))?;
        runtime.block_on(limit.finish())?;
    }
    visitors.into_iter().for_each(Visitors::stop);
    runtime.block_on(futures_util::future::try_join_all(tasks))?;
    println!("  {} codes were raced for and won", runtime.block_on(contest)?);

    let mut broken = Vec::new();
    for (world, name) in regions.worlds.iter().zip(DATACENTERS) {
        println!("  As {name} sees it:");
        if let Err(error) =
            runtime.block_on(verdict::within(async || probe::names_as_stale(&world.api, "", &[]).await))
        {
            ledger.broke(format!("{name}, when all was healed: {error:#}"));
        }
        broken.extend(runtime.block_on(verdict::judge(&world.api, &world.members, &ledger))?);
    }
    Ok(broken)
}

impl Regions {
    fn start(programs: &Programs) -> Result<Self> {
        let network = Network::new()?;
        let store = Cassandra::in_regions(&DATACENTERS, &network)?;
        tools::run(programs("firn")?.args([
            "migrate",
            "--store",
            &format!("scylla://{}/chaos", store.hosts()),
        ]))?;
        let (mut regions, key) =
            (Self { worlds: Vec::new(), brokers: Vec::new(), store, network }, random_key());
        for (region, datacenter) in (0..).zip(&DATACENTERS[..SERVED]) {
            let (broker, host) = (RabbitMq::start()?, regions.store.hosts_from(region, &regions.network)?);
            let variables = [
                ("FIRN_STORE", format!("scylla://{host}/chaos?datacenter={datacenter}")),
                ("FIRN_BROKER", broker.url()),
                ("FIRN_REGION", region.to_string()),
            ];
            regions.brokers.push(broker);
            regions.worlds.push(World::of(&REPLICAS, &variables, &key, false, programs)?);
        }
        regions.brokers[0].await_queues_saved();
        Ok(regions)
    }

    fn begin(&mut self, fault: Fault, region: usize) -> Result<()> {
        let members = self.worlds.get_mut(region).map(|world| &mut world.members).into_iter().flatten();
        if fault == Fault::Lost {
            self.store.kill(region);
            self.brokers.get_mut(region).into_iter().for_each(RabbitMq::kill);
            members.for_each(|member| member.process.kill());
            return Ok(());
        }
        self.network.cut_off(Some(region as u8));
        if fault == Fault::CutOffAndRestarted {
            sleep(OUTLASTS_LEASES / 4);
            members.into_iter().try_for_each(|member| member.respawn())?;
        }
        Ok(())
    }

    fn end(&mut self, fault: Fault, region: usize) -> Result<()> {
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
}
