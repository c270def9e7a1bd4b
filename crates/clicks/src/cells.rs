//! The pages of a run of rollups hold cells, each a key and a value. Two values under one key can always be added.

use std::ops::Range;

use firn_core::UnixMillis;
use firn_core::stats::Quarter;
use firn_core::stats::wire::{self, Malformed, Put, Reader};

use crate::Result;
use crate::job::Job;
use crate::key::{Key, Scope};
use crate::manifest::Run;
use crate::pages::{PAGES_A_READ, Place, RunWriter};
use crate::parallel::sum_in_parallel;
use crate::tables::RunId;
use crate::wanted::Wanted;
use crate::worker::Worker;

/// Before compression. A page ends with the cell that passes it.
const PAGE_BYTES: usize = 32 << 10;

pub(crate) struct CellWriter<'j, 'w> {
    run: RunWriter<'j, 'w>,
    page: Vec<u8>,
    bounds: (Key, Key),
    size: u64,
}

impl<'j, 'w> CellWriter<'j, 'w> {
    pub fn new(job: &'j mut Job<'w>) -> Result<Self> {
        Ok(Self { run: RunWriter::new(job)?, page: Vec::new(), bounds: (Key(0), Key(0)), size: 0 })
    }

    /// Keys come in order.
    pub fn push(&mut self, key: Key, value: &[u8]) -> Result<()> {
        // A reader wants one family and few groups, so a page that spans none lets it skip the others.
        let leaves_group = (key.family(), key.group()) != (self.bounds.1.family(), self.bounds.1.group());
        if self.page.len() >= PAGE_BYTES || leaves_group && self.page.len() >= PAGE_BYTES / 4 {
            self.end_page()?;
        }
        self.bounds = (if self.page.is_empty() { key } else { self.bounds.0 }, key);
        put_cell(&mut self.page, key, value);
        Ok(())
    }

    pub fn finish(mut self, times: Option<(UnixMillis, UnixMillis)>) -> Result<Option<Run>> {
        if !self.page.is_empty() {
            self.end_page()?;
        }
        self.run.finish(self.size, times)
    }

    fn end_page(&mut self) -> Result<()> {
        let packed = wire::pack(&self.page);
        self.page.clear();
        self.size += packed.len() as u64;
        self.run.push(self.bounds, packed)
    }
}

pub(crate) fn put_cell(page: &mut Vec<u8>, key: Key, value: &[u8]) {
    page.extend_from_slice(&key.0.to_be_bytes());
    page.put_bytes(value);
}

#[inline]
pub(crate) fn next_cell<'a>(page: &mut Reader<'a>) -> Result<Option<(Key, &'a [u8])>, Malformed> {
    if page.is_done() { Ok(None) } else { Ok(Some((Key(u128::from_be_bytes(page.array()?)), page.bytes()?))) }
}

/// The cells that a read wants of each run, and the pages that may hold them.
struct Plan {
    wanted: foldhash::HashMap<RunId, Vec<Wanted>>,
    pages: Vec<Place>,
}

impl Worker {
    /// Visits the cells that `plan` wants of each run.
    pub fn each_cell(
        &self,
        runs: &[Run],
        plan: impl Fn(&Run) -> Vec<Wanted>,
        visit: impl FnMut(Key, &[u8]) -> Result<(), Malformed>,
    ) -> Result<()> {
        let plan = self.plan(runs, plan)?;
        self.visit_cells(&plan, &plan.pages, visit)
    }

    /// [`Worker::each_cell`] on several threads if there are many pages. Each thread adds to a sum of its own.
    pub fn sum_cells<S: Default + Send>(
        &self,
        runs: &[Run],
        plan: impl Fn(&Run) -> Vec<Wanted>,
        add: impl Fn(&mut S, Key, &[u8]) -> Result<(), Malformed> + Sync,
    ) -> Result<Vec<S>> {
        let plan = self.plan(runs, plan)?;
        sum_in_parallel(&plan.pages, PAGES_A_READ, |sum, pages| {
            self.visit_cells(&plan, pages, |key, value| add(sum, key, value))
        })
    }

    fn plan(&self, runs: &[Run], plan: impl Fn(&Run) -> Vec<Wanted>) -> Result<Plan> {
        let runs: Vec<_> =
            runs.iter().map(|run| (run, plan(run))).filter(|(_, wanted)| !wanted.is_empty()).collect();
        self.prefetch_indexes(runs.iter().map(|(run, _)| *run))?;
        let mut plan = Plan { wanted: foldhash::HashMap::default(), pages: Vec::new() };
        for (run, wanted) in runs {
            plan.pages.extend(self.pages_with(run, &wanted)?);
            plan.wanted.insert(run.id, wanted);
        }
        Ok(plan)
    }

    fn visit_cells(
        &self,
        plan: &Plan,
        pages: &[Place],
        mut visit: impl FnMut(Key, &[u8]) -> Result<(), Malformed>,
    ) -> Result<()> {
        for page in self.read_rollups(pages.to_vec(), PAGES_A_READ) {
            let ((run, _), packed) = page?;
            let (wanted, raw) = (&plan.wanted[&run], wire::unpack(&packed)?);
            let mut cells = Reader(&raw);
            while let Some((key, value)) = next_cell(&mut cells)? {
                if wanted.iter().any(|wanted| wanted.admits(key)) {
                    visit(key, value)?;
                }
            }
        }
        Ok(())
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Count {
    pub clicks: u64,
    pub bots: u64,
}

impl std::ops::AddAssign for Count {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.clicks += other.clicks;
        self.bots += other.bots;
    }
}

/// The value of a `Counts` cell, and without its quarters that of a `Totals` cell.
pub(crate) struct Counts<'a> {
    pub domain: Scope,
    pub sum: Count,
    quarters: Reader<'a>,
}

impl<'a> Counts<'a> {
    /// `quarters` are in order.
    pub fn encode(domain: Scope, sum: Count, quarters: &[(Quarter, Count)], out: &mut Vec<u8>) {
        out.put_word(domain);
        out.put_number(sum.clicks);
        out.put_number(sum.bots);
        let mut last = 0;
        for (quarter, count) in quarters {
            out.put_number((quarter.0 - std::mem::replace(&mut last, quarter.0)).into());
            out.put_number(count.clicks << 1 | u64::from(count.bots > 0));
            if count.bots > 0 {
                out.put_number(count.bots);
            }
        }
    }

    #[inline]
    pub fn decode(value: &'a [u8]) -> Result<Self, Malformed> {
        let mut reader = Reader(value);
        let (domain, clicks, bots) = (reader.word()?, reader.number()?, reader.number()?);
        Ok(Self { domain, sum: Count { clicks, bots }, quarters: reader })
    }

    #[inline]
    pub fn each(
        mut self,
        range: &Range<Quarter>,
        mut visit: impl FnMut(Quarter, Count),
    ) -> Result<(), Malformed> {
        let mut quarter = Quarter(0);
        while !self.quarters.is_done() {
            quarter.0 = quarter.0.wrapping_add(self.quarters.number()? as u32);
            let doubled = self.quarters.number()?;
            let bots = if doubled & 1 == 1 { self.quarters.number()? } else { 0 };
            if range.contains(&quarter) {
                visit(quarter, Count { clicks: doubled >> 1, bots });
            }
        }
        Ok(())
    }
}

impl From<&firn_core::stats::Row> for Count {
    #[inline]
    fn from(row: &firn_core::stats::Row) -> Self {
        let is_bot = row.kind == firn_core::stats::Kind::Bot;
        Self { clicks: u64::from(!is_bot), bots: u64::from(is_bot) }
    }
}
