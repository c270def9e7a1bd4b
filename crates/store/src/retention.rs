//! What the replicas agree on before a click is deleted, which is the one step that cannot be redone.
//!
//! Each replica reports its clock and its `--click-retention`, and a report stands for a day. The earliest clock and
//! the longest retention among them decide. That day, and the pace of erasing, are measured in the installation's
//! *uptime*, which comes from monotonic clocks, so no wall clock can hurry them.

use std::time::{Duration, Instant};

use firn_core::UnixMillis;
use firn_core::stats::Quarter;
use serde::{Deserialize, Serialize};

use crate::clicks::Expiry;
use crate::registry::Record;
use crate::{Result, Store, Swap};

const HOUR: i64 = 3_600_000;
const DAY: i64 = 24 * HOUR;
/// At most one day of clicks is erased in this much uptime. It is less than a day, so that a backlog shrinks.
const ERASE_EVERY: i64 = 20 * HOUR;
const NAME: &str = "clicks";

/// Its serde form is stored. All times are in milliseconds. It is in no backup, so a restored store waits a day anew.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Agreement {
    /// For how long some replica has been running.
    uptime: i64,
    /// The reports of the last day, oldest first, summed up by the hour of uptime.
    hours: Vec<Reports>,
    erase_before: UnixMillis,
    /// The uptime at which `erase_before` last moved.
    erased_at: i64,
}

/// A clock is held as its distance from the uptime, so that it runs on after its replica has gone.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Reports {
    hour: i64,
    earliest_clock: i64,
    latest_clock: i64,
    longest_retention: i64,
}

/// What one replica says.
#[derive(Debug, Clone, Copy)]
pub struct Report {
    pub now: UnixMillis,
    pub retention: Duration,
}

/// What follows from the reports.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Terms {
    /// By every report, earlier clicks have expired. `None` until there is a whole day of reports.
    pub keep_from: Option<UnixMillis>,
    pub latest_clock: UnixMillis,
    pub longest_retention: Duration,
    pub expiry: Expiry,
}

impl Record for Agreement {
    const KIND: &'static str = "retention";
    fn name(&self) -> String {
        NAME.into()
    }
}

impl Agreement {
    /// `oldest_day` is the start of the first day that has single clicks.
    pub fn hear(&mut self, report: Report, uptime: Duration, oldest_day: Option<UnixMillis>) -> Terms {
        self.uptime = self.uptime.max(millis(uptime));
        let (hour, clock) = (self.uptime / HOUR, report.now.0 - self.uptime);
        let own = Reports {
            hour,
            earliest_clock: clock,
            latest_clock: clock,
            longest_retention: millis(report.retention),
        };
        let longest_before = self.hours.iter().copied().fold(own, Reports::with).longest_retention;
        match self.hours.last_mut().filter(|last| last.hour == hour) {
            Some(last) => *last = own.with(*last),
            None => self.hours.push(own),
        }
        self.hours.retain(|reports| (reports.hour + 1) * HOUR + DAY > self.uptime);

        let all = self.hours.iter().copied().fold(own, Reports::with);
        let earliest_clock = UnixMillis(self.uptime + all.earliest_clock);
        let keep_from =
            (self.uptime >= DAY).then(|| UnixMillis((earliest_clock.0 - all.longest_retention).max(0)));
        if let Some((keep_from, oldest_day)) = keep_from.zip(oldest_day) {
            self.advance(keep_from, oldest_day, longest_before - all.longest_retention);
        }
        Terms {
            keep_from,
            latest_clock: UnixMillis(self.uptime + all.latest_clock),
            longest_retention: Duration::from_millis(all.longest_retention.unsigned_abs()),
            expiry: Expiry {
                erase_before: self.erase_before.min(keep_from.unwrap_or_default()),
                forget_until: if keep_from.is_some() { earliest_clock } else { UnixMillis(0) },
            },
        }
    }

    /// Takes the oldest day when its turn has come, and all that a shorter retention has just given up.
    fn advance(&mut self, keep_from: UnixMillis, oldest_day: UnixMillis, shortened_by: i64) {
        let is_due = self.uptime - self.erased_at >= ERASE_EVERY;
        let reach = UnixMillis(oldest_day.0 + shortened_by + if is_due { DAY } else { 0 });
        let erase_before = Quarter::first_of_day(Quarter::of(reach.min(keep_from)).day()).start();
        if erase_before > oldest_day.max(self.erase_before) {
            (self.erase_before, self.erased_at) = (erase_before, self.uptime);
        }
    }
}

impl Reports {
    fn with(self, other: Self) -> Self {
        Self {
            hour: self.hour,
            earliest_clock: self.earliest_clock.min(other.earliest_clock),
            latest_clock: self.latest_clock.max(other.latest_clock),
            longest_retention: self.longest_retention.max(other.longest_retention),
        }
    }
}

/// Where single clicks begin, for a process with no `--click-retention` of its own. It goes by the latest hour's reports.
pub async fn shown_from(store: &Store) -> Result<Quarter> {
    let agreement = store.registry.get_readable::<Agreement>(NAME).await?.unwrap_or_default();
    let by_setting =
        agreement.hours.last().map(|reports| (UnixMillis::now().0 - reports.longest_retention).max(0));
    Ok(Quarter::at_or_after(UnixMillis(by_setting.unwrap_or(0))).max(store.clicks.kept_from().await?))
}

fn millis(duration: Duration) -> i64 {
    duration.as_millis().min(1 << 56) as i64
}

/// One replica's part in the [`Agreement`].
pub struct Reporter {
    store: Store,
    /// The uptime that it last read, and when. Replicas count on from there, so several make it no faster than one.
    seen: Option<(Duration, Instant)>,
}

impl Reporter {
    pub fn new(store: Store) -> Self {
        Self { store, seen: None }
    }

    pub async fn report(&mut self, retention: Duration) -> Result<Terms> {
        loop {
            let (agreement, revision, terms, read_at) = self.hear(retention).await?;
            if self.store.registry.put(revision, &agreement).await? == Swap::Done {
                self.seen = Some((Duration::from_millis(agreement.uptime.unsigned_abs()), read_at));
                return Ok(terms);
            }
        }
    }

    /// The terms that a report would bring, for a process that does not or cannot report. They let it erase nothing.
    pub async fn without_reporting(&self, retention: Duration) -> Result<Terms> {
        Ok(Terms { expiry: Expiry::default(), ..self.hear(retention).await?.2 })
    }

    /// The agreement with this replica's report in it, its revision, its terms, and when it was read.
    async fn hear(&self, retention: Duration) -> Result<(Agreement, Option<i64>, Terms, Instant)> {
        let oldest_day = self.store.clicks.oldest_day().await?;
        let stored = self.store.registry.get::<Agreement>(NAME).await?;
        let revision = stored.as_ref().map(|stored| stored.revision);
        let mut agreement = stored.map(|stored| stored.record).unwrap_or_default();
        let (now, read_at) = (UnixMillis::now(), Instant::now());
        let uptime = self.seen.map_or(Duration::ZERO, |(uptime, then)| uptime + (read_at - then));
        let terms = agreement.hear(Report { now, retention }, uptime, oldest_day);
        Ok((agreement, revision, terms, read_at))
    }
}
