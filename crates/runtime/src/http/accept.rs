//! Takes connections from a port, and shares them out among the workers.

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tokio_util::task::TaskTracker;
use tokio_util::task::task_tracker::TaskTrackerToken;

/// After an error such as too many open files.
const AGAIN_AFTER: Duration = Duration::from_millis(500);

pub(super) struct Connection {
    pub socket: mio::net::TcpStream,
    pub peer: SocketAddr,
    /// The place of its listener among those that the workers were given.
    pub port: usize,
}

/// A connection with its room under the process's limit, and in its worker's count.
pub(super) type Admitted = (Connection, OwnedSemaphorePermit, TaskTrackerToken);

/// One worker's.
#[derive(Clone)]
pub(super) struct Inbox {
    pub connections: mpsc::UnboundedSender<Admitted>,
    pub open: TaskTracker,
}

/// Gives each connection to the first of the workers that have the fewest.
pub(super) async fn accept(
    listener: TcpListener,
    port: usize,
    room: Arc<Semaphore>,
    inboxes: Vec<Inbox>,
) -> io::Result<()> {
    let listener = register(listener)?;
    while let Ok(place) = room.clone().acquire_owned().await {
        let mut may_be_empty = true;
        let next = |listener: &mio::net::TcpListener| {
            // Linux makes a socket before it finds the queue empty, so a look is cheaper than a try.
            let queue = &mut [PollFd::new(listener, PollFlags::IN)];
            if std::mem::take(&mut may_be_empty) && poll(queue, Some(&Timespec::default())) == Ok(0) {
                return Err(ErrorKind::WouldBlock.into());
            }
            listener.accept()
        };
        match listener.async_io(Interest::READABLE, next).await {
            Ok((socket, peer)) => {
                if let Some(Inbox { connections, open }) = inboxes.iter().min_by_key(|inbox| inbox.open.len())
                {
                    // A worker that has failed is ending the process.
                    let _ = connections.send((Connection { socket, peer, port }, place, open.token()));
                }
            }
            Err(error)
                if matches!(error.kind(), ErrorKind::ConnectionAborted | ErrorKind::ConnectionReset) => {}
            Err(error) => {
                tracing::error!(%error, "cannot accept a connection");
                tokio::time::sleep(AGAIN_AFTER).await;
            }
        }
    }
    Ok(())
}

fn register(listener: TcpListener) -> io::Result<AsyncFd<mio::net::TcpListener>> {
    listener.set_nonblocking(true)?;
    #[cfg(target_os = "linux")]
    wake_for_requests_only(&listener);
    let listener = mio::net::TcpListener::from_std(listener);
    #[expect(unsafe_code, reason = "Tokio's own listener would register every connection")]
    // SAFETY: the listener owns its descriptor, and nothing replaces or closes it.
    Ok(unsafe { AsyncFd::register_with_interest(listener, Interest::READABLE) }?)
}

/// The kernel then holds a connection back until its first bytes arrive, or for a second. A refusal only costs time.
#[cfg(target_os = "linux")]
fn wake_for_requests_only(listener: &TcpListener) {
    use std::os::fd::AsRawFd;

    let seconds: libc::c_int = 1;
    let (value, size) = ((&raw const seconds).cast(), size_of_val(&seconds) as libc::socklen_t);
    #[expect(unsafe_code, reason = "no safe wrapper has this option")]
    // SAFETY: the descriptor is open, and the kernel only reads the `size` bytes of `seconds`.
    let _ = unsafe {
        libc::setsockopt(listener.as_raw_fd(), libc::IPPROTO_TCP, libc::TCP_DEFER_ACCEPT, value, size)
    };
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;
    use crate::port::Port;

    #[tokio::test]
    async fn connections_go_to_the_worker_with_the_fewest_and_wait_at_the_limit() {
        let port = Port::bind("127.0.0.1:0".parse().unwrap(), "--listen", true).unwrap();
        let (listener, address) = (port.open().unwrap(), port.address);
        #[expect(clippy::disallowed_methods, reason = "the limit on connections bounds it")]
        let [(to_first, mut first), (to_second, mut second)] = [(); 2].map(|()| mpsc::unbounded_channel());
        let inboxes =
            [to_first, to_second].map(|connections| Inbox { connections, open: TaskTracker::new() });
        tokio::spawn(accept(listener, 0, Arc::new(Semaphore::new(3)), inboxes.into()));
        let connect = |_| {
            let mut client = std::net::TcpStream::connect(address).unwrap();
            client.write_all(b"GET").unwrap();
            client
        };
        let clients: Vec<_> = (0..4).map(connect).collect();
        let next = async |arrivals: &mut mpsc::UnboundedReceiver<Admitted>| {
            let admitted =
                tokio::time::timeout(Duration::from_secs(10), arrivals.recv()).await.unwrap().unwrap();
            (clients.iter().position(|client| client.local_addr().unwrap() == admitted.0.peer), admitted)
        };

        let [a, b, c] = [next(&mut first).await, next(&mut second).await, next(&mut first).await];
        assert_eq!([a.0, b.0, c.0], [Some(0), Some(1), Some(2)]);
        assert!(a.1.0.socket.nodelay().unwrap());
        tokio::time::sleep(Duration::from_millis(50)).await;
        assert!(first.is_empty() && second.is_empty());
        drop(b);
        assert_eq!(next(&mut second).await.0, Some(3));
    }
}
