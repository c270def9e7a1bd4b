//! More than Firn can do, one kind at a time, while steady visitors go on. Their links must keep redirecting and be
//! counted, memory must stay bounded, and what cannot be served must be refused.

mod connections;
mod floods;
mod guesses;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Result, ensure};
use tokio::runtime::Runtime;

use super::ledger::Ledger;
use super::visitors::Visitors;
use super::world::{self, Nodes, Programs, Topology, World};
use super::{verdict, writers};

const MEMORY_MIB: u64 = 300;
const HOT_VISITS_A_SECOND: u32 = 100;

#[derive(clap::Args)]
pub struct Overload {
    /// Run only this topology [default: both]
    #[arg(long)]
    only: Option<Topology>,
    /// Run only the kinds with this word in their name, such as `store` [default: all]
    #[arg(long, value_name = "WORD", default_value = "", hide_default_value = true)]
    kind: String,
    /// Distinct unknown codes to ask for
    #[arg(long, default_value_t = 1_000_000)]
    codes: usize,
    /// Run optimised programs
    #[arg(long)]
    release: bool,
}

/// What a kind of overload works with.
struct Scene<'a> {
    world: &'a World,
    ledger: &'a Ledger,
    runtime: &'a Runtime,
    codes: usize,
}

/// It answers with what it saw, or fails with what Firn did wrong.
type Kind = fn(&Scene<'_>) -> Result<String>;

const KINDS: [(&str, Kind); 5] = [
    ("slow and idle connections, and bodies that never end", connections::dawdle),
    ("unknown codes", floods::scan),
    ("a stampede on a cold link", floods::stampede),
    ("guessed passwords", guesses::guess),
    ("ten times what the store can take", floods::swamp_the_store),
];

impl Overload {
    pub fn run(self) -> Result<()> {
        let (programs, mut broken) = (world::programs(self.release)?, 0);
        for topology in Topology::chosen(self.only) {
            println!("{topology:?}");
            broken += self.trial(topology, &programs)?.len();
        }
        ensure!(broken == 0, "{broken} promises were broken");
        println!("Every promise held.");
        Ok(())
    }

    fn trial(&self, topology: Topology, programs: &Programs) -> Result<Vec<String>> {
        let (runtime, ledger) = (Runtime::new()?, Arc::new(Ledger::default()));
        let mut world = World::start(topology, Nodes::ONE, false, programs)?;
        runtime.block_on(writers::add_round(&world.api, &ledger))?;
        let visitors = Visitors::start(world.port, HOT_VISITS_A_SECOND, &ledger);
        for (name, kind) in KINDS.into_iter().filter(|(name, _)| name.contains(&self.kind)) {
            match kind(&Scene { world: &world, ledger: &ledger, runtime: &runtime, codes: self.codes }) {
                Ok(seen) => println!("  {name}: {seen}"),
                Err(error) => ledger.broke(format!("{name}: {error:#}")),
            }
            world.check_alive()?;
            match ledger.failed_visits.swap(0, Relaxed) {
                0 => {}
                failed => ledger.broke(format!("{name}: {failed} visits to hot links failed")),
            }
        }
        visitors.stop();
        for member in &world.members {
            let peak = member.process.peak_mib()?;
            println!("  {:<15} peaked at {peak} MiB", member.name);
            if peak > MEMORY_MIB {
                ledger.broke(format!("{} held more than {MEMORY_MIB} MiB", member.name));
            }
        }
        runtime.block_on(verdict::judge(&world.api, &world.members, &ledger))
    }
}
