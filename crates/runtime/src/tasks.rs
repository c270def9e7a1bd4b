//! The owner of all background work. It runs on the main runtime, since HTTP workers come and go.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

#[derive(Clone)]
pub struct Tasks {
    runtime: Handle,
    tracker: TaskTracker,
    stop: CancellationToken,
    failed: CancellationToken,
    failure: Arc<Mutex<Option<anyhow::Error>>>,
}

impl Tasks {
    /// On the runtime of the caller.
    pub fn here() -> Self {
        Self {
            runtime: Handle::current(),
            tracker: TaskTracker::new(),
            stop: CancellationToken::new(),
            failed: CancellationToken::new(),
            failure: Arc::default(),
        }
    }

    /// The task is awaited at shutdown, so it must end soon after [`Tasks::stop_signal`] is cancelled. An error or a
    /// panic ends the program: a server that has silently lost a part is worse than one that restarts.
    pub fn spawn(&self, name: &'static str, task: impl Future<Output = anyhow::Result<()>> + Send + 'static) {
        let (failed, failure) = (self.failed.clone(), self.failure.clone());
        let watched = async move {
            let outcome = AssertUnwindSafe(task).catch_unwind().await;
            if let Err(error) = outcome.unwrap_or_else(|_| Err(anyhow::anyhow!("it panicked"))) {
                failure.lock().get_or_insert(error.context(format!("{name} failed")));
                failed.cancel();
            }
        };
        self.tracker.spawn_on(watched.boxed(), &self.runtime);
    }

    /// For a task that can be dropped at any await, as it is at shutdown.
    pub fn spawn_until_stop(
        &self,
        name: &'static str,
        task: impl Future<Output = anyhow::Result<()>> + Send + 'static,
    ) {
        let stop = self.stop_signal();
        self.spawn(name, async move { stop.run_until_cancelled(task).await.unwrap_or(Ok(())) });
    }

    /// Cancelled after every service has drained.
    pub fn stop_signal(&self) -> CancellationToken {
        self.stop.clone()
    }

    pub(crate) async fn failure(&self) -> anyhow::Error {
        self.failed.cancelled().await;
        self.failure.lock().take().unwrap_or_else(|| anyhow::anyhow!("a background task failed"))
    }

    pub async fn stop(&self, within: Duration) {
        self.stop.cancel();
        self.tracker.close();
        if tokio::time::timeout(within, self.tracker.wait()).await.is_err() {
            tracing::warn!(tasks = self.tracker.len(), "some background work did not end in time");
        }
    }
}
