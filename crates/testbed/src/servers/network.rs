//! The network between regions, as relays on loopback, so that a region can be cut off without root.

use std::net::{Ipv4Addr, SocketAddr};

use anyhow::Result;
use tokio::io;
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use tokio::sync::watch;

use super::relay::carry;

/// Regions are numbered from 0.
pub struct Network {
    cut_off: watch::Sender<Option<u8>>,
    runtime: Option<Runtime>,
}

/// Where a route's connections come from.
#[derive(Clone, Copy)]
pub enum Source {
    Region(u8),
    /// A Cassandra node names its own address in its first bytes, and that address ends in its region's number plus 1.
    CassandraNode,
}

impl Network {
    pub fn new() -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        Ok(Self { cut_off: watch::Sender::new(None), runtime: Some(runtime) })
    }

    /// The address at which other nodes reach the Cassandra node of a region.
    pub fn public_ip(region: u8) -> Ipv4Addr {
        Ipv4Addr::new(127, 0, 1, region + 1)
    }

    /// Carries connections from `address` to `target`, which is in the region `to`.
    pub fn route(&self, from: Source, address: SocketAddr, to: u8, target: SocketAddr) -> Result<()> {
        let (listener, cut_off) = (std::net::TcpListener::bind(address)?, self.cut_off.subscribe());
        listener.set_nonblocking(true)?;
        self.runtime.as_ref().unwrap().spawn(async move {
            let listener = TcpListener::from_std(listener)?;
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(connect(client, from, to, target, cut_off.clone()));
            }
            io::Result::Ok(())
        });
        Ok(())
    }

    /// Holds every byte between this region and the others, until another is named. `None` heals the network.
    pub fn cut_off(&self, region: Option<u8>) {
        self.cut_off.send_replace(region);
    }
}

impl Drop for Network {
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

async fn connect(
    client: TcpStream,
    from: Source,
    to: u8,
    target: SocketAddr,
    cut_off: watch::Receiver<Option<u8>>,
) -> io::Result<()> {
    let from = match from {
        Source::Region(region) => region,
        Source::CassandraNode => {
            // A magic number, flags, a length, and then the address.
            let mut hello = [0; 13];
            while (1..hello.len()).contains(&client.peek(&mut hello).await?) {
                tokio::task::yield_now().await;
            }
            hello[12].wrapping_sub(1)
        }
    };
    let is_open = move |cut_off: &Option<u8>| (*cut_off == Some(from)) == (*cut_off == Some(to));
    carry(client, target, cut_off, move |cut_off, _| is_open(cut_off).then_some(true)).await
}
