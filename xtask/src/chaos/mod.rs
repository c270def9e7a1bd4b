//! Runs the real programs under steady load and seeded faults, while a referee that is never killed notes what it was
//! told. When the faults end, the referee holds Firn to its promises.

mod disk;
mod faults;
mod kubernetes;
mod ledger;
mod marks;
mod member;
mod overload;
mod plant;
mod regions;
mod release;
mod schedule;
mod subscribers;
mod upgrade;
mod verdict;
mod visitors;
mod world;
mod writers;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, ensure};
use rand::SeedableRng;
use rand::rngs::StdRng;
use tokio::runtime::Runtime;

use faults::Injector;
pub use kubernetes::Kubernetes;
use ledger::Ledger;
pub use overload::Overload;
use plant::Bug;
use subscribers::Subscribers;
pub use upgrade::Upgrade;
use visitors::Visitors;
use world::{Nodes, Programs, Topology, World};

#[derive(clap::Args)]
pub struct Chaos {
    /// Fixes the faults, their order and their lengths [default: drawn, and printed]
    #[arg(long)]
    seed: Option<u64>,
    /// Run only this topology [default: both]
    #[arg(long)]
    only: Option<Topology>,
    /// Go on until this many faults have fired in each topology [default: each kind once]
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    faults: usize,
    /// And until this many redirects have been answered in each
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    redirects: u64,
    /// Redirects to ask for a second
    #[arg(long, default_value_t = 400)]
    rate: u32,
    /// With 3, at replication 3, the store's faults hit one node
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=3))]
    nodes: u8,
    /// With 3, the broker's faults hit one node of a cluster
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=3))]
    broker_nodes: u8,
    /// Run three datacenters instead, and cut off, lose and heal whole regions
    #[arg(long, conflicts_with_all = ["only", "nodes", "broker_nodes", "plant", "redirects"])]
    regions: bool,
    /// Run the programs of this release, as git names it
    #[arg(long, value_name = "RELEASE", requires = "regions", conflicts_with = "release")]
    of: Option<String>,
    /// A folder that holds that release's four programs [default: they are built]
    #[arg(long, value_name = "FOLDER", requires = "of")]
    programs: Option<PathBuf>,
    /// Run optimised programs
    #[arg(long, conflicts_with = "plant")]
    release: bool,
    /// Build the programs with this bug in them, and fail unless the referee catches it
    #[arg(long)]
    plant: Option<Bug>,
    /// Fail if this machine cannot inject some kind of fault
    #[arg(long)]
    all: bool,
}

impl Chaos {
    pub fn run(self) -> Result<()> {
        disk::enter_own_mounts()?;
        let seed = self.seed.unwrap_or_else(|| rand::random::<u32>().into());
        let programs = match &self.of {
            Some(release) => release::programs(release, self.programs.clone())?,
            None => self.plant.map_or_else(|| world::programs(self.release), Bug::build)?,
        };
        let only = self.plant.map(|_| Topology::Cluster).or(self.only);
        let mut broken = Vec::new();
        if self.regions {
            println!("Regions, seed {seed}");
            broken = regions::trial(&programs, seed, self.faults, self.rate)?;
        }
        for topology in Topology::chosen(only).into_iter().filter(|_| !self.regions) {
            println!("{topology:?}, seed {seed}");
            broken.extend(self.trial(topology, &programs, seed)?);
        }
        match self.plant {
            Some(bug) => ensure!(
                broken.iter().any(|promise| promise.contains(bug.symptom())),
                "the referee missed {bug:?}"
            ),
            None => ensure!(broken.is_empty(), "{} promises were broken, with seed {seed}", broken.len()),
        }
        println!(
            "{}",
            if self.plant.is_some() { "The planted bug was caught." } else { "Every promise held." }
        );
        Ok(())
    }

    /// Answers with the promises that were broken.
    fn trial(&self, topology: Topology, programs: &Programs, seed: u64) -> Result<Vec<String>> {
        let mut deck = self.plant.map_or_else(|| schedule::deck(topology), Bug::rounds);
        for reason in schedule::leave_out_impossible(&mut deck) {
            ensure!(!self.all, "{reason}");
            println!("  left out: {reason}");
        }
        let (runtime, ledger, began) = (Runtime::new()?, Arc::new(Ledger::default()), Instant::now());
        let mut world =
            World::start(topology, Nodes { store: self.nodes, broker: self.broker_nodes }, true, programs)?;
        runtime.block_on(world.settle_retention())?;
        let subscribers = runtime.block_on(Subscribers::start(&world.api))?;
        runtime.block_on(writers::add_round(&world.api, &ledger))?;
        let visitors = Visitors::start(world.port, self.rate, &ledger);
        let writers = writers::start(&world.api, &ledger, seed, &runtime);

        let (mut random, mut fired) = (StdRng::seed_from_u64(seed), BTreeMap::<String, usize>::new());
        let mut rounds = schedule::endless(&deck, seed).enumerate();
        let mut is_enough = false;
        while !is_enough && let Some((number, round)) = rounds.next() {
            println!("  {:>5.0} s  {round}", began.elapsed().as_secs_f64());
            Injector { world: &mut world, ledger: &ledger, runtime: &runtime, random: &mut random }
                .play(round)?;
            round.faults().for_each(|fault| *fired.entry(fault).or_default() += 1);
            world.check_alive()?;
            if let Err(error) = runtime.block_on(writers::open_round(&world.api, &ledger)) {
                ledger.broke(format!("service did not come back after {round}: {error:#}"));
                break;
            }
            // So the shards grow while clicks flow, and while journals and queues still hold older batches.
            if number % 4 == 0 && number < 16 {
                runtime.block_on(verdict::within(async || world.grow_shards(2 + number / 4, programs)))?;
            }
            is_enough = number + 1 >= deck.len()
                && fired.values().sum::<usize>() >= self.faults
                && ledger.answered() >= self.redirects;
        }
        visitors.stop();
        runtime.block_on(futures_util::future::try_join_all(writers))?;

        fired.iter().for_each(|(fault, times)| println!("  {times:>5} × {fault}"));
        println!("  {:>5} faults in {:.0} s", fired.values().sum::<usize>(), began.elapsed().as_secs_f64());
        let mut broken = runtime.block_on(verdict::judge(&world.api, &world.members, &ledger))?;
        broken.extend(runtime.block_on(subscribers.judge(&world.api, &ledger))?);
        Ok(broken)
    }
}
