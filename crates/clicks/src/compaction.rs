//! Compaction and expiry: merges small runs, and deletes what is no longer needed. Every step can be cut short and done again.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use firn_core::UnixMillis;
use firn_core::stats::Quarter;

use crate::Result;
use crate::job::Job;
use crate::manifest::{Manifest, Run};
use crate::raw_clicks::{self, FULL_RUN};
use crate::worker::Worker;
use crate::{Expiry, erase, merge};

/// This many runs of about one size are merged into one.
const FAN_IN: usize = 8;
/// A run of rollups with this many bytes is merged no further, which bounds the time and room that a merge takes.
pub(crate) const FULL_ROLLUPS: u64 = 256 << 20;
/// How long a read may go on using a run that no longer counts.
const GRACE: Duration = Duration::from_secs(120);

enum Task {
    /// Makes readers and new backups stop looking before this day.
    Hide(u32),
    Erase,
    MergeRollups(Vec<Run>),
    MergeRawClicks(Vec<Run>),
    Archive(Vec<Run>),
    Expire(u32),
}

impl Worker {
    pub fn compact(&self, now: UnixMillis, expiry: Expiry) -> Result<()> {
        let (first_day, mut erase_after) = (Quarter::of(expiry.erase_before).day(), Instant::now());
        loop {
            self.delete_retired(now)?;
            let (mut task, began) = (None, Instant::now());
            let choose = |manifest: &mut Manifest| {
                task = next_task(manifest, now, first_day, erase_after <= began);
                task.is_some()
            };
            let begun = Job::begin(self, now, |manifest| &mut manifest.compacting, choose)?;
            let (Some((job, manifest)), Some(task)) = (begun, task) else { return Ok(()) };
            let is_erasing = matches!(task, Task::Erase);
            self.carry_out(task, job, &manifest)?;
            if is_erasing {
                // Purges can come without end, and get half of the time at most.
                erase_after = Instant::now() + began.elapsed();
            }
        }
    }

    fn carry_out(&self, task: Task, mut job: Job<'_>, manifest: &Manifest) -> Result<()> {
        match task {
            Task::Hide(day) => {
                job.commit(&[], &[], |manifest| manifest.first_day = manifest.first_day.max(day))
            }
            Task::Erase => {
                erase::erase(&mut job, manifest)?;
                job.commit(&[], &[], |now| now.erased_before = manifest.purged_before)
            }
            Task::MergeRollups(runs) => {
                let merged = merge::merge_rollups(&mut job, &runs)?;
                job.commit(merged.as_slice(), &[], |manifest| manifest.retire(&runs))
            }
            Task::MergeRawClicks(runs) => {
                let merged = raw_clicks::merge(&mut job, &runs)?;
                job.commit(&[], &merged, |manifest| manifest.retire(&runs))
            }
            Task::Archive(runs) => {
                for run in &runs {
                    self.wait(self.tables.archive_run(run.day(), run.id, serde_json::to_string(run)?))?;
                }
                job.commit(&[], &[], |manifest| runs.iter().for_each(|run| manifest.archive(run)))
            }
            Task::Expire(day) => {
                let runs = self.runs_of_day(manifest, day)?;
                for run in &runs {
                    job.keep_lease()?;
                    self.wait(self.tables.drop_run(run.id))?;
                }
                self.wait(self.tables.drop_archive(day))?;
                tracing::info!(
                    day = %Quarter::first_of_day(day).start(),
                    about_clicks = runs.iter().map(|run| run.size).sum::<u64>(),
                    "erased a day of single clicks that had passed the retention"
                );
                job.commit(&[], &[], |manifest| {
                    manifest.raw_clicks.retain(|run| runs.iter().all(|expired| expired.id != run.id));
                    manifest.archived_days.remove(&day);
                })
            }
        }
    }

