//! One process. Each step is the stretch between two waits, so a pause or a crash can fall between any two.

use firn_core::UnixMillis;
use firn_core::snowflake::{Generator, Lease, Terms, WorkerRow};
use rand::RngExt;
use rand::rngs::SmallRng;

use super::world::{LEASE_MS, Store};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Bug {
    MintsPastTheReservation,
    TrustsAnUnconfirmedWrite,
    HandsBackUsedTime,
    NeverRetries,
}

enum Stage {
    Resting { until: i64 },
    Read(Vec<WorkerRow>),
    Proposed(WorkerRow),
    Confirmed(WorkerRow),
}

pub struct Process {
    pub generator: Generator,
    /// Its clock, less the true time.
    pub skew: i64,
    pub paused_until: i64,
    lease: Lease,
    stage: Stage,
    bug: Option<Bug>,
}

impl Process {
    pub fn start(terms: Terms, skew: i64, bug: Option<Bug>) -> Self {
        let (generator, stage) = (Generator::new(terms.layout), Stage::Resting { until: 0 });
        Self { generator, skew, paused_until: 0, lease: Lease::new(terms), stage, bug }
    }

    pub fn clock(&self, time: i64) -> UnixMillis {
        UnixMillis(time + self.skew)
    }

    pub fn keep_lease(&mut self, time: i64, store: &mut Store, dice: &mut SmallRng) {
        let rest = |ms: i64| Stage::Resting { until: time.saturating_add(ms) };
        self.stage = match std::mem::replace(&mut self.stage, rest(0)) {
            resting @ Stage::Resting { until } if time < until => resting,
            Stage::Resting { .. } if !self.lease.needs_rows() => Stage::Read(Vec::new()),
            Stage::Resting { .. } => store.read(dice).map_or(rest(1), Stage::Read),
            Stage::Read(rows) => self
                .lease
                .propose(&rows, self.clock(time), dice.random_range(0..16))
                .map_or(rest(2), Stage::Proposed),
            Stage::Proposed(row) => match (store.swap(&row, dice), self.bug) {
                (Some(true), _) | (None, Some(Bug::TrustsAnUnconfirmedWrite)) => Stage::Confirmed(row),
                (None, Some(Bug::NeverRetries)) => rest(i64::MAX),
                _ => rest(1),
            },
            Stage::Confirmed(row) => {
                self.lease.won(row.clone(), &mut self.generator);
                if self.bug == Some(Bug::MintsPastTheReservation) {
                    self.generator.reserve(&WorkerRow { reserved_until: UnixMillis(i64::MAX), ..row });
                }
                rest(LEASE_MS / 4)
            }
        };
    }

    /// As after SIGTERM, which may come in the middle of a round.
    pub fn stop(&mut self, store: &mut Store, dice: &mut SmallRng) {
        let Some(rows) = store.read(dice) else { return };
        if self.bug == Some(Bug::HandsBackUsedTime) {
            self.generator = Generator::new(self.lease.terms().layout);
        }
        if let Some(row) = self.lease.release(&rows, &mut self.generator) {
            store.swap(&row, dice);
        }
    }
}
