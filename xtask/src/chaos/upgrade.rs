//! A rolling upgrade from a release's own programs, under the fault run's load and referee.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Result, ensure};
use firn_testbed::servers::tools;
use tokio::runtime::Runtime;

use super::ledger::Ledger;
use super::visitors::Visitors;
use super::world::{self, Nodes, Programs, Topology, World};
use super::{release, verdict, writers};

const VISITS_A_SECOND: u32 = 200;
/// Long enough for a fold, so that each mix of versions reads what the other wrote.
const MIXED_FOR: Duration = Duration::from_secs(17);
const REFUSAL: &str = "written by a newer version of Firn";

#[derive(clap::Args)]
pub struct Upgrade {
    /// The release to start from, as git names it
    #[arg(long, default_value = "745dd09")]
    from: String,
    /// A folder that holds that release's four programs [default: they are built]
    #[arg(long, value_name = "FOLDER")]
    programs: Option<PathBuf>,
}

struct Run<'a> {
    world: World,
    ledger: Arc<Ledger>,
    runtime: Runtime,
    old: &'a Programs,
    new: &'a Programs,
}

impl Upgrade {
    pub fn run(self) -> Result<()> {
        let old = release::programs(&self.from, self.programs.clone())?;
        let (new, mut broken) = (world::programs(false)?, 0);
        for topology in Topology::chosen(None) {
            println!("{topology:?}, from {}", self.from);
            let world = World::start(topology, Nodes::ONE, false, &old)?;
            broken += Run { world, ledger: Arc::default(), runtime: Runtime::new()?, old: &old, new: &new }
                .play()?
                .len();
        }
        ensure!(broken == 0, "{broken} promises were broken");
        println!("Every promise held.");
        Ok(())
    }
}

impl Run<'_> {
    fn play(mut self) -> Result<Vec<String>> {
        self.runtime.block_on(writers::add_round(&self.world.api, &self.ledger))?;
        let visitors = Visitors::start(self.world.port, VISITS_A_SECOND, &self.ledger);
        let writers = writers::start(&self.world.api, &self.ledger, 1, &self.runtime);
        self.work("the old version alone")?;
        let outcome = if self.world.servers.is_some() { self.roll() } else { self.replace(0, self.new) };
        let outcome = outcome.and_then(|()| self.work("the new version alone"));
        visitors.stop();
        self.runtime.block_on(futures_util::future::try_join_all(writers))?;
        outcome?;

        let member = &mut self.world.members[0];
        member.replace_with((self.old)(member.name)?)?;
        let refusal = member.process.await_ready().err();
        ensure!(
            refusal.is_some_and(|error| error.to_string().contains(REFUSAL)),
            "the old version still starts"
        );
        println!("  the old version no longer starts");
        self.replace(0, self.new)?;
        self.runtime.block_on(verdict::judge(&self.world.api, &self.world.members, &self.ledger))
    }

    fn roll(&mut self) -> Result<()> {
        self.migrate(&[])?;
        let members = 0..self.world.members.len();
        // A service's replicas are neighbours, so this takes some of each.
        let (first, rest): (Vec<_>, Vec<_>) = members.partition(|number| number % 2 == 0);
        for (numbers, programs, what) in [
            (&first, self.new, "both versions"),
            (&first, self.old, "rolled back"),
            (&rest, self.new, "both versions, the other way round"),
        ] {
            numbers.iter().try_for_each(|&number| self.replace(number, programs))?;
            self.work(what)?;
        }
        first.iter().try_for_each(|&number| self.replace(number, self.new))?;
        self.migrate(&["--finish"])?;
        self.world.grow_shards(3, self.new)?;
        let failed = self.ledger.failed_visits.load(Relaxed);
        ensure!(failed == 0, "{failed} visits failed during the upgrade");
        Ok(())
    }

    fn migrate(&self, flags: &[&str]) -> Result<()> {
        let store = self.world.servers.as_ref().map(|servers| ("FIRN_STORE", &servers.direct));
        let said = tools::run((self.new)("firn")?.arg("migrate").args(flags).envs(store))?;
        said.lines().for_each(|line| println!("  > {line}"));
        Ok(())
    }

    fn replace(&mut self, number: usize, programs: &Programs) -> Result<()> {
        let member = &mut self.world.members[number];
        member.replace_with(programs(member.name)?)?;
        member.process.await_ready()?;
        // The gateway gives a replica that refused it a second's rest.
        sleep(Duration::from_secs(2));
        Ok(())
    }

    fn work(&mut self, what: &str) -> Result<()> {
        println!("  {what}");
        self.runtime.block_on(writers::open_round(&self.world.api, &self.ledger))?;
        sleep(MIXED_FOR);
        self.world.check_alive()
    }
}
