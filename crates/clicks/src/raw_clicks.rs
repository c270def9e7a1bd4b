//! Raw clicks: one row for each click, which the API calls a single click. A run of them lies within a UTC day and has a bounded size, so it expires whole, and the newest
//! clicks are in few runs. Its pages are blocks in order of link and time, so a link's clicks are in few pages.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use firn_core::UnixMillis;
use firn_core::stats::{Block, Kind, Quarter, Row};
use firn_pace::stepped;

use crate::Result;
use crate::job::Job;
use crate::key::{Family, Key};
use crate::manifest::{self, Flushes, Manifest, Run};
use crate::pages::RunWriter;
use crate::parallel::sum_in_parallel;
use crate::raw_page::RawPage;
use crate::view::{Selection, View};
use crate::wanted::Wanted;
use crate::worker::Worker;
use crate::{Position, Question};

/// A run of this weight is merged no further.
pub(crate) const FULL_RUN: u64 = 1 << 16;
const ROWS_A_PAGE: usize = 2048;
const RUNS_A_READ: usize = 4;

/// By link and time. Answers with where each row was before. Sorting small keys and then moving each row once is quicker
/// than sorting the rows.
pub(crate) fn sort(block: &mut Block) -> Vec<u32> {
    let keys = block.rows.iter().zip(0u32..).map(|(row, place)| stepped((row.link, row.at, place)));
    let mut order: Vec<_> = keys.collect();
    order.sort_unstable_by(|a, b| stepped(a.cmp(b)));
    let origins = order.iter().map(|&(.., place)| stepped(place)).collect();
    // Each place holds the number of the row that belongs there, and then its own.
    for start in 0..order.len() {
        let (first, mut to) = (block.rows[start], start);
        loop {
            let from = std::mem::replace(&mut order[to].2, to as u32) as usize;
            if from == start {
                break;
            }
            block.rows[to] = stepped(block.rows[from]);
            to = from;
        }
        block.rows[to] = first;
    }
    origins
}

/// `block` is sorted. `flush_of` takes the number of a row.
pub(crate) fn write(job: &mut Job<'_>, block: &Block, flush_of: impl Fn(u32) -> i64) -> Result<Vec<Run>> {
    let mut days = BTreeMap::<u32, Vec<u32>>::new();
    for (row, number) in block.rows.iter().zip(0..) {
        days.entry(stepped(row.quarter().day())).or_default().push(number);
    }
    let (mut runs, row) = (Vec::new(), |number: u32| &block.rows[number as usize]);
    for numbers in days.values() {
        let mut writer = RunWriter::new(job)?;
        let widen = |(first, last): Flushes, flush: i64| (first.min(flush), last.max(flush));
        let flushes = numbers.iter().map(|&number| flush_of(number)).fold((i64::MAX, 0), widen);
        for numbers in numbers.chunks(ROWS_A_PAGE) {
            let key = |number| Key::new(Family::RawClicks, row(number).link.get(), row(number).quarter());
            let page = RawPage::encode(
                block,
                numbers.iter().map(|&number| (row(number), flush_of(number))),
                flushes,
            );
            writer.push((key(numbers[0]), key(numbers[numbers.len() - 1])), page)?;
        }
        let weight = block.weight() * numbers.len() as u64 / block.rows.len() as u64;
        let written = writer.finish(weight, manifest::span(numbers.iter().map(|&number| row(number).at)))?;
        runs.extend(written.map(|run| Run { flushes, ..run }));
    }
    Ok(runs)
}

pub(crate) fn merge(job: &mut Job<'_>, runs: &[Run]) -> Result<Vec<Run>> {
    let (mut block, mut flushes) = (Block::default(), Vec::new());
    block.rows.reserve_exact(runs.iter().map(|run| run.size as usize).sum());
    let by_id: foldhash::HashMap<_, _> = runs.iter().map(|run| (run.id, run)).collect();
    for page in
        job.worker.read(runs.iter().flat_map(|run| (0..run.pages).map(|page| (run.id, page))).collect())
    {
        let ((run, _), packed) = page?;
        let page = RawPage::decode(&packed, by_id[&run])?;
        block.extend(&page.block, &page.block.rows);
        flushes.extend(page.flushes);
    }
    let origins = sort(&mut block);
    write(job, &block, |number| flushes[origins[number as usize] as usize])
}

