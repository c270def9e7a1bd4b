mod base62;
mod generator;
mod layout;
mod lease;
mod permutation;
mod simulation;

use firn_core::UnixMillis;
use firn_core::snowflake::Layout;
use proptest::test_runner::{Config, RngSeed};

/// With the epoch at 0, a time in these tests is also its timestamp.
const LAYOUT: Layout = Layout::new(UnixMillis(0), 3);

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(62), failure_persistence: None, ..Config::default() }
}
