//! An installation grows to three datacenters of one Cassandra node each, two of them with a broker and the services.
//! Regions are then cut off, lost and healed, while visitors and writers go on in both. Last, one is removed.

mod contest;
mod layout;
mod probe;

use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use tokio::runtime::Runtime;

use self::layout::{DATACENTERS, Fault, Regions};
use self::probe::Probe;
use super::ledger::Ledger;
use super::visitors::Visitors;
use super::world::{Programs, World};
use super::{verdict, writers};

/// The first so many datacenters have services.
const SERVED: usize = 2;
/// Longer than a worker's lease, and than the time between two flushes.
const OUTLASTS_LEASES: Duration = Duration::from_secs(20);
const DECK: [(Fault, usize); 4] =
    [(Fault::CutOff, 1), (Fault::CutOffAndRestarted, 0), (Fault::Lost, 1), (Fault::Lost, 2)];

/// Answers with the promises that were broken.
pub fn trial(programs: &Programs, seed: u64, faults: usize, rate: u32) -> Result<Vec<String>> {
    let (runtime, ledger) = (Runtime::new()?, Arc::new(Ledger::default()));
    let mut regions = runtime.block_on(Regions::start(programs))?;
    runtime.block_on(writers::add_round(&regions.worlds[0].api, &ledger))?;
    let (mut visitors, mut tasks) = (Vec::new(), Vec::new());
    let mut add_load = |world: &World| {
        visitors.push(Visitors::start(world.port, rate / SERVED as u32, &ledger));
        tasks.extend(writers::start(&world.api, &ledger, seed + tasks.len() as u64, &runtime));
    };
    add_load(&regions.worlds[0]);
    runtime.block_on(regions.spread())?;
    regions.serve_next()?;
    add_load(&regions.worlds[1]);
    // The first release has no such command.
    let has_shards = regions.firn(&["shards"]).is_ok();
    if has_shards {
        let listed = runtime.block_on(verdict::within(async || {
            let listed = regions.firn(&["shards", "--json"])?;
            let items = serde_json::from_str::<serde_json::Value>(&listed)?["items"].take();
            ensure!((0..=SERVED).all(|owner| items[owner]["shards"] == 1), "a region has no shard: {listed}");
            regions.firn(&["shards"])
        }));
        println!("{}", listed?);
    }
    let apis: Vec<_> = regions.worlds.iter().map(|world| world.api.clone()).collect();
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

    let judge = |world: &World, view: &str| {
        println!("  As {view} sees it:");
        let is_whole = verdict::within(async || probe::names_as_stale(&world.api, "", &[]).await);
        if let Err(error) = runtime.block_on(is_whole) {
            ledger.broke(format!("{view}, when all was healed: {error:#}"));
        }
        runtime.block_on(verdict::judge(&world.api, &world.members, &ledger))
    };
    let mut broken = Vec::new();
    for (world, name) in regions.worlds.iter().zip(DATACENTERS) {
        broken.extend(judge(world, name)?);
    }
    if has_shards {
        runtime.block_on(regions.remove_last())?;
        broken.extend(judge(&regions.worlds[0], "the region that is left")?);
    }
    Ok(broken)
}
