//! Wins a worker number, keeps its reservation ahead of the clock, and hands it back at the end.

use std::sync::Arc;
use std::time::Duration;

use firn_core::UnixMillis;
use firn_core::snowflake::{Lease, Node, Obstacle, WorkerRow};
use firn_runtime::api::problem::causes;
use firn_runtime::health::Health;
use firn_store::workers::WorkerStore;
use firn_store::{StoreError, Swap};
use tokio_util::sync::CancellationToken;

use super::Minter;

const HEALTH_SUBJECT: &str = "worker";
const RENEWALS_PER_LEASE: u32 = 4;
const RETRY: Duration = Duration::from_millis(500);
const RELEASE_WITHIN: Duration = Duration::from_secs(3);

pub(super) struct Keeper {
    pub lease: Lease,
    pub rows: Arc<dyn WorkerStore>,
    pub minter: Arc<Minter>,
    pub health: Arc<Health>,
    pub node: Option<Node>,
}

impl Keeper {
    /// Tries until it has a number or knows why not, and says how long to wait before the next round.
    pub async fn settle(&mut self) -> Duration {
        loop {
            match self.round().await {
                Ok(Some(pause)) => return pause,
                Ok(None) => {}
                Err(error) => {
                    tracing::warn!(error = causes(&error), "cannot lease a worker number");
                    tokio::time::sleep(RETRY.mul_f64(rand::random_range(0.5..1.5))).await;
                }
            }
        }
    }

    pub async fn keep(mut self, mut pause: Duration, stop: CancellationToken) {
        let renewing = async {
            loop {
                tokio::time::sleep(pause).await;
                pause = self.settle().await;
            }
        };
        stop.run_until_cancelled(renewing).await;
        if !matches!(tokio::time::timeout(RELEASE_WITHIN, self.release()).await, Ok(Ok(()))) {
            tracing::warn!("cannot hand back the worker number; it comes free when its lease ends");
        }
    }

    /// `None` if another process wrote first.
    async fn round(&mut self) -> Result<Option<Duration>, StoreError> {
        let rows = self.read().await?;
        let now = UnixMillis::now();
        let row = match self.lease.propose(&rows, now, rand::random::<u16>().into()) {
            Ok(row) => row,
            Err(obstacle) => return Ok(Some(self.hindered(obstacle, now))),
        };
        if self.rows.swap(&row).await? == Swap::Stale {
            return Ok(None);
        }
        let (layout, length) = (self.lease.terms().layout, self.lease.terms().length);
        if self.node.replace(row.node) != Some(row.node) {
            let (region, worker) = (layout.region_of(row.node), layout.worker_of(row.node));
            tracing::info!(region, worker, "leased a worker number");
        }
        // After a slow write, less of the lease is left.
        let spent = Duration::from_millis(UnixMillis::now().0.abs_diff(now.0));
        self.lease.won(row, &mut self.minter.generator());
        self.minter.set_obstacle(None);
        self.health.set_ready(HEALTH_SUBJECT);
        Ok(Some((length / RENEWALS_PER_LEASE).saturating_sub(spent)))
    }

    fn hindered(&mut self, obstacle: Obstacle, now: UnixMillis) -> Duration {
        self.node = None;
        self.health.set_unready(HEALTH_SUBJECT, &obstacle);
        if self.minter.set_obstacle(Some(obstacle.clone())) {
            tracing::error!(error = %obstacle, "waiting for a worker number");
        }
        match obstacle {
            Obstacle::SetAside { until, .. } => RETRY.min(Duration::from_millis(until.0.abs_diff(now.0))),
            _ => RETRY,
        }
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
