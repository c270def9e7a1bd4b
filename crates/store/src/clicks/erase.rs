//! Takes purged links off the disk. Reads already skip them, so their pages can be rewritten in place.

use firn_core::stats::wire::{self, Reader};
use firn_core::stats::{Block, Quarter};

use super::cells::{next_cell, put_cell};
use super::head::{Head, Run};
use super::key::Family;
use super::wanted::{Scopes, Wanted};
use super::worker::Job;
use crate::Result;

pub(super) fn erase(job: &mut Job<'_>, head: &Head) -> Result<()> {
    let links = Scopes::of(job.worker.purged_links(head, head.erased_before)?);
    let families = Family::ROLLUPS.into_iter().chain([Family::Counts, Family::Totals]);
    let cells: Vec<_> = families.map(|family| Wanted::ever(family, &links)).collect();
    for run in &head.rollups {
        rewrite(job, run, &cells, |packed| {
            let (raw, mut kept) = (wire::unpack(packed)?, Vec::new());
            let mut page = Reader(&raw);
            while let Some((key, value)) = next_cell(&mut page)? {
                if !cells.iter().any(|erased| erased.admits(key)) {
                    put_cell(&mut kept, key, value);
                }
            }
            Ok((kept.len() < raw.len()).then(|| wire::pack(&kept)))
        })?;
    }
    let singles = [Wanted::ever(Family::Singles, &links)];
    for day in head.days(&Quarter::ALL) {
        for run in job.worker.runs_of_day(head, day)? {
            rewrite(job, &run, &singles, |packed| {
                let block = Block::decode(packed)?;
                let kept: Vec<_> =
                    block.rows.iter().filter(|row| !links.contains(row.link.get())).copied().collect();
                Ok((kept.len() < block.rows.len()).then(|| block.encode(&kept)))
            })?;
        }
    }
    Ok(())
}

/// `without` answers with `None` for a page that has nothing to erase.
fn rewrite(
    job: &mut Job<'_>,
    run: &Run,
    erased: &[Wanted],
    without: impl Fn(&[u8]) -> Result<Option<Vec<u8>>>,
) -> Result<()> {
    let worker = job.worker;
    for page in worker.read(worker.pages_with(run, erased)?) {
        let ((_, number), packed) = page?;
        job.keep_claim()?;
        if let Some(rest) = without(&packed)? {
            worker.wait(worker.tables.put_pages(run.id, vec![(number, rest)]))?;
        }
    }
    Ok(())
}
