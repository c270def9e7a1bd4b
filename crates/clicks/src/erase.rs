//! Takes purged links off the disk. Reads already skip them, so their pages can be rewritten in place.

use firn_core::stats::Quarter;
use firn_core::stats::wire::{self, Reader};

use crate::Result;
use crate::cells::{next_cell, put_cell};
use crate::job::Job;
use crate::key::Family;
use crate::manifest::{Manifest, Run};
use crate::raw_page::RawPage;
use crate::wanted::{Scopes, Wanted};

pub(crate) fn erase(job: &mut Job<'_>, manifest: &Manifest) -> Result<()> {
    let links = Scopes::of(job.worker.purged_links(manifest, manifest.erased_before)?);
    let families = Family::ROLLUPS.into_iter().chain([Family::Counts, Family::Totals]);
    let cells: Vec<_> = families.map(|family| Wanted::ever(family, &links)).collect();
    for run in &manifest.rollups {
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
    let raw_clicks = [Wanted::ever(Family::RawClicks, &links)];
    for day in manifest.days(&Quarter::ALL) {
        for run in job.worker.runs_of_day(manifest, day)? {
            rewrite(job, &run, &raw_clicks, |packed| {
                let page = RawPage::decode(packed, &run)?;
                let kept: Vec<_> = page.rows().filter(|(row, _)| !links.contains(row.link.get())).collect();
                Ok((kept.len() < page.block.rows.len())
                    .then(|| RawPage::encode(&page.block, kept, run.flushes)))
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
        job.keep_lease()?;
        if let Some(rest) = without(&packed)? {
            worker.wait(worker.tables.put_pages(run.id, vec![(number, rest)]))?;
        }
    }
    Ok(())
}
