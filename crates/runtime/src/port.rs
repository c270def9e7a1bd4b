//! A port that is taken at once, so that a clash shows at the start, and opened when there is something to answer.

use std::net::{SocketAddr, TcpListener};
use std::os::fd::{AsFd, OwnedFd};

use anyhow::{Context, Result};
use tokio::net::TcpSocket;

const BACKLOG: i32 = 4096;

pub(crate) struct Port {
    socket: OwnedFd,
    pub address: SocketAddr,
    flag: &'static str,
}

impl Port {
    pub fn bind(wanted: SocketAddr, flag: &'static str, is_open: bool) -> Result<Self> {
        let bind = || {
            let socket = if wanted.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
            socket.set_reuseaddr(cfg!(unix))?;
            socket.bind(wanted)?;
            std::io::Result::Ok(Self {
                socket: socket.as_fd().try_clone_to_owned()?,
                address: socket.local_addr()?,
                flag,
            })
        };
        let port = bind().with_context(|| refusal(wanted, flag))?;
        is_open.then(|| port.open()).transpose()?;
        tracing::info!(flag, address = %port.address, "listening");
        Ok(port)
    }

    /// It can be repeated, and each listener takes from the same queue.
    pub fn open(&self) -> Result<TcpListener> {
        rustix::net::listen(&self.socket, BACKLOG).with_context(|| refusal(self.address, self.flag))?;
        Ok(self.socket.try_clone()?.into())
    }
}

fn refusal(address: SocketAddr, flag: &str) -> String {
    format!("cannot listen on {address} (choose another address with {flag})")
}
