//! Decides what a process writes to the workers' rows. The caller does the I/O, in rounds: read the rows if
//! [`Lease::needs_rows`], [`Lease::propose`] a row, write it conditionally, and if the store confirms that, call
//! [`Lease::won`]. A round may fail at any point, and its write may land later.

use std::ops::Range;
use std::time::Duration;

use super::{Generator, Holder, Layout, Node, TimeError, WorkerRow};
use crate::UnixMillis;

/// Processes that start together spread over this many numbers, since racing writes to one row are slow.
const SPREAD: usize = 16;

#[derive(Debug, Clone)]
pub struct Terms {
    pub layout: Layout,
    pub region: u16,
    /// The worker numbers that will do. They and the region must fit the layout.
    pub workers: Range<u16>,
    pub holder: Holder,
    /// How far ahead the lease and the reservation reach.
    pub length: Duration,
    /// No other process can be alive, so leases mean nothing. Reservations still do.
    pub is_alone: bool,
}

#[derive(Debug)]
pub struct Lease {
    terms: Terms,
    /// The last write, if it is known to have been applied.
    held: Option<WorkerRow>,
}

/// Why no worker number can be had now.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Obstacle {
    #[error(
        "worker {worker} of region {region} is held by {holder}; stop that process, or choose another --worker-id"
    )]
    Held { region: u16, worker: u16, holder: String },
    #[error("worker {worker} of region {region} is set aside until {until}, as IDs up to then may exist")]
    SetAside { region: u16, worker: u16, until: UnixMillis },
    #[error(
        "all {count} worker numbers of region {region} are taken; stop a process, or choose another --region"
    )]
    AllTaken { region: u16, count: usize },
    #[error(transparent)]
    Time(#[from] TimeError),
}

impl Lease {
    pub fn new(terms: Terms) -> Self {
        Self { terms, held: None }
    }

    pub fn terms(&self) -> &Terms {
        &self.terms
    }

    /// While every write is confirmed, a renewal needs no read.
    pub fn needs_rows(&self) -> bool {
        self.held.is_none()
    }

    /// A renewal if a row is ours, or else a claim on a number that can be used at once. `rows` may be stale.
    pub fn propose(
        &mut self,
        rows: &[WorkerRow],
        now: UnixMillis,
        dice: usize,
    ) -> Result<WorkerRow, Obstacle> {
        let held = self.held.take();
        self.terms.layout.elapsed(now)?;
        let old = match held.or_else(|| self.ours(rows).cloned()) {
            Some(row) => row,
            None => self
                .choose(rows, now, dice)
                .map(|row| WorkerRow { reserved_from: row.reserved_until, ..row })?,
        };
        Ok(WorkerRow {
            revision: old.revision + 1,
            holder: Some(self.terms.holder.clone()),
            lease_expires_at: now + self.terms.length,
            reserved_until: old.reserved_until.max(now + self.terms.length),
            ..old
        })
    }

    pub fn won(&mut self, row: WorkerRow, generator: &mut Generator) {
        generator.reserve(&row);
        self.held = Some(row);
    }

    /// Ends minting, and gives the row that hands back the number and the time that was not used.
    pub fn release(&mut self, rows: &[WorkerRow], generator: &mut Generator) -> Option<WorkerRow> {
        let unused_from = generator.close();
        let row = self.held.take().or_else(|| self.ours(rows).cloned())?;
        Some(row.vacated(unused_from.min(row.reserved_until).max(row.reserved_from)))
    }

    /// There are several if a claim that timed out has landed after all. The others lapse.
    fn ours<'a>(&self, rows: &'a [WorkerRow]) -> Option<&'a WorkerRow> {
        let ours = rows.iter().filter(|row| row.holder.as_ref() == Some(&self.terms.holder));
        ours.max_by_key(|row| row.lease_expires_at)
    }

    fn choose(&self, rows: &[WorkerRow], now: UnixMillis, dice: usize) -> Result<WorkerRow, Obstacle> {
        let Terms { layout, region, is_alone, .. } = self.terms;
        let row_of = |node: Node| {
            rows.iter().find(|row| row.node == node).cloned().unwrap_or_else(|| WorkerRow::unused(node))
        };
        let obstacle = |row: &WorkerRow| {
            let worker = layout.worker_of(row.node);
            match row.holder_at(now).filter(|_| !is_alone) {
                Some(holder) => Some(Obstacle::Held { region, worker, holder: holder.name.clone() }),
                None => (now < row.reserved_until).then_some(Obstacle::SetAside {
                    region,
                    worker,
                    until: row.reserved_until,
                }),
            }
        };
        let wanted: Vec<_> =
            self.terms.workers.clone().filter_map(|worker| layout.node(region, worker)).map(row_of).collect();
        let spread = if is_alone { 1 } else { SPREAD };
        let free: Vec<_> = wanted.iter().filter(|row| obstacle(row).is_none()).take(spread).collect();
        if !free.is_empty() {
            return Ok(free[dice % free.len()].clone());
        }
        let particular = if let [only] = wanted.as_slice() { obstacle(only) } else { None };
        Err(particular.unwrap_or(Obstacle::AllTaken { region, count: wanted.len() }))
    }
}
