//! Real servers and real Firn processes, for tests, benchmarks and development. Everything listens on loopback.
//!
//! A test that needs a server is `#[ignore]`d and says so in its path: `on_cql`, `on_amqp`, `on_etcd`, `in_cluster` or
//! `in_browser`. `cargo xtask test` starts the servers and then runs those tests too.

#![allow(clippy::unwrap_used, reason = "a test that cannot be set up has failed")]

mod api;
mod app;
pub mod cluster;
mod dump;
mod process;
pub mod servers;
mod stores;
mod usage;

use std::path::Path;
use std::time::{Duration, Instant};

pub use api::{Answer, Api, BROWSER};
pub use app::{AppBuilder, TestApp};
pub use process::{Process, Signal, cargo, program, release_program};
pub use stores::{Backend, TestStore, settle_retention};

pub fn workspace_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// A name that no other test uses, in this run or an earlier one. It is a valid code, tag and host label.
pub fn unique(stem: &str) -> String {
    format!("{stem}-{:012x}", rand::random::<u64>() >> 16)
}

/// An admin key that could not be guessed.
pub fn random_key() -> String {
    hex::encode(rand::random::<[u8; 32]>())
}

/// Waits for `probe` to be `Ok`. Its last error is shown if it never is.
pub async fn eventually<T, E: std::fmt::Debug>(what: &str, probe: impl AsyncFnMut() -> Result<T, E>) -> T {
    let outcome = until(Instant::now() + Duration::from_secs(90), probe).await;
    outcome.unwrap_or_else(|last| panic!("gave up waiting for {what}; last seen: {last:?}"))
}

/// The first `Ok` of `probe`, or its first error that was begun after the deadline.
pub async fn until<T, E>(deadline: Instant, mut probe: impl AsyncFnMut() -> Result<T, E>) -> Result<T, E> {
    loop {
        let is_last = Instant::now() >= deadline;
        match probe().await {
            Err(_) if !is_last => tokio::time::sleep(Duration::from_millis(50)).await,
            outcome => return outcome,
        }
    }
}
