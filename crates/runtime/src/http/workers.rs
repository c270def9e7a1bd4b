//! The threads that serve connections. The first of them also accepts. actix's own server does that on a further
//! thread, and waking a worker from there costs more than a redirect.

use std::net::TcpListener;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use futures_util::future::LocalBoxFuture;
use tokio::runtime::{Builder, LocalOptions};
use tokio::sync::{Semaphore, mpsc, oneshot};
use tokio::task::spawn_local;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::accept::{Admitted, Connection, Inbox, accept};
use crate::Tasks;

const DRAIN_WITHIN: Duration = Duration::from_secs(15);
/// Shared out among the workers.
const BLOCKING_THREADS: usize = 512;

/// Serves one connection to its end.
pub(super) type Serve = Box<dyn Fn(Connection) -> LocalBoxFuture<'static, ()>>;

pub(crate) struct Workers {
    stop: CancellationToken,
    running: TaskTracker,
}

impl Workers {
    /// `prepare` runs on each worker. Its token is cancelled when that worker should take no further request.
    pub(super) fn start(
        listeners: Vec<TcpListener>,
        count: NonZeroUsize,
        max_connections: usize,
        tasks: &Tasks,
        prepare: impl AsyncFnOnce(CancellationToken) -> Result<Serve> + Clone + Send + 'static,
    ) -> Result<Self> {
        let workers = Self { stop: CancellationToken::new(), running: TaskTracker::new() };
        let new_inbox = |_| {
            #[expect(clippy::disallowed_methods, reason = "the limit on connections bounds it")]
            let ((connections, arrivals), open) = (mpsc::unbounded_channel(), TaskTracker::new());
            (Inbox { connections, open: open.clone() }, (arrivals, open))
        };
        let (inboxes, ends): (Vec<_>, Vec<_>) = (0..count.get()).map(new_inbox).unzip();
        let room = Arc::new(Semaphore::new(max_connections));
        let mut acceptors = Vec::new();
        for (port, listener) in listeners.into_iter().enumerate() {
            let (stop, accepting) =
                (workers.stop.clone(), accept(listener, port, room.clone(), inboxes.clone()));
            acceptors.push(async move { stop.run_until_cancelled(accepting).await.unwrap_or(Ok(())) });
        }
        for (number, (arrivals, open)) in ends.into_iter().enumerate() {
            let (acceptors, prepare) = (std::mem::take(&mut acceptors), prepare.clone());
            let (running, (ended, end)) = (workers.running.token(), oneshot::channel());
            let work = async move || {
                let draining = CancellationToken::new();
                let serve = prepare(draining.clone()).await?;
                // As tasks, which the runtime wakes with no system call.
                let serving = spawn_local(serve_all(arrivals, serve));
                spawn_local(futures_util::future::try_join_all(acceptors)).await??;
                serving.await?;
                draining.cancel();
                open.close();
                let _ = tokio::time::timeout(DRAIN_WITHIN, open.wait()).await;
                anyhow::Ok(())
            };
            std::thread::Builder::new().name(format!("firn-http-{number}")).spawn(move || {
                let mut builder = Builder::new_current_thread();
                builder.enable_all().max_blocking_threads(BLOCKING_THREADS.div_ceil(count.get()));
                let runtime = builder.build_local(LocalOptions::default());
                let outcome =
                    runtime.map(|runtime| (runtime.block_on(work()), runtime.shutdown_background()).0);
                let _ = ended.send(outcome);
                drop(running);
            })?;
            tasks.spawn("an HTTP worker", async move { end.await?? });
        }
        Ok(workers)
    }

    /// Closes the ports and the idle connections, and waits for the requests in progress.
    pub(crate) async fn stop(self) {
        self.stop.cancel();
        self.running.close();
        self.running.wait().await;
    }
}

/// Ends when the ports have closed.
async fn serve_all(mut arrivals: mpsc::UnboundedReceiver<Admitted>, serve: Serve) {
    while let Some((connection, place, counted)) = arrivals.recv().await {
        let served = serve(connection);
        spawn_local(async move {
            served.await;
            drop((place, counted));
        });
    }
}
