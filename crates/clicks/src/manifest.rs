//! The manifest: the one row that lists the runs that count. Its serde form is stored, so fields are only added, with defaults.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use firn_core::UnixMillis;
use firn_core::stats::{Quarter, wire};
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::digests::Digest;
use crate::key::Family;
use crate::pins::Pin;
use crate::tables::{Receipt, RunId};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Manifest {
    pub revision: i64,
    /// Those that it had in the stores that it was restored from.
    pub revisions_before: i64,
    /// The inbox is the epochs from `unflushed` to `open`, which are one or two. Writers use `open`.
    #[serde(rename = "unfolded")]
    pub unflushed: i64,
    pub open: i64,
    /// Those of the last flush. They go to their table before the next epoch opens.
    pub receipts: Vec<Receipt>,
    pub rollups: Vec<Run>,
    /// Each lies within a UTC day. A full one moves to that day's archive, which keeps this row small.
    #[serde(rename = "singles")]
    pub raw_clicks: Vec<Run>,
    #[serde(rename = "shelved_days")]
    pub archived_days: BTreeSet<u32>,
    /// The flushes that each archived day's runs lie within, so that the feed need not read every archive.
    pub archived_flushes: BTreeMap<u32, Flushes>,
    /// A restore raises it, so that no later flush has a number that a cursor has passed.
    pub skipped_flushes: i64,
    /// Raw clicks of earlier days have expired.
    pub first_day: u32,
    /// Links were purged in epochs before the first of these, and those before the second are off the disk.
    pub purged_before: i64,
    pub erased_before: i64,
    /// Whether any run holds `imported_clicks`.
    pub has_imports: bool,
    #[serde(rename = "folding")]
    pub flushing: Option<Lease>,
    #[serde(rename = "tidying")]
    pub compacting: Option<Lease>,
    /// Sums of runs of this shard and of others. The next is not begun before `digest_after`.
    pub digests: Vec<Digest>,
    pub digesting: Option<Lease>,
    pub digest_after: UnixMillis,
    /// Runs that no longer count, and since when. They stay a while, for the reads that began before.
    pub retired: Vec<(RunId, UnixMillis)>,
    /// The backups that are reading.
    pub pins: Vec<Pin>,
    /// When the last of them lapses. Programs of schema version 1 know only this.
    pub pinned_until: UnixMillis,
    /// Names the backup that this manifest was restored from.
    pub restored_from: Option<i64>,
    /// A later version's fields.
    #[serde(flatten)]
    pub unknown: serde_json::Map<String, serde_json::Value>,
}

/// A job's right to write runs, and then to make them count. Whoever takes its place retires those runs.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Lease {
    pub first_run: RunId,
    pub runs: i64,
    /// Only spares others from doing the same work: no answer depends on a clock.
    pub until: UnixMillis,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Run {
    pub id: RunId,
    /// Its index follows them.
    pub pages: u32,
    /// Bytes for rollups, and a block's weight for raw clicks.
    pub size: u64,
    /// The times of its oldest and newest click, if it has any.
    pub times: Option<(UnixMillis, UnixMillis)>,
    /// The [`Manifest::age`] at which it began to count.
    pub born: i64,
    /// Only for raw clicks.
    #[serde(default, skip_serializing_if = "is_unnumbered")]
    pub flushes: Flushes,
}

/// The first and the last of some flushes. A shard's are numbered from 1, and all of the first release's are 0.
pub(crate) type Flushes = (i64, i64);

fn is_unnumbered(flushes: &Flushes) -> bool {
    *flushes == (0, 0)
}

impl Manifest {
    pub fn decode(body: Option<Vec<u8>>) -> Result<Self> {
        body.map_or(Ok(Self::default()), |body| Ok(serde_json::from_slice(&wire::unpack(&body)?)?))
    }

    pub fn encode(&self) -> Result<Vec<u8>> {
        Ok(wire::pack(&serde_json::to_vec(self)?))
    }

    pub fn age(&self) -> i64 {
        self.revisions_before + self.revision
    }

    /// The number that the inbox's oldest epoch gets.
    pub fn next_flush(&self) -> i64 {
        self.skipped_flushes + self.unflushed + 1
    }

    /// The first release keeps no such record, so a day that lacks one may hold any flush so far.
    pub fn flushes_of_archive(&self, day: u32) -> Flushes {
        self.archived_flushes.get(&day).copied().unwrap_or((0, self.next_flush() - 1))
    }

    /// Gives each archived day that record, before more flushes widen what it may hold.
    pub fn bound_archives(&mut self) {
        self.archived_flushes =
            self.archived_days.iter().map(|&day| (day, self.flushes_of_archive(day))).collect();
    }

    /// Moves a full run of raw clicks to its day's archive.
    pub fn archive(&mut self, run: &Run) {
        self.raw_clicks.retain(|other| other.id != run.id);
        let is_first = self.archived_days.insert(run.day());
        let (first, last) = if is_first { run.flushes } else { self.flushes_of_archive(run.day()) };
        self.archived_flushes.insert(run.day(), (first.min(run.flushes.0), last.max(run.flushes.1)));
    }

    pub fn retire(&mut self, runs: &[Run]) {
        let stays = |run: &Run| runs.iter().all(|gone| gone.id != run.id);
        self.rollups.retain(stays);
        self.raw_clicks.retain(stays);
        self.retired.extend(runs.iter().map(|run| (run.id, UnixMillis::now())));
    }
}

impl Run {
    pub fn quarters(&self) -> Range<Quarter> {
        quarters(self.times)
    }

    pub fn day(&self) -> u32 {
        self.quarters().start.day()
    }

    pub fn overlaps(&self, range: &Range<Quarter>) -> bool {
        let own = self.quarters();
        own.start.max(range.start) < own.end.min(range.end)
    }

    pub fn coarsest(&self) -> Family {
        coarsest_for(self.times)
    }
}

fn quarters(times: Option<(UnixMillis, UnixMillis)>) -> Range<Quarter> {
    times.map_or(Quarter(0)..Quarter(0), |(oldest, newest)| {
        Quarter::of(oldest)..Quarter(Quarter::of(newest).0 + 1)
    })
}

/// Within one period of a family, the coarser rollups would be copies, so a run leaves them out. Under load, that
/// spares most runs two thirds of their work.
pub(crate) fn coarsest_for(times: Option<(UnixMillis, UnixMillis)>) -> Family {
    let Range { start, end } = quarters(times);
    let holds_all = |family: &Family| end.0 <= family.floor(start).0 + family.period();
    Family::ROLLUPS.into_iter().find(holds_all).unwrap_or(Family::SixteenDays)
}

pub(crate) fn span(times: impl IntoIterator<Item = UnixMillis>) -> Option<(UnixMillis, UnixMillis)> {
    times.into_iter().map(|time| (time, time)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}