    fn delete_retired(&self, now: UnixMillis) -> Result<()> {
        let manifest = self.manifest()?;
        // A time from far ahead was written by a wild clock, and would keep the run until then.
        let is_wild = |since| since > now + GRACE * 30;
        let is_due = |&(run, since): &(_, UnixMillis)| {
            let is_free =
                (since + GRACE <= now || is_wild(since)) && !manifest.pins_run_of(since + GRACE, now);
            is_free.then_some(run)
        };
        let due: Vec<_> = manifest.retired.iter().filter_map(is_due).collect();
        if due.is_empty() {
            return Ok(());
        }
        due.iter().try_for_each(|&run| self.wait(self.tables.drop_run(run)))?;
        let forget = |manifest: &mut Manifest| {
            manifest.retired.retain(|(run, _)| !due.contains(run));
            Some(())
        };
        self.change_manifest(forget).map(drop)
    }
}

/// Whether there is work to do, apart from expiry, which follows the retention's own schedule.
pub(crate) fn is_due(manifest: &Manifest, now: UnixMillis) -> bool {
    next_task(manifest, now, 0, true).is_some()
}

/// `first_day` is the first whose raw clicks must stay.
fn next_task(manifest: &Manifest, now: UnixMillis, first_day: u32, may_erase: bool) -> Option<Task> {
    let today = Quarter::of(now).day();
    let days = || manifest.raw_clicks.iter().map(Run::day).chain(manifest.archived_days.iter().copied());
    if let Some(day) = days().filter(|day| (manifest.first_day..first_day).contains(day)).max() {
        return Some(Task::Hide(day + 1));
    }
    if let Some(day) = days().min().filter(|&day| day < manifest.first_day && !manifest.pins_day(day, now)) {
        return Some(Task::Expire(day));
    }
    if may_erase && manifest.erased_before < manifest.purged_before {
        return Some(Task::Erase);
    }
    let (full, growing): (Vec<Run>, Vec<Run>) =
        manifest.raw_clicks.iter().partition(|run| run.size >= FULL_RUN);
    if !full.is_empty() {
        return Some(Task::Archive(full));
    }
    let rollups = manifest.rollups.iter().filter(|run| run.size < FULL_ROLLUPS);
    if let Some(runs) = grouped(rollups, tier_of_rollups).find(|runs| runs.len() >= FAN_IN) {
        return Some(Task::MergeRollups(runs[..FAN_IN].to_vec()));
    }
    // A past day gets few more clicks, so all of its runs become one.
    let is_past = |run: &Run| run.day() < today;
    let class = |run: &Run| (run.day(), (!is_past(run)).then(|| tier(run.size, 256)));
    grouped(growing.iter().filter(|run| run.day() >= manifest.first_day), class).find_map(|mut runs| {
        let is_full = keep_until_full(&mut runs, FULL_RUN, |run| run.size);
        let enough = if is_past(&runs[0]) || is_full { 2 } else { FAN_IN };
        (runs.len() >= enough).then_some(Task::MergeRawClicks(runs))
    })
}

/// Keeps the first parts, up to the one that takes their sum to `full`. Says whether one does.
pub(crate) fn keep_until_full<T>(parts: &mut Vec<T>, full: u64, size: impl Fn(&T) -> u64) -> bool {
    let mut sum = 0;
    parts.retain(|part| {
        let has_room = sum < full;
        sum += size(part);
        has_room
    });
    sum >= full
}

pub(crate) fn tier_of_rollups(run: &Run) -> u32 {
    tier(run.size, 16 << 10)
}

fn tier(size: u64, unit: u64) -> u32 {
    (size / unit).max(1).ilog(FAN_IN as u64)
}

/// Smallest class first, and within one oldest first.
fn grouped<'a, C: Ord>(
    runs: impl Iterator<Item = &'a Run>,
    class: impl Fn(&Run) -> C,
) -> impl Iterator<Item = Vec<Run>> {
    let mut classes = BTreeMap::<C, Vec<Run>>::new();
    runs.for_each(|run| classes.entry(class(run)).or_default().push(*run));
    classes.into_values()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn purges_that_wait_do_not_keep_runs_from_being_merged() {
        let rollups = (0..FAN_IN as i64)
            .map(|id| Run { id, pages: 1, size: 1, times: None, born: 0, flushes: (0, 0) })
            .collect();
        let manifest = Manifest { rollups, purged_before: 1, ..Manifest::default() };
        assert!(matches!(next_task(&manifest, UnixMillis(0), 0, true), Some(Task::Erase)));
        assert!(matches!(next_task(&manifest, UnixMillis(0), 0, false), Some(Task::MergeRollups(_))));
    }
}
