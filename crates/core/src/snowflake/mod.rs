//! Snowflake IDs. No ID is issued twice, for two reasons: a [`Generator`] never goes back in time, and it mints only
//! in a span of time that its process has won on a worker's row, which no other process can win again.

mod generator;
mod layout;
mod lease;
mod permutation;
mod worker;

pub use generator::{Generator, MAX_STEP_BACK_MS, MintError, Run};
pub use layout::{IDS_PER_MS, Layout, NODE_BITS, Node, Parts, TimeError, parse_base62_id, parse_id};
pub use lease::{Lease, Obstacle, Terms};
pub use permutation::Permutation;
pub use worker::{Holder, WorkerRow};
