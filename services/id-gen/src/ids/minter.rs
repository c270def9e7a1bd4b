//! The generator, shared between threads and set to the system's clock. Minting makes no network call.

use std::time::{Duration, Instant};

use firn_core::snowflake::{Generator, Layout, MintError, Obstacle, Run, TimeError};
use firn_core::{Id, UnixMillis};
use opentelemetry::KeyValue;
use opentelemetry::metrics::Counter;
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::Notify;

/// How long a caller waits for a reservation that is on its way.
const RESERVATION_WAIT: Duration = Duration::from_secs(2);
const LOOK_AGAIN: Duration = Duration::from_millis(10);
const LOG_EVERY: Duration = Duration::from_secs(5);
const REASONS: [&str; 4] = ["clock_behind", "no_worker", "clock_before_epoch", "time_used_up"];

pub struct Minter {
    generator: Mutex<Generator>,
    obstacle: Mutex<Option<Obstacle>>,
    /// Rung when the reservation has run out early, as it does if the clock jumps ahead.
    pub(super) starved: Notify,
    logged_at: Mutex<Option<Instant>>,
    minted: Counter<u64>,
    refusals: Counter<u64>,
}

/// Why no ID can be minted now.
#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
pub(crate) struct NotMinted {
    /// As the metric labels it.
    pub reason: &'static str,
    cause: String,
    /// When it is known how long that will last.
    pub wait: Option<Duration>,
}

impl Minter {
    pub(super) fn new(layout: Layout) -> Self {
        let meter = opentelemetry::global::meter("firn");
        let minted = meter.u64_counter("firn.ids.minted").with_description("IDs minted").build();
        let refusals =
            meter.u64_counter("firn.ids.refusals").with_description("Calls that were refused an ID").build();
        minted.add(0, &[]);
        for reason in REASONS {
            refusals.add(0, &[KeyValue::new("reason", reason)]);
        }
        Self {
            generator: Mutex::new(Generator::new(layout)),
            obstacle: Mutex::default(),
            starved: Notify::new(),
            logged_at: Mutex::default(),
            minted,
            refusals,
        }
    }

    pub(crate) async fn mint(&self) -> Result<Id, NotMinted> {
        Ok(self.run(1).await?.first)
    }

    /// In rising order.
    pub(crate) async fn mint_many(&self, count: usize) -> Result<Vec<Id>, NotMinted> {
        let mut ids = Vec::with_capacity(count);
        while ids.len() < count {
            ids.extend(self.run(count - ids.len()).await?.ids());
        }
        Ok(ids)
    }

    pub(super) fn generator(&self) -> MutexGuard<'_, Generator> {
        self.generator.lock()
    }

    /// Says why there is no reservation, and answers with the earlier reason.
    pub(super) fn set_obstacle(&self, obstacle: Option<Obstacle>) -> Option<Obstacle> {
        std::mem::replace(&mut self.obstacle.lock(), obstacle)
    }

    async fn run(&self, wanted: usize) -> Result<Run, NotMinted> {
        let mut waited = Duration::ZERO;
        loop {
            // The clock is read under the lock, or a thread that was held up would seem to see it step back.
            let outcome = self.generator.lock().mint(UnixMillis::now(), wanted);
            match outcome {
                Ok(run) => {
                    self.minted.add(run.count.into(), &[]);
                    return Ok(run);
                }
                // A timer would overshoot by up to a millisecond, and so halve the rate.
                Err(MintError::WaitUntil(_)) => tokio::task::yield_now().await,
                Err(MintError::NotReserved) if waited < RESERVATION_WAIT && self.may_be_reserved_soon() => {
                    self.starved.notify_waiters();
                    tokio::time::sleep(LOOK_AGAIN).await;
                    waited += LOOK_AGAIN;
                }
                Err(error) => return Err(self.refuse(error)),
            }
        }
    }

    fn may_be_reserved_soon(&self) -> bool {
        match *self.obstacle.lock() {
            None => true,
            Some(Obstacle::SetAside { until, .. }) => until < UnixMillis::now() + RESERVATION_WAIT,
            Some(_) => false,
        }
    }

    fn refuse(&self, error: MintError) -> NotMinted {
        let [clock_behind, no_worker, before_epoch, used_up] = REASONS;
        let (reason, cause, wait) = match error {
            MintError::ClockBehind { ms } => {
                (clock_behind, error.to_string(), Some(Duration::from_millis(ms.unsigned_abs())))
            }
            MintError::Time(TimeError::BeforeEpoch { .. }) => (before_epoch, error.to_string(), None),
            MintError::Time(TimeError::UsedUp { .. }) => (used_up, error.to_string(), None),
            MintError::NotReserved | MintError::WaitUntil(_) => {
                let cause = self.obstacle.lock().as_ref().map(ToString::to_string);
                let silent = "the lease on the worker number has run out, as its store is not answering";
                (no_worker, cause.unwrap_or(silent.into()), None)
            }
        };
        self.refusals.add(1, &[KeyValue::new("reason", reason)]);
        let mut logged_at = self.logged_at.lock();
        if logged_at.is_none_or(|time| time.elapsed() >= LOG_EVERY) {
            *logged_at = Some(Instant::now());
            tracing::error!(reason, error = cause, "refusing to mint IDs");
        }
        NotMinted { reason, cause, wait }
    }
}

#[cfg(test)]
mod tests {
    use actix_web::ResponseError;
    use firn_core::snowflake::{Node, WorkerRow};

    use super::*;

    fn reserved_from(layout: Layout, from: UnixMillis) -> Minter {
        let minter = Minter::new(layout);
        let row =
            WorkerRow { reserved_from: from, reserved_until: layout.end(), ..WorkerRow::unused(Node(0)) };
        minter.generator().reserve(&row);
        minter
    }

    #[tokio::test]
    async fn a_clock_that_is_a_little_behind_is_waited_for() {
        let from = UnixMillis::now() + Duration::from_millis(5);
        let id = reserved_from(Layout::DEFAULT, from).next().await.unwrap();
        assert!((from..=UnixMillis::now()).contains(&Layout::DEFAULT.decode(id).timestamp));
    }

    #[tokio::test]
    async fn a_clock_that_is_far_behind_is_refused_with_the_time_to_wait() {
        let minter = reserved_from(Layout::DEFAULT, UnixMillis::now() + Duration::from_secs(3600));
        let problem = minter.next().await.unwrap_err();
        assert_eq!((problem.status().as_u16(), problem.code()), (503, "clock_behind"));
        let response = problem.error_response();
        let wait: u32 = response.headers().get("retry-after").unwrap().to_str().unwrap().parse().unwrap();
        assert!((3000..=3600).contains(&wait), "{wait}");
    }

    #[tokio::test]
    async fn the_end_of_the_41_bits_is_named() {
        let minter = reserved_from(Layout::new(UnixMillis(-(1 << 41)), 3), UnixMillis(0));
        let problem = minter.next().await.unwrap_err();
        assert_eq!(problem.code(), "time_used_up");
        assert!(problem.to_string().contains("used up at 1970-01-01T00:00:00Z"), "{problem}");
    }
}
