//! A port that is taken at once, so that a clash shows at the start, and opened when there is something to answer.

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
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
        // `[::]` means every address: those of IPv4 too, and those alone on a machine without IPv6.
        let is_everywhere = wanted.ip() == Ipv6Addr::UNSPECIFIED;
        let lacks_ipv6 = is_everywhere && TcpSocket::new_v6().is_err();
        let wanted = if lacks_ipv6 { (Ipv4Addr::UNSPECIFIED, wanted.port()).into() } else { wanted };
        let bind = || {
            let socket = if wanted.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
            if is_everywhere && !lacks_ipv6 {
                rustix::net::sockopt::set_ipv6_v6only(&socket, false)?;
            }
            socket.set_reuseaddr(cfg!(unix))?;
            // Each connection inherits it.
            socket.set_nodelay(true)?;
            socket.bind(wanted)?;
            io::Result::Ok(Self {
                socket: socket.as_fd().try_clone_to_owned()?,
                address: socket.local_addr()?,
                flag,
            })
        };
        let port = bind().map_err(|error| {
            let refusal = match error.kind() {
                ErrorKind::PermissionDenied => format!(
                    "cannot listen on {wanted}: a port below 1024 needs root or CAP_NET_BIND_SERVICE (or choose another with {flag})"
                ),
                _ => refusal(wanted, flag),
            };
            anyhow::Error::new(error).context(refusal)
        })?;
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
