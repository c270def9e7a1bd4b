//! Reads a backup's chunks as a restore and then a report would, with no store. The pages come before the manifest that
//! says what they are, so each is tried as cells and as raw clicks, and the manifest decides which had to hold.

use std::collections::{BTreeSet, HashMap};

use firn_core::stats::wire::{self, Malformed, Reader};
use firn_core::stats::{Block, Quarter, Rollup, Shard};

use crate::backup::Chunk;
use crate::cells::{Counts, next_cell};
use crate::inbox::Inbox;
use crate::key::{Family, Key};
use crate::manifest::{Manifest, Run};
use crate::tables::RunId;

/// Several times the largest page, batch or manifest that Firn writes.
const MAX_UNPACKED_BYTES: u64 = 24 << 20;
const MAX_MANIFEST_BYTES: u64 = 4 << 20;
const DAMAGED: &str = "a chunk of its statistics is cut or damaged";
const MISSING: &str = "a part of its statistics is missing";

#[derive(Default)]
pub struct BackupCheck(HashMap<Shard, ShardCheck>);

#[derive(Default)]
struct ShardCheck {
    stage: Stage,
    runs: HashMap<RunId, Pages>,
    archived: Vec<Run>,
    epochs: BTreeSet<i64>,
}

#[derive(Default, PartialEq)]
enum Stage {
    #[default]
    Before,
    Within,
    After,
}

#[derive(Default)]
struct Pages {
    lengths: Vec<usize>,
    /// How many of the first pages read as cells, and as raw clicks.
    of_cells: usize,
    of_raw_clicks: usize,
}

impl BackupCheck {
    pub fn chunk(&mut self, chunk: &[u8]) -> Result<(), &'static str> {
        let (shard, chunk) = Chunk::decode(chunk).map_err(|_| DAMAGED)?;
        self.0.entry(shard).or_default().chunk(chunk)
    }

    pub fn finish(&self) -> Result<(), &'static str> {
        if self.0.values().any(|shard| shard.stage == Stage::Within) { Err(MISSING) } else { Ok(()) }
    }
}

impl ShardCheck {
    fn chunk(&mut self, chunk: Chunk) -> Result<(), &'static str> {
        match (chunk, &self.stage) {
            (Chunk::Beginning(_), Stage::Before) => self.stage = Stage::Within,
            (Chunk::Beginning(_), _) | (_, Stage::Before | Stage::After) => {
                return Err("the chunks of its statistics are out of order");
            }
            (Chunk::Pages(run, pages), _) => {
                let run = self.runs.entry(run).or_default();
                pages.iter().try_for_each(|(number, page)| run.add(*number, page))?;
            }
            (Chunk::Archived(run), _) => self.archived.push(run),
            (Chunk::Receipts(_), _) => {}
            (Chunk::Entry(epoch, entry), _) => {
                self.epochs.insert(epoch);
                Inbox::check(entry, |packed| fits(packed, MAX_UNPACKED_BYTES)).map_err(|_| DAMAGED)?;
            }
            (Chunk::Manifest(packed), _) => {
                fits(&packed, MAX_MANIFEST_BYTES).map_err(|_| DAMAGED)?;
                self.manifest(&Manifest::decode(Some(packed)).map_err(|_| DAMAGED)?)?;
                self.stage = Stage::After;
            }
        }
        Ok(())
    }

    fn manifest(&mut self, manifest: &Manifest) -> Result<(), &'static str> {
        let is_sane = |number: &i64| (0..1 << 47).contains(number);
        let is_whole = [
            manifest.revision,
            manifest.revisions_before,
            manifest.unflushed,
            manifest.open,
            manifest.skipped_flushes,
        ]
        .iter()
        .all(is_sane)
            && (0..=1).contains(&(manifest.open - manifest.unflushed))
            && manifest
                .archived_days
                .iter()
                .chain([&manifest.first_day])
                .all(|&day| day <= Quarter::END.day())
            && self.epochs.iter().all(|epoch| (manifest.unflushed..=manifest.open).contains(epoch));
        if !is_whole {
            return Err(DAMAGED);
        }
        // The first release's manifest still lists the days that had expired, which it did not save.
        let raw_clicks =
            manifest.raw_clicks.iter().filter(|run| run.day() >= manifest.first_day).chain(&self.archived);
        for (run, is_rollups) in
            manifest.rollups.iter().map(|run| (run, true)).chain(raw_clicks.map(|run| (run, false)))
        {
            self.runs.remove(&run.id).ok_or(MISSING)?.check(run, is_rollups)?;
        }
        if self.runs.is_empty() { Ok(()) } else { Err(MISSING) }
    }
}

impl Pages {
    fn add(&mut self, number: u32, page: &[u8]) -> Result<(), &'static str> {
        let before = self.lengths.len();
        if number as usize != before {
            return Err(MISSING);
        }
        self.lengths.push(page.len());
        if fits(page, MAX_UNPACKED_BYTES).is_ok() {
            self.of_cells += usize::from(self.of_cells == before && read_cells(page).is_ok());
            self.of_raw_clicks += usize::from(self.of_raw_clicks == before && Block::decode(page).is_ok());
        }
        Ok(())
    }

    fn check(&self, run: &Run, is_rollups: bool) -> Result<(), &'static str> {
        let pages = run.pages as usize;
        let index = self.lengths.get(pages..).filter(|_| self.lengths.len() == run.all_pages() as usize);
        let has_index = index.ok_or(MISSING)?.iter().sum::<usize>() == pages * 2 * size_of::<Key>();
        // A merge makes room for a run of raw clicks by its size.
        let is_read = if is_rollups {
            self.of_cells >= pages
        } else {
            self.of_raw_clicks >= pages && run.size < 1 << 24
        };
        if has_index && is_read { Ok(()) } else { Err(DAMAGED) }
    }
}

fn fits(packed: &[u8], limit: u64) -> Result<(), Malformed> {
    if wire::unpacked_length(packed)? <= limit { Ok(()) } else { Err(Malformed) }
}

fn read_cells(packed: &[u8]) -> Result<(), Malformed> {
    let (raw, mut rollup) = (wire::unpack(packed)?, Rollup::default());
    let mut cells = Reader(&raw);
    while let Some((key, value)) = next_cell(&mut cells)? {
        match Family::ROLLUPS.into_iter().chain(Family::NUMBERS).find(|family| *family as u8 == key.family())
        {
            Some(Family::Counts | Family::Totals) => Counts::decode(value)?.each(&Quarter::ALL, |_, _| {})?,
            Some(Family::Imported | Family::Purged) => _ = Reader(value).number()?,
            Some(_) => rollup.add(value)?,
            None => return Err(Malformed),
        }
    }
    Ok(())
}
