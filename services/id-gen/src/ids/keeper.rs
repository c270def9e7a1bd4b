//! Wins a worker number, keeps its reservation ahead of the clock, and hands it back at the end.

use std::sync::Arc;
use std::time::{Duration, Instant};

use firn_core::UnixMillis;
use firn_core::error::causes;
use firn_core::snowflake::{Lease, MintError, Node, Obstacle, Terms, WorkerRow};
use firn_runtime::Tasks;
use firn_runtime::health::Health;
use firn_store::workers::WorkerStore;
use firn_store::{StoreError, Swap};
use tokio_util::sync::CancellationToken;

use super::Minter;

const HEALTH_SUBJECT: &str = "worker";
const RENEWALS_PER_LEASE: u32 = 4;
const RETRY: Duration = Duration::from_millis(500);
/// After this a start goes on without a number, since the process may have more to serve than IDs.
const START_WAIT: Duration = Duration::from_secs(20);
const RELEASE_WITHIN: Duration = Duration::from_secs(3);

/// A minter whose reservation is kept up until `tasks` stop. If there is no number to be had, it refuses with the
/// reason, and starts minting when there is one.
pub async fn start_minter(
    terms: Terms,
    rows: Arc<dyn WorkerStore>,
    health: Arc<Health>,
    tasks: &Tasks,
) -> Arc<Minter> {
    let minter = Arc::new(Minter::new(terms.layout));
    health.set_unready(HEALTH_SUBJECT, "waiting for a worker number");
    let mut keeper = Keeper { lease: Lease::new(terms), rows, minter: minter.clone(), health, node: None };
    let pause = tokio::time::timeout(START_WAIT, keeper.acquire()).await.unwrap_or_default();
    let stop = tasks.stop_signal();
    tasks.spawn("keeping the worker number", async move {
        keeper.keep(pause, stop).await;
        Ok(())
    });
    minter
}

struct Keeper {
    lease: Lease,
    rows: Arc<dyn WorkerStore>,
    minter: Arc<Minter>,
    health: Arc<Health>,
    node: Option<Node>,
}

impl Keeper {
    async fn keep(mut self, mut pause: Duration, stop: CancellationToken) {
        let renewing = async {
            loop {
                tokio::select! {
                    () = tokio::time::sleep(pause) => {}
                    () = self.minter.starved.notified(), if self.node.is_some() => {}
                }
                pause = self.acquire().await;
            }
        };
        stop.run_until_cancelled(renewing).await;
        if !matches!(tokio::time::timeout(RELEASE_WITHIN, self.release()).await, Ok(Ok(()))) {
            tracing::warn!("cannot hand back the worker number; it comes free when its lease ends");
        }
    }

    /// Tries until it has a number or knows why not, and says how long to wait before the next round.
    async fn acquire(&mut self) -> Duration {
        loop {
            let longest_pause = match self.round().await {
                Ok(Some(pause)) => return pause,
                Ok(None) => RETRY / 10,
                Err(error) => {
                    tracing::warn!(error = causes(&error), "cannot lease a worker number");
                    RETRY * 2
                }
            };
            tokio::time::sleep(longest_pause.mul_f64(rand::random())).await;
        }
    }

    /// `None` if another process wrote first.
    async fn round(&mut self) -> Result<Option<Duration>, StoreError> {
        let rows = self.read().await?;
        let (now, started) = (UnixMillis::now(), Instant::now());
        let row = match self.lease.propose(&rows, now, rand::random::<u16>().into()) {
            Ok(row) => row,
            Err(obstacle) => return Ok(Some(self.hindered(obstacle, now))),
        };
        if self.rows.swap(&row).await? == Swap::Stale {
            return Ok(None);
        }
        self.won(row);
        // After a slow write, less of the lease is left.
        Ok(Some((self.lease.terms().length / RENEWALS_PER_LEASE).saturating_sub(started.elapsed())))
    }

    fn won(&mut self, row: WorkerRow) {
        let Terms { layout, region, length, .. } = *self.lease.terms();
        if self.node.replace(row.node) != Some(row.node) {
            tracing::info!(region, worker = layout.worker_of(row.node), "leased a worker number");
        }
        self.lease.won(row, &mut self.minter.generator());
        self.minter.set_obstacle(None);
        let hindrance = self.minter.generator().hindrance(UnixMillis::now());
        match hindrance {
            // A shorter step is over before a load balancer would have turned away.
            Some(error @ MintError::ClockBehind { ms })
                if Duration::from_millis(ms.unsigned_abs()) > length =>
            {
                self.health.set_unready(HEALTH_SUBJECT, error);
            }
            _ => self.health.set_ready(HEALTH_SUBJECT),
        }
    }

    fn hindered(&mut self, obstacle: Obstacle, now: UnixMillis) -> Duration {
        let pause = match obstacle {
            Obstacle::SetAside { until, .. } => RETRY.min(Duration::from_millis(until.0.abs_diff(now.0))),
            _ => RETRY,
        };
        self.node = None;
        // Anyone may read /readyz, so it names no host.
        match &obstacle {
            Obstacle::Held { worker, .. } => {
                self.health
                    .set_unready(HEALTH_SUBJECT, format!("worker {worker} is held by another process"));
            }
            _ => self.health.set_unready(HEALTH_SUBJECT, &obstacle),
        }
        // The clock's reading would make each of these news.
        let is_news = |known: &Obstacle| match (known, &obstacle) {
            (Obstacle::Time(_), Obstacle::Time(_)) => false,
            _ => *known != obstacle,
        };
        if self.minter.set_obstacle(Some(obstacle.clone())).as_ref().is_none_or(is_news) {
            tracing::error!(error = %obstacle, "waiting for a worker number");
        }
        pause
    }

    async fn release(&mut self) -> Result<(), StoreError> {
        let rows = self.read().await?;
        let row = self.lease.release(&rows, &mut self.minter.generator());
        match row {
            // If it is stale, the number is someone else's or its lease will end.
            Some(row) => self.rows.swap(&row).await.map(drop),
            None => Ok(()),
        }
    }

    async fn read(&self) -> Result<Vec<WorkerRow>, StoreError> {
        if self.lease.needs_rows() { self.rows.all().await } else { Ok(Vec::new()) }
    }
}
