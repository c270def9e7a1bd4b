//! Walks several runs in key order, and merges runs of rollups into one.

use std::cmp::Reverse;
use std::collections::binary_heap::{BinaryHeap, PeekMut};
use std::ops::Range;

use bytes::Bytes;
use firn_core::stats::wire::{self, Malformed, Put, Reader};
use firn_core::stats::{Quarter, Rollup};

use crate::Result;
use crate::cells::{CellWriter, Count, Counts, next_cell};
use crate::job::Job;
use crate::key::{Family, Key};
use crate::manifest::{self, Run};
use crate::pages::{PAGES_A_READ, Place};
use crate::wanted::{Scopes, Wanted};
use crate::worker::Worker;

/// Bounds the pages that the cursors of one walk hold, however many there are.
const PAGES_A_WALK: usize = 1024;

type Pages<'a> = Box<dyn Iterator<Item = Result<(Place, Bytes)>> + 'a>;

/// The wanted cells of one run.
pub(crate) struct Cursor<'a> {
    pages: Pages<'a>,
    wanted: Wanted,
    page: Vec<u8>,
    /// `None` at the end. The next cell follows this one's value in the page.
    key: Option<Key>,
    value: Range<usize>,
}

impl<'a> Cursor<'a> {
    /// One for each run and what is wanted of it.
    pub fn over(worker: &'a Worker, runs: Vec<(&Run, Wanted)>) -> Result<Vec<Self>> {
        worker.prefetch_indexes(runs.iter().map(|(run, _)| *run))?;
        let at_once = (PAGES_A_WALK / runs.len().max(1)).clamp(2, PAGES_A_READ);
        let (mut firsts, mut cursors) = (Vec::new(), Vec::new());
        for (run, wanted) in runs {
            let mut places = worker.pages_with(run, std::slice::from_ref(&wanted))?.into_iter();
            let Some(first) = places.next() else { continue };
            let pages = Box::new(worker.read_rollups(places.collect(), at_once));
            firsts.push(first);
            cursors.push((first, Self { pages, wanted, page: Vec::new(), key: None, value: 0..0 }));
        }
        // Together, since many runs have one page to read.
        let firsts =
            worker.read_rollups(firsts, PAGES_A_READ).collect::<Result<foldhash::HashMap<_, _>>>()?;
        let begin = |(first, mut cursor): (Place, Self)| {
            cursor.page = firsts.get(&first).map(|page| wire::unpack(page)).transpose()?.unwrap_or_default();
            cursor.advance().map(|()| cursor)
        };
        cursors.into_iter().map(begin).collect()
    }

    pub fn cell(&self) -> Option<(Key, &[u8])> {
        Some((self.key?, &self.page[self.value.clone()]))
    }

    fn advance(&mut self) -> Result<()> {
        loop {
            let mut rest = Reader(&self.page[self.value.end..]);
            while let Some((key, value)) = next_cell(&mut rest)? {
                if self.wanted.admits(key) {
                    let end = self.page.len() - rest.0.len();
                    (self.key, self.value) = (Some(key), end - value.len()..end);
                    return Ok(());
                }
            }
            let Some(page) = self.pages.next() else {
                self.key = None;
                return Ok(());
            };
            (self.page, self.value) = (wire::unpack(&page?.1)?, 0..0);
        }
    }
}

/// Visits together the cells whose keys have the same `rank`, which must rise along each cursor.
pub(crate) fn walk<R: Ord + Copy>(
    cursors: &mut [Cursor<'_>],
    rank: impl Fn(Key) -> R,
    mut visit: impl FnMut(R, &mut dyn Iterator<Item = (Key, &[u8])>, usize) -> Result<()>,
) -> Result<()> {
    let head_of = |at: usize, cursor: &Cursor<'_>| cursor.key.map(|key| Reverse((rank(key), at)));
    let mut heads: BinaryHeap<_> =
        cursors.iter().enumerate().filter_map(|(at, cursor)| head_of(at, cursor)).collect();
    let mut lowest = Vec::new();
    while let Some(&Reverse((next, _))) = heads.peek() {
        while let Some(head) = heads.peek_mut().filter(|head| head.0.0 == next) {
            lowest.push(PeekMut::pop(head).0.1);
        }
        visit(next, &mut lowest.iter().filter_map(|&at| cursors[at].cell()), lowest.len())?;
        for at in lowest.drain(..) {
            cursors[at].advance()?;
            heads.extend(head_of(at, &cursors[at]));
        }
    }
    Ok(())
}

pub(crate) fn merge_rollups(job: &mut Job<'_>, runs: &[Run]) -> Result<Option<Run>> {
    let times = manifest::span(runs.iter().filter_map(|run| run.times).flat_map(<[_; 2]>::from));
    let rollups = Family::ROLLUPS.into_iter().filter(|&family| family <= manifest::coarsest_for(times));
    let (worker, mut adder, mut sum) = (job.worker, Adder::default(), Vec::new());
    let mut writer = CellWriter::new(job)?;
    for family in rollups.chain(Family::NUMBERS) {
        // A run that lacks this family lies within one period of a finer one, whose cells stand in.
        let source =
            |run: &Run| if family <= Family::SixteenDays { family.min(run.coarsest()) } else { family };
        let wanted = runs.iter().map(|run| (run, Wanted::ever(source(run), &Scopes::all())));
        let mut cursors = Cursor::over(worker, wanted.collect())?;
        let rank = |key: Key| Key::new(family, key.scope(), key.quarter());
        walk(&mut cursors, rank, |key, cells, count| {
            let mut values = cells.map(|(_, value)| value);
            if count == 1 {
                return values.try_for_each(|value| writer.push(key, value));
            }
            sum.clear();
            adder.add(family, values, &mut sum)?;
            writer.push(key, &sum)
        })?;
    }
    writer.finish(times)
}

#[derive(Default)]
struct Adder {
    rollup: Rollup,
    quarters: Vec<(Quarter, Count)>,
}

impl Adder {
    fn add<'a>(
        &mut self,
        family: Family,
        mut values: impl Iterator<Item = &'a [u8]>,
        out: &mut Vec<u8>,
    ) -> Result<(), Malformed> {
        match family {
            Family::Counts | Family::Totals => {
                let (mut domain, mut sum) = (0, Count::default());
                self.quarters.clear();
                for value in values {
                    let counts = Counts::decode(value)?;
                    domain = counts.domain;
                    sum += counts.sum;
                    counts.each(&Quarter::ALL, |quarter, count| self.quarters.push((quarter, count)))?;
                }
                self.quarters.sort_by_key(|(quarter, _)| *quarter);
                self.quarters.dedup_by(|next, kept| (next.0 == kept.0).then(|| kept.1 += next.1).is_some());
                Counts::encode(domain, sum, &self.quarters, out);
            }
            // Changes can be negative, so they wrap. A link is purged once, so its epoch is never added to.
            Family::Imported | Family::Purged => {
                out.put_number(
                    values.try_fold(0u64, |sum, value| Ok(sum.wrapping_add(Reader(value).number()?)))?,
                );
            }
            _ => {
                values.try_for_each(|value| self.rollup.add(value))?;
                self.rollup.drain_into(out);
            }
        }
        Ok(())
    }
}
