//! Reports: from rollups and the inbox, or with a filter from raw clicks.

use std::ops::Range;

use firn_core::Domain;
use firn_core::stats::wire::{Malformed, Reader};
use firn_core::stats::{Block, Kind, Quarter, Rollup, Tally};

use crate::Result;
use crate::cells::{Count, Counts};
use crate::key::{Family, MISSES, domain_scope, miss_scope};
use crate::manifest::Run;
use crate::view::{DomainScopes, View};
use crate::wanted::{Scopes, Wanted};
use crate::{Question, Report};

impl View<'_> {
    pub fn report(&self, question: &Question) -> Result<Report> {
        let (selection, mut sum) = (self.select(&question.subject), Sum::default());
        if question.filter.is_empty() {
            sum = self.sum_rollups(&selection.cells, &question.range)?;
            for block in self.unflushed() {
                let mut block = block?;
                selection.narrow(&mut block, question);
                sum.add_rows(&block)?;
            }
        } else {
            let parts = self.sum_raw_clicks(question, |sum: &mut Sum, block| Ok(sum.add_rows(block)?))?;
            sum = parts.into_iter().fold(sum, Sum::with);
        }
        Ok(Report { imported_clicks: self.imported(&selection.cells)?, ..sum.into_report() })
    }

    pub fn misses(&self, domains: Option<&[Domain]>, range: &Range<Quarter>) -> Result<Report> {
        let of_domains = |domains: &[Domain]| Scopes::of(domains.iter().map(domain_scope).map(miss_scope));
        let scopes = domains.map_or(Scopes::between(MISSES), of_domains);
        let mut sum = self.sum_rollups(&scopes, range)?;
        for block in self.unflushed() {
            let (mut block, mut domains) = (block?, DomainScopes::default());
            let misses =
                block.rows.iter().filter(|row| row.kind == Kind::Miss && range.contains(&row.quarter()));
            block.rows =
                misses.filter(|row| scopes.contains(miss_scope(domains.of(&block, row)))).copied().collect();
            sum.add_rows(&block)?;
        }
        Ok(sum.into_report())
    }

    fn sum_rollups(&self, scopes: &Scopes, range: &Range<Quarter>) -> Result<Sum> {
        let plan = |run: &Run| {
            if !run.overlaps(range) {
                return Vec::new();
            }
            // Beyond its own ends a run has nothing, so there the range can grow to whole periods.
            let (own, coarsest) = (run.quarters(), run.coarsest());
            let start = if range.start <= own.start { coarsest.floor(own.start) } else { range.start };
            let end = if own.end <= range.end {
                Quarter(own.end.0.next_multiple_of(coarsest.period()))
            } else {
                range.end
            };
            let mut wanted = Wanted::rollups(coarsest, scopes, start..end);
            wanted.push(Wanted::new(Family::Counts, scopes, range));
            wanted
        };
        let parts = self.worker.sum_cells(&self.rollups, plan, |sum: &mut Sum, key, value| {
            if key.family() != Family::Counts as u8 {
                return sum.rollup.add(value);
            }
            Counts::decode(value)?.each(range, |quarter, count| sum.add_count(quarter, count))
        })?;
        Ok(parts.into_iter().reduce(Sum::with).unwrap_or_default())
    }

    fn imported(&self, scopes: &Scopes) -> Result<u64> {
        let changes = self.imported_changes()?.into_iter().filter(|(scope, _)| scopes.contains(*scope));
        let mut sum = changes.fold(0u64, |sum, (_, change)| sum.wrapping_add(change));
        if self.first().manifest.has_imports {
            self.worker.each_cell(
                &self.first().manifest.rollups,
                |_| vec![Wanted::ever(Family::Imported, scopes)],
                |_, change| {
                    sum = sum.wrapping_add(Reader(change).number()?);
                    Ok(())
                },
            )?;
        }
        Ok(sum)
    }
}

#[derive(Default)]
struct Sum {
    total: Count,
    /// The clicks of each quarter, by UTC day since 1970.
    days: Vec<Option<Box<[u64; Quarter::PER_DAY as usize]>>>,
    rollup: Rollup,
    tally: Tally,
    encoded: Vec<u8>,
}

impl Sum {
    #[inline]
    fn add_count(&mut self, quarter: Quarter, count: Count) {
        let day = quarter.day() as usize;
        if self.days.len() <= day {
            self.days.resize(day + 1, None);
        }
        let quarters = self.days[day].get_or_insert_with(|| Box::new([0; _]));
        quarters[(quarter.0 % Quarter::PER_DAY) as usize] += count.clicks;
        self.total += count;
    }

    fn with(mut self, other: Self) -> Self {
        self.days.resize(self.days.len().max(other.days.len()), None);
        for (ours, theirs) in self.days.iter_mut().zip(other.days) {
            match (ours, theirs) {
                (Some(ours), Some(theirs)) => {
                    ours.iter_mut().zip(*theirs).for_each(|(sum, more)| *sum += more)
                }
                (ours @ None, theirs) => *ours = theirs,
                (Some(_), None) => {}
            }
        }
        self.total += other.total;
        self.rollup.absorb(other.rollup);
        self
    }

    fn add_rows(&mut self, block: &Block) -> Result<(), Malformed> {
        block.rows.iter().for_each(|row| self.add_count(row.quarter(), row.into()));
        self.encoded.clear();
        self.tally.encode(block, &block.rows, &mut self.encoded);
        self.rollup.add(&self.encoded)
    }

    fn into_report(self) -> Report {
        let days =
            (0..).zip(self.days).filter_map(|(day, quarters)| Some((Quarter::first_of_day(day), *quarters?)));
        let quarters = days.flat_map(|(first, clicks)| (first.0..).map(Quarter).zip(clicks));
        Report {
            clicks: self.total.clicks,
            bots: self.total.bots,
            imported_clicks: 0,
            by_quarter: quarters.filter(|(_, clicks)| *clicks > 0).collect(),
            rollup: self.rollup,
        }
    }
}
