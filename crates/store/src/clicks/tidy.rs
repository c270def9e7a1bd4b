//! Keeps the runs few, and deletes what is no longer needed. Every step can be cut short and done again.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use firn_core::UnixMillis;
use firn_core::stats::Quarter;

use super::head::{Head, Run};
use super::singles::{self, FULL_RUN};
use super::worker::{Job, Worker};
use super::{Expiry, erase, merge};
use crate::Result;

/// This many runs of about one size are merged into one.
const FAN_IN: usize = 8;
/// A run of rollups with this many bytes is merged no further, which bounds the time and room that a merge takes.
const FULL_ROLLUPS: u64 = 256 << 20;
/// How long a read may go on using a run that no longer counts.
const GRACE: Duration = Duration::from_secs(120);

enum Chore {
    /// Makes readers and new backups stop looking before this day.
    Hide(u32),
    Erase,
    MergeRollups(Vec<Run>),
    MergeSingles(Vec<Run>),
    Shelve(Vec<Run>),
    Expire(u32),
}

impl Worker {
    pub fn tidy(&self, now: UnixMillis, expiry: Expiry) -> Result<()> {
        self.wait(self.tables.forget(expiry.forget_until))?;
        let (first_day, mut erase_after) = (Quarter::of(expiry.erase_before).day(), Instant::now());
        loop {
            self.delete_retired(now)?;
            let (mut chore, began) = (None, Instant::now());
            let choose = |head: &mut Head| {
                chore = next_chore(head, now, first_day, erase_after <= began);
                chore.is_some()
            };
            let begun = Job::begin(self, now, |head| &mut head.tidying, choose)?;
            let (Some((job, head)), Some(chore)) = (begun, chore) else { return Ok(()) };
            let is_erasing = matches!(chore, Chore::Erase);
            self.carry_out(chore, job, &head)?;
            if is_erasing {
                // Purges can come without end, and get half of the time at most.
                erase_after = Instant::now() + began.elapsed();
            }
        }
    }

    fn carry_out(&self, chore: Chore, mut job: Job<'_>, head: &Head) -> Result<()> {
        match chore {
            Chore::Hide(day) => job.commit(&[], &[], |head| head.first_day = head.first_day.max(day)),
            Chore::Erase => {
                erase::erase(&mut job, head)?;
                job.commit(&[], &[], |now| now.erased_before = head.purged_before)
            }
            Chore::MergeRollups(runs) => {
                let merged = merge::merge_rollups(&mut job, &runs)?;
                job.commit(merged.as_slice(), &[], |head| head.retire(&runs))
            }
            Chore::MergeSingles(runs) => {
                let merged = singles::merge(&mut job, &runs)?;
                job.commit(&[], &merged, |head| head.retire(&runs))
            }
            Chore::Shelve(runs) => {
                for run in &runs {
                    self.wait(self.tables.shelve(run.day(), run.id, serde_json::to_string(run)?))?;
                }
                job.commit(&[], &[], |head| {
                    head.singles.retain(|run| runs.iter().all(|shelved| shelved.id != run.id));
                    head.shelved_days.extend(runs.iter().map(Run::day));
                })
            }
            Chore::Expire(day) => {
                let runs = self.runs_of_day(head, day)?;
                for run in &runs {
                    job.keep_claim()?;
                    self.wait(self.tables.drop_run(run.id))?;
                }
                self.wait(self.tables.drop_shelf(day))?;
                tracing::info!(
                    day = %Quarter::first_of_day(day).start(),
                    about_clicks = runs.iter().map(|run| run.size).sum::<u64>(),
                    "erased a day of single clicks that had passed the retention"
                );
                job.commit(&[], &[], |head| {
                    head.singles.retain(|run| runs.iter().all(|expired| expired.id != run.id));
                    head.shelved_days.remove(&day);
                })
            }
        }
    }

    fn delete_retired(&self, now: UnixMillis) -> Result<()> {
        let head = self.head()?;
        // A time from far ahead was written by a wild clock, and would keep the run until then.
        let is_wild = |since| since > now + GRACE * 30;
        let is_due = |&(run, since): &(_, UnixMillis)| {
            let is_free = (since + GRACE <= now || is_wild(since)) && !head.pins_run_of(since + GRACE, now);
            is_free.then_some(run)
        };
        let due: Vec<_> = head.retired.iter().filter_map(is_due).collect();
        if due.is_empty() {
            return Ok(());
        }
        due.iter().try_for_each(|&run| self.wait(self.tables.drop_run(run)))?;
        let forget = |head: &mut Head| {
            head.retired.retain(|(run, _)| !due.contains(run));
            Some(())
        };
        self.change_head(forget).map(drop)
    }
}

/// `first_day` is the first whose single clicks must stay.
fn next_chore(head: &Head, now: UnixMillis, first_day: u32, may_erase: bool) -> Option<Chore> {
    let today = Quarter::of(now).day();
    let days = || head.singles.iter().map(Run::day).chain(head.shelved_days.iter().copied());
    if let Some(day) = days().filter(|day| (head.first_day..first_day).contains(day)).max() {
        return Some(Chore::Hide(day + 1));
    }
    if let Some(day) = days().min().filter(|&day| day < head.first_day && !head.pins_day(day, now)) {
        return Some(Chore::Expire(day));
    }
    if may_erase && head.erased_before < head.purged_before {
        return Some(Chore::Erase);
    }
    let (full, growing): (Vec<Run>, Vec<Run>) = head.singles.iter().partition(|run| run.size >= FULL_RUN);
    if !full.is_empty() {
        return Some(Chore::Shelve(full));
    }
    let rollups = head.rollups.iter().filter(|run| run.size < FULL_ROLLUPS);
    if let Some(runs) = grouped(rollups, |run| tier(run.size, 16 << 10)).find(|runs| runs.len() >= FAN_IN) {
        return Some(Chore::MergeRollups(runs[..FAN_IN].to_vec()));
    }
    // A past day gets few more clicks, so all of its runs become one.
    let is_settled = |run: &Run| run.day() < today;
    let class = |run: &Run| (run.day(), (!is_settled(run)).then(|| tier(run.size, 256)));
    grouped(growing.iter().filter(|run| run.day() >= head.first_day), class).find_map(|mut runs| {
        let mut weight = 0;
        runs.retain(|run| {
            let has_room = weight < FULL_RUN;
            weight += run.size;
            has_room
        });
        let enough = if is_settled(&runs[0]) || weight >= FULL_RUN { 2 } else { FAN_IN };
        (runs.len() >= enough).then_some(Chore::MergeSingles(runs))
    })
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
        let rollups =
            (0..FAN_IN as i64).map(|id| Run { id, pages: 1, size: 1, times: None, born: 0 }).collect();
        let head = Head { rollups, purged_before: 1, ..Head::default() };
        assert!(matches!(next_chore(&head, UnixMillis(0), 0, true), Some(Chore::Erase)));
        assert!(matches!(next_chore(&head, UnixMillis(0), 0, false), Some(Chore::MergeRollups(_))));
    }
}