impl Manifest {
    /// The days of `range` that have raw clicks, newest first.
    pub fn days(&self, range: &Range<Quarter>) -> Vec<u32> {
        let mut days = self.archived_days.clone();
        days.extend(self.raw_clicks.iter().map(Run::day));
        let touched = |&day: &u32| {
            range.start.day().max(self.first_day) <= day && Quarter::first_of_day(day) < range.end
        };
        days.into_iter().rev().filter(touched).collect()
    }
}

impl Worker {
    /// Newest first.
    pub fn runs_of_day(&self, manifest: &Manifest, day: u32) -> Result<Vec<Run>> {
        let mut runs: Vec<_> = manifest.raw_clicks.iter().filter(|run| run.day() == day).copied().collect();
        if manifest.archived_days.contains(&day) {
            for description in self.wait(self.tables.archive(day))? {
                // The archive may be ahead of the manifest, and a run on its way there is in both.
                runs.extend(
                    Some(serde_json::from_str::<Run>(&description)?).filter(|run| run.born <= manifest.age()),
                );
            }
        }
        runs.sort_unstable_by_key(|run| (Reverse(run.times.map(|(_, newest)| newest)), run.id));
        runs.dedup_by_key(|run| run.id);
        Ok(runs)
    }
}

impl View<'_> {
    /// Visits the kept clicks that `question` is about, roughly newest first. `visit` may answer with a time before
    /// which it wants none.
    pub fn each_raw_click(
        &self,
        question: &Question,
        newest_wanted: Option<UnixMillis>,
        mut visit: impl FnMut(&Block) -> Result<Option<UnixMillis>>,
    ) -> Result<()> {
        let (selection, mut question) = (self.select(&question.subject), self.within_retention(question));
        if let Some(newest) = newest_wanted {
            question.range.end = question.range.end.min(Quarter(Quarter::of(newest).0 + 1));
        }
        let mut offer = |block| visit(&self.narrowed(block, &selection, &question));
        let mut oldest_wanted = None;
        for block in self.unflushed() {
            oldest_wanted = offer(block?)?;
        }
        let wanted = [Wanted::new(Family::RawClicks, &selection.links, &question.range)];
        for day in self.days(&question.range).into_iter().rev() {
            if oldest_wanted >= Some(Quarter::first_of_day(day + 1).start()) {
                break;
            }
            for run in self.runs_of_day(day)? {
                let Some((oldest, newest)) = run.times.filter(|_| run.overlaps(&question.range)) else {
                    continue;
                };
                if oldest_wanted > Some(newest) || newest_wanted.is_some_and(|wanted| wanted < oldest) {
                    continue;
                }
                let pages = self.worker.pages_with(&run, &wanted)?.into_iter().rev().collect();
                for page in self.worker.read(pages) {
                    oldest_wanted = offer(Block::decode(&page?.1)?)?;
                }
            }
        }
        Ok(())
    }

    /// [`View::each_raw_click`] in no order, and on several threads if there are many runs.
    pub fn sum_raw_clicks<S: Default + Send>(
        &self,
        question: &Question,
        add: impl Fn(&mut S, &Block) -> Result<()> + Sync,
    ) -> Result<Vec<S>> {
        let (selection, question) = (self.select(&question.subject), self.within_retention(question));
        let add = |sum: &mut S, block| add(sum, &self.narrowed(block, &selection, &question));
        let mut runs = Vec::new();
        for day in self.days(&question.range) {
            runs.extend(self.runs_of_day(day)?.into_iter().filter(|run| run.overlaps(&question.range)));
        }
        let wanted = [Wanted::new(Family::RawClicks, &selection.links, &question.range)];
        let mut sums = sum_in_parallel(&runs, RUNS_A_READ, |sum, runs| {
            self.worker.prefetch_indexes(runs.iter())?;
            let pages = runs.iter().map(|run| self.worker.pages_with(run, &wanted));
            let pages = pages.collect::<Result<Vec<_>>>()?.concat();
            self.worker.read(pages).try_for_each(|page| add(sum, Block::decode(&page?.1)?))
        })?;
        self.unflushed().try_for_each(|block| add(&mut sums[0], block?))?;
        Ok(sums)
    }

    /// Shards expire one after another, and an answer must not hold a part of a day.
    fn within_retention(&self, question: &Question) -> Question {
        let first_day = self.shards.iter().map(|shard| shard.manifest.first_day).max().unwrap_or(0);
        let mut question = question.clone();
        question.range.start = question.range.start.max(Quarter::first_of_day(first_day));
        question
    }

    fn narrowed(&self, mut block: Block, selection: &Selection, question: &Question) -> Block {
        selection.narrow(&mut block, question);
        block.rows.retain(|row| !self.is_purged(row.link));
        block
    }

    fn days(&self, range: &Range<Quarter>) -> BTreeSet<u32> {
        self.shards.iter().flat_map(|shard| shard.manifest.days(range)).collect()
    }

    /// Those of all shards, newest first.
    fn runs_of_day(&self, day: u32) -> Result<Vec<Run>> {
        let mut runs = Vec::new();
        for shard in &self.shards {
            runs.extend(shard.worker.runs_of_day(&shard.manifest, day)?);
        }
        runs.sort_by_key(|run| Reverse(run.times.map(|(_, newest)| newest)));
        Ok(runs)
    }

    pub fn raw_clicks(
        &self,
        question: Question,
        bots: Option<bool>,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Block> {
        let position = |row: &Row| (row.at, row.link, row.serial);
        // Copying leaves behind the terms of the rows that were dropped.
        let newest = |mut found: Block| {
            found.rows.sort_unstable_by_key(|row| Reverse(position(row)));
            let mut kept = Block::default();
            kept.extend(&found, found.rows.iter().take(limit));
            kept
        };
        let (mut found, mut floor) = (Block::default(), None);
        self.each_raw_click(&question, after.map(|(at, ..)| at), |block| {
            let is_wanted = |row: &&Row| {
                floor < Some(position(row))
                    && after.is_none_or(|after| position(row) < after)
                    && bots.is_none_or(|bots| bots == (row.kind == Kind::Bot))
            };
            found.extend(block, block.rows.iter().filter(is_wanted));
            if found.rows.len() >= 2 * limit {
                found = newest(std::mem::take(&mut found));
                floor = found.rows.last().map(position);
            }
            Ok(floor.map(|(at, ..)| at))
        })?;
        Ok(newest(found))
    }
}

#[cfg(test)]
mod tests {
    use firn_core::stats::{Click, DIMENSIONS};
    use firn_core::{Domain, Id};
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn rows_are_sorted_by_link_and_time_and_equal_ones_keep_their_order() {
        let mut random = StdRng::seed_from_u64(1);
        for length in [0, 1, 2, 3, 1000] {
            let mut block = Block::default();
            for serial in 0..length {
                let (at, link) =
                    (UnixMillis(random.random_range(0..9)), Id::from_bits(random.random_range(1..9)));
                let values = [""; DIMENSIONS];
                block.push(&Click { at, link, domain: &Domain::Default, bot: false, visitor: None, values });
                block.rows[serial].serial = serial as u32;
            }
            let keys = |block: &Block| block.rows.iter().map(|row| (row.link, row.at, row.serial)).collect();
            let mut expected: Vec<_> = keys(&block);
            expected.sort();
            sort(&mut block);
            assert_eq!(keys(&block), expected);
        }
    }
}
