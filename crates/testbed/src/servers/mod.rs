//! The servers that Firn talks to, as child processes on loopback with their data in a temporary folder. Starting
//! one blocks until it is ready, and dropping it kills it.

mod cassandra;
mod certificate;
mod collector;
mod etcd;
mod network;
mod pebble;
mod rabbitmq;
mod receiver;
mod relay;
pub mod tools;

use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU16, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use scylla::client::session_builder::SessionBuilder;

pub use cassandra::Cassandra;
pub use certificate::Certificate;
pub use collector::Collector;
pub use etcd::Etcd;
pub use network::{Network, Source};
pub use pebble::Pebble;
pub use rabbitmq::{RabbitMq, TestBroker};
pub use receiver::{Received, Receiver, Reply};
pub use relay::Relay;

use crate::Process;

const START_WITHIN: Duration = Duration::from_secs(240);

/// For a server that cannot take port 0, or must come back on the same port. It is below the range that the system
/// hands out, so no outgoing connection takes it meanwhile.
pub fn free_port() -> u16 {
    const PORTS: std::ops::Range<u16> = 20_000..32_000;
    static NEXT: LazyLock<AtomicU16> =
        LazyLock::new(|| AtomicU16::new(rand::random_range(PORTS) - PORTS.start));
    loop {
        let port = PORTS.start + NEXT.fetch_add(1, Ordering::Relaxed) % (PORTS.end - PORTS.start);
        if TcpListener::bind(loopback(port)).is_ok() {
            return port;
        }
    }
}

pub fn loopback(port: u16) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, port).into()
}

pub fn await_port(process: &mut Process, address: SocketAddr) -> Result<()> {
    let deadline = Instant::now() + START_WITHIN;
    while TcpStream::connect(address).is_err() {
        let is_starting = process.is_running() && Instant::now() < deadline;
        ensure!(is_starting, "nothing came to listen on {address}:\n{}", process.output());
        std::thread::sleep(Duration::from_millis(50));
    }
    Ok(())
}

/// Runs one statement in the keyspace of a `--store` address, as an operator would.
pub async fn execute_cql(store: &str, statement: &str) -> Result<()> {
    let (hosts, keyspace) = store.trim_start_matches("scylla://").split_once('/').context("no keyspace")?;
    let session =
        SessionBuilder::new().known_nodes(hosts.split(',')).use_keyspace(keyspace, false).build().await?;
    session.query_unpaged(statement, ()).await?;
    Ok(())
}
