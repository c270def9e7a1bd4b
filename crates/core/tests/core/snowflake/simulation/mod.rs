//! The real generator and lease, driven through seeded schedules of faults. `FIRN_SCHEDULES` sets how many.

mod process;
mod world;

use process::Bug;
use world::{Failure, World};

const QUICK: u64 = 500;

fn first_failure(schedules: u64, bug: Option<Bug>) -> Option<(u64, Failure)> {
    (0..schedules).find_map(|seed| Some((seed, World::new(seed, bug).run().err()?)))
}

#[test]
fn no_schedule_repeats_an_id_and_minting_resumes_when_the_faults_end() {
    let schedules = std::env::var("FIRN_SCHEDULES").map_or(QUICK, |count| count.parse().unwrap());
    assert_eq!(first_failure(schedules, None), None, "the number is the seed");
}

#[test]
fn the_simulation_catches_planted_bugs() {
    for bug in [Bug::MintsPastTheReservation, Bug::TrustsAnUnconfirmedWrite, Bug::HandsBackUsedTime] {
        let found = first_failure(QUICK, Some(bug));
        assert!(matches!(found, Some((_, Failure::Duplicate(_)))), "{bug:?} gave {found:?}");
    }
    let found = first_failure(QUICK, Some(Bug::NeverRetries));
    assert!(matches!(found, Some((_, Failure::Stuck { .. }))), "{found:?}");
}
