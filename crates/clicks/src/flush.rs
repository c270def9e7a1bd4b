//! Turns an epoch of the inbox into a run of rollups, and a run of raw clicks for each UTC day.

use std::ops::Range;

use firn_core::UnixMillis;
use firn_core::stats::wire::Put;
use firn_core::stats::{Block, Kind, Quarter, Row, Tally};
use firn_pace::{give_way, stepped};

use crate::Result;
use crate::cells::{CellWriter, Count, Counts};
use crate::job::Job;
use crate::key::{Family, Key, Scope, miss_scope};
use crate::manifest::{self, Manifest, Run};
use crate::snapshot::{self, Snapshot};
use crate::view::{DomainScopes, View};
use crate::worker::Worker;
use crate::{Enough, compaction, inbox, raw_clicks};

impl Worker {
    pub fn flush_if(&self, now: UnixMillis, enough: Enough) -> Result<()> {
        let manifest = self.manifest()?;
        let least = if enough == Enough::Anything { 1 } else { inbox::FULL };
        let weight = |epoch| self.wait(self.tables.weight(epoch));
        let closed =
            if manifest.unflushed < manifest.open { Some(weight(manifest.unflushed)?) } else { None };
        let open = weight(manifest.open)?;
        let (depth, is_due) = (open + closed.unwrap_or(0), compaction::is_due(&manifest, now));
        self.caches.metrics.observe(self.tables.shard(), &manifest, depth, is_due);
        if closed.is_some() {
            self.flush(now, manifest.unflushed)?;
        }
        if open >= least {
            self.flush(now, manifest.open)?;
        }
        Ok(())
    }

    /// Flushes the oldest epoch, unless it is later than `epoch` or another is at it. Says whether it did.
    pub fn flush(&self, now: UnixMillis, epoch: i64) -> Result<bool> {
        let Manifest { unflushed, open, receipts, .. } = self.manifest()?;
        if unflushed > epoch {
            return Ok(false);
        }
        if unflushed == open {
            self.wait(self.tables.put_receipts(receipts))?;
        }
        let close = |manifest: &mut Manifest| {
            std::mem::replace(&mut manifest.open, unflushed + 1) == open && manifest.unflushed == unflushed
        };
        let Some((mut job, manifest)) = Job::begin(self, now, |manifest| &mut manifest.flushing, close)?
        else {
            return Ok(false);
        };

        let entries = self.wait(snapshot::entries(&*self.tables, unflushed..=unflushed))?;
        let view = View::new(
            self,
            vec![Snapshot { tables: self.tables.clone(), manifest, entries, is_stale: false }],
        )?;
        let (inbox, mut block) = (&view.first().inbox, Block::default());
        block.rows.reserve_exact(inbox.rows);
        for part in inbox.blocks() {
            let part = part?;
            give_way();
            block.extend(&part, &part.rows);
        }
        raw_clicks::sort(&mut block);
        let rollups = write_rollups(&mut job, &view, &block)?;
        block.rows.retain(|row| stepped(row.kind) != Kind::Miss && !view.is_purged(row.link));
        let number = view.first().manifest.next_flush();
        let raw_clicks = raw_clicks::write(&mut job, &block, |_| number)?;
        job.commit(rollups.as_slice(), &raw_clicks, |manifest| {
            manifest.bound_archives();
            manifest.unflushed = manifest.open;
            manifest.receipts.clone_from(&inbox.receipts);
            manifest.has_imports |= inbox.notes.iter().any(|note| note.imported_clicks.is_some());
            if !view.newly_purged.is_empty() {
                manifest.purged_before = manifest.open;
            }
        })?;
        self.drop_flushed_entries()?;
        Ok(true)
    }

    /// The epoch before the last too: a crash may have left it, or a slow writer added to it.
    fn drop_flushed_entries(&self) -> Result<()> {
        let unflushed = self.manifest()?.unflushed;
        ((unflushed - 2).max(0)..unflushed).try_for_each(|epoch| self.wait(self.tables.drop_entries(epoch)))
    }
}

/// A row in one scope. A click is in its link's and in its domain's.
#[derive(Clone, Copy)]
struct Member {
    scope: Scope,
    quarter: Quarter,
    row: u32,
}

/// The rows are in order of link and time.
fn write_rollups(job: &mut Job<'_>, view: &View<'_>, block: &Block) -> Result<Option<Run>> {
    let mut domains = DomainScopes::default();
    let mut members = Vec::with_capacity(block.rows.len() * 2);
    let rows = || block.rows.iter().map(stepped).zip(0..);
    let member = |scope, row: &Row, number| Member { scope, quarter: row.quarter(), row: number };
    let on_links = rows().filter(|(row, _)| row.kind != Kind::Miss && !view.is_purged(row.link));
    members.extend(on_links.map(|(row, number)| member(row.link.get(), row, number)));
    let of_links = members.len();
    members.extend(rows().map(|(row, number)| {
        let domain = domains.of(block, row);
        member(if row.kind == Kind::Miss { miss_scope(domain) } else { domain }, row, number)
    }));
    members[of_links..].sort_unstable_by_key(|member| stepped((member.scope, member.quarter)));

    let times = manifest::span(rows().map(|(row, _)| row.at));
    let row = |member: &Member| -> &Row { stepped(&block.rows[member.row as usize]) };
    let (mut writer, mut value) = (CellWriter::new(job)?, Vec::new());
    let mut tally = Tally::default();
    for family in Family::ROLLUPS.into_iter().filter(|&family| family <= manifest::coarsest_for(times)) {
        for (key, cell) in cells(family, &members) {
            value.clear();
            tally.encode(block, members[cell].iter().map(row), &mut value);
            writer.push(key, &value)?;
        }
    }
    let mut quarters = Vec::new();

    for (family, members) in [(Family::Counts, &members[..]), (Family::Totals, &members[..of_links])] {
        for (key, cell) in cells(family, members) {
            let (domain, mut sum) = (domains.of(block, row(&members[cell.start])), Count::default());
            for in_quarter in members[cell].chunk_by(|a, b| a.quarter == b.quarter) {
                let mut count = Count::default();
                in_quarter.iter().for_each(|member| count += row(member).into());
                quarters.extend((family == Family::Counts).then_some((in_quarter[0].quarter, count)));
                sum += count;
            }
            value.clear();
            Counts::encode(domain, sum, &quarters, &mut value);
            quarters.clear();
            writer.push(key, &value)?;
        }
    }
    let imported =
        view.imported_changes()?.into_iter().map(|(scope, change)| (Family::Imported, scope, change));
    let epoch = view.first().manifest.unflushed as u64;
    let purged = view.newly_purged.iter().map(|&link| (Family::Purged, link, epoch));
    for (family, scope, number) in imported.chain(purged) {
        value.clear();
        value.put_number(number);
        writer.push(Key::new(family, scope, Quarter(0)), &value)?;
    }
    writer.finish(times)
}

/// In key order, with the members of each. `members` are in order of scope and time.
fn cells(family: Family, members: &[Member]) -> Vec<(Key, Range<usize>)> {
    let (mut cells, mut start) = (Vec::new(), 0);
    while let Some(first) = stepped(members.get(start)) {
        let next_period = family.floor(first.quarter).0 + family.period();
        let shares_cell = |member: &&Member| member.scope == first.scope && member.quarter.0 < next_period;
        let end = start + members[start..].iter().take_while(shares_cell).count();
        cells.push((Key::new(family, first.scope, first.quarter), start..end));
        start = end;
    }
    cells.sort_unstable_by_key(|(key, _)| stepped(*key));
    cells
}
