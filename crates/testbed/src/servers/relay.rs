//! A TCP relay on loopback, which makes an outage an ordinary test.

use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};

use anyhow::{Context, Result};
use tokio::io::{self, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use tokio::sync::watch;

use super::free_port;

pub struct Relay {
    addresses: Vec<SocketAddr>,
    state: watch::Sender<State>,
    /// Its own, so that it goes on while the test's thread blocks.
    runtime: Option<Runtime>,
}

#[derive(Clone, Copy, Default)]
struct State {
    flow: Flow,
    /// A connection ends when this grows, however short the cut.
    cuts: u32,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Flow {
    #[default]
    Open,
    Stalled,
    NoReplies,
    Cut,
}

impl Relay {
    /// `hosts` is `host:port[,host:port…]`. Each is relayed from its own loopback address, all on one port: that is
    /// where a CQL driver looks for the nodes that it hears of.
    pub fn to(hosts: &str) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let (state, port, mut addresses) = (watch::Sender::default(), free_port(), Vec::new());
        for host in hosts.split(',') {
            let target = host.to_socket_addrs()?.find(SocketAddr::is_ipv4).context("no IPv4 address")?;
            let ip = if target.ip().is_loopback() { target.ip() } else { Ipv4Addr::LOCALHOST.into() };
            let listener = std::net::TcpListener::bind((ip, port))?;
            listener.set_nonblocking(true)?;
            addresses.push(listener.local_addr()?);
            runtime.spawn(accept(listener, target, state.subscribe()));
        }
        Ok(Self { addresses, state, runtime: Some(runtime) })
    }

    /// What to use instead of the hosts that it was given.
    pub fn hosts(&self) -> String {
        self.addresses.iter().map(ToString::to_string).collect::<Vec<_>>().join(",")
    }

    /// Ends every connection, and each new one at once, as when a server has died.
    pub fn cut(&self) {
        self.state.send_modify(|state| *state = State { flow: Flow::Cut, cuts: state.cuts + 1 });
    }

    /// Holds every byte and ends nothing, as when a server is paused or a network is split.
    pub fn stall(&self) {
        self.state.send_modify(|state| state.flow = Flow::Stalled);
    }

    /// Requests still reach the server, and what it answers is lost. Cut before restoring, or a connection would go
    /// on with a hole in it.
    pub fn drop_replies(&self) {
        self.state.send_modify(|state| state.flow = Flow::NoReplies);
    }

    pub fn restore(&self) {
        self.state.send_modify(|state| state.flow = Flow::Open);
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

async fn accept(
    listener: std::net::TcpListener,
    target: SocketAddr,
    state: watch::Receiver<State>,
) -> io::Result<()> {
    let listener = TcpListener::from_std(listener)?;
    loop {
        let (client, _) = listener.accept().await?;
        let now = *state.borrow();
        if now.flow != Flow::Cut {
            tokio::spawn(relay(client, target, now.cuts, state.clone()));
        }
    }
}

async fn relay(
    client: TcpStream,
    target: SocketAddr,
    cuts: u32,
    mut state: watch::Receiver<State>,
) -> io::Result<()> {
    let carrying = carry(client, target, state.clone(), |state, is_reply| match state.flow {
        Flow::Open => Some(true),
        Flow::NoReplies => Some(!is_reply),
        Flow::Stalled | Flow::Cut => None,
    });
    tokio::select! {
        biased;
        _ = state.wait_for(|state| state.cuts != cuts) => Ok(()),
        ended = carrying => ended,
    }
}

/// `passes` is told whether bytes are a reply. It passes them on, drops them, or with `None` holds them.
pub(super) async fn carry<S>(
    mut client: TcpStream,
    target: SocketAddr,
    state: watch::Receiver<S>,
    passes: impl Fn(&S, bool) -> Option<bool>,
) -> io::Result<()> {
    let mut server = TcpStream::connect(target).await?;
    client.set_nodelay(true).and(server.set_nodelay(true))?;
    let ((from_client, to_client), (from_server, to_server)) = (client.split(), server.split());
    let up = copy(from_client, to_server, state.clone(), |state| passes(state, false));
    let down = copy(from_server, to_client, state, |state| passes(state, true));
    tokio::try_join!(up, down).map(drop)
}

async fn copy<S>(
    mut from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
    mut state: watch::Receiver<S>,
    passes: impl Fn(&S) -> Option<bool>,
) -> io::Result<()> {
    let mut buffer = vec![0; 64 << 10];
    loop {
        let length = from.read(&mut buffer).await?;
        let verdict =
            passes(&*state.wait_for(|state| passes(state).is_some()).await.map_err(io::Error::other)?);
        if length == 0 {
            return to.shutdown().await;
        }
        if verdict == Some(true) {
            to.write_all(&buffer[..length]).await?;
        }
    }
}
