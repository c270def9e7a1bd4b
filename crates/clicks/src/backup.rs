//! A backup is the engine's own blobs, which mean the same in both stores. The manifests come last, so a restore that
//! is cut short shows no runs.

use std::sync::Arc;

use firn_core::UnixMillis;
use firn_core::stats::wire::{Malformed, Put, Reader};
use firn_core::stats::{Quarter, Shard};

use crate::Result;
use crate::error::busy;
use crate::manifest::{Manifest, Run};
use crate::pins::{PIN_LASTS, Pin};
use crate::snapshot::Snapshot;
use crate::tables::{Entry, Receipt, RunId, Tables};
use crate::worker::Worker;

/// A chunk begins with one of these, the second with its shard, and then has its kind.
const OF_FIRST_SHARD: u8 = 1;
const OF_SHARD: u8 = 2;

const PAGES: u8 = 1;
const ARCHIVED: u8 = 2;
const RECEIPTS: u8 = 3;
const ENTRY: u8 = 4;
const MANIFEST: u8 = 5;
const BEGINNING: u8 = 6;

const CHUNK_BYTES: usize = 256 << 10;

pub(crate) enum Chunk {
    /// With the backup's name.
    Beginning(i64),
    Pages(RunId, Vec<(u32, Vec<u8>)>),
    Archived(Run),
    Receipts(Vec<Receipt>),
    /// With its epoch.
    Entry(i64, Entry),
    /// Packed.
    Manifest(Vec<u8>),
}

impl Chunk {
    pub fn decode(chunk: &[u8]) -> Result<(Shard, Self)> {
        match chunk {
            [OF_FIRST_SHARD, rest @ ..] => Ok((Shard::FIRST, Self::of_kind(rest)?)),
            [OF_SHARD, shard, rest @ ..] => Ok((Shard(*shard), Self::of_kind(rest)?)),
            _ => Err(Malformed.into()),
        }
    }

    fn of_kind(chunk: &[u8]) -> Result<Self> {
        let mut body = Reader(chunk);
        Ok(match body.array()? {
            [BEGINNING] => Self::Beginning(i64::from_le_bytes(body.array()?)),
            [PAGES] => {
                let (run, mut pages) = (body.word()? as i64, Vec::new());
                while !body.is_done() {
                    // A chunk ends with the page that fills it.
                    if chunk.len() - body.0.len() > 2 * CHUNK_BYTES {
                        return Err(Malformed.into());
                    }
                    pages.push((body.number()? as u32, body.bytes()?.to_vec()));
                }
                Self::Pages(run, pages)
            }
            [ARCHIVED] => Self::Archived(serde_json::from_slice(body.0)?),
            [RECEIPTS] => Self::Receipts(serde_json::from_slice(body.0)?),
            [ENTRY] => {
                let (epoch, weight) = (body.number()? as i64, body.number()?);
                Self::Entry(
                    epoch,
                    Entry { weight, name: body.bytes()?.to_vec(), body: body.bytes()?.to_vec() },
                )
            }
            [MANIFEST] => Self::Manifest(body.0.to_vec()),
            _ => return Err(Malformed.into()),
        })
    }
}

pub(crate) fn save(
    worker: &Worker,
    shards: &[Arc<dyn Tables>],
    mut send: impl FnMut(Vec<u8>) -> Result<()>,
) -> Result<()> {
    let mut emit = |shard: Shard, kind: u8, body: &[u8]| match shard {
        Shard::FIRST => send([&[OF_FIRST_SHARD, kind], body].concat()),
        Shard(number) => send([&[OF_SHARD, number, kind], body].concat()),
    };
    let mut saved = Vec::new();
    for tables in shards {
        let worker = worker.on(tables.clone());
        if !worker.is_empty()? {
            saved.push((tables, worker.save_pinned(|kind, body| emit(tables.shard(), kind, body))?));
        }
    }
    // Only a shard's owner surely has all of its receipts. One pass through their table serves all that it owns.
    saved.sort_by_key(|(tables, _)| tables.owner());
    for owned in saved.chunk_by(|a, b| a.0.owner() == b.0.owner()) {
        let mut after = None;
        loop {
            let receipts = worker.wait(owned[0].0.receipts(after))?;
            let Some(last) = receipts.last() else { break };
            after = Some(last.batch);
            for (tables, manifest) in owned {
                let is_saved = |receipt: &&Receipt| {
                    Shard::of_batch(receipt.batch) == tables.shard() && receipt.epoch < manifest.unflushed
                };
                let own: Vec<_> = receipts.iter().filter(is_saved).collect();
                emit(tables.shard(), RECEIPTS, &serde_json::to_vec(&own)?)?;
            }
        }
    }
    saved.iter().try_for_each(|(tables, manifest)| emit(tables.shard(), MANIFEST, &manifest.encode()?))
}

impl Worker {
    /// Saves the shard's runs and inbox, and answers with the manifest that goes with them.
    fn save_pinned(&self, emit: impl FnMut(u8, &[u8]) -> Result<()>) -> Result<Manifest> {
        let (since, first_day) = (UnixMillis::now(), self.manifest()?.first_day);
        let mut pin = Pin { backup: rand::random(), since, until: since, first_day };
        self.renew(&mut pin)?;
        let saved = self.save(&mut pin, emit);
        // If this fails, the pin lapses.
        let _ = self.change_manifest(|manifest| {
            manifest.unpin(&pin);
            Some(())
        });
        saved
    }

    fn save(&self, pin: &mut Pin, mut send: impl FnMut(u8, &[u8]) -> Result<()>) -> Result<Manifest> {
        let Snapshot { mut manifest, entries, .. } =
            self.wait(Snapshot::of(self.tables.clone(), &self.caches))?;
        // Days that have expired are not saved, though they may wait to be deleted.
        manifest.raw_clicks.retain(|run| run.day() >= manifest.first_day);
        manifest.archived_days.retain(|&day| day >= manifest.first_day);
        let name = pin.backup;
        let mut emit = |kind: u8, body: &[u8]| {
            if pin.until < UnixMillis::now() + PIN_LASTS / 2 {
                self.renew(pin)?;
            }
            send(kind, body)
        };
        emit(BEGINNING, &name.to_le_bytes())?;
        manifest.rollups.iter().try_for_each(|run| self.save_run(run, &mut emit))?;
        for day in manifest.days(&Quarter::ALL) {
            for run in self.runs_of_day(&manifest, day)? {
                self.save_run(&run, &mut emit)?;
                if manifest.raw_clicks.iter().all(|unarchived| unarchived.id != run.id) {
                    emit(ARCHIVED, &serde_json::to_vec(&run)?)?;
                }
            }
        }
        for (epoch, entry) in entries {
            let mut body = Vec::new();
            body.put_number(epoch as u64);
            body.put_number(entry.weight);
            body.put_bytes(&entry.name);
            body.put_bytes(&entry.body);
            emit(ENTRY, &body)?;
        }
        let (flushing, compacting, retired, pins, pinned_until) = Default::default();
        let (digests, digesting) = Default::default();
        Ok(Manifest {
            digests,
            digesting,
            flushing,
            compacting,
            retired,
            pins,
            pinned_until,
            restored_from: Some(name),
            ..manifest
        })
    }

    fn save_run(&self, run: &Run, emit: &mut impl FnMut(u8, &[u8]) -> Result<()>) -> Result<()> {
        let mut body = Vec::new();
        for page in self.read((0..run.all_pages()).map(|page| (run.id, page)).collect()) {
            let ((_, number), page) = page?;
            if body.is_empty() {
                body.put_word(run.id as u64);
            }
            body.put_number(number.into());
            body.put_bytes(&page);
            if body.len() >= CHUNK_BYTES || number + 1 == run.all_pages() {
                emit(PAGES, &std::mem::take(&mut body))?;
            }
        }
        Ok(())
    }

    fn renew(&self, pin: &mut Pin) -> Result<()> {
        let now = UnixMillis::now();
        pin.until = now + PIN_LASTS;
        let renewed = self.change_manifest(|manifest| {
            manifest.pin(*pin, now);
            Some(())
        });
        renewed.map(drop)
    }

    pub fn restore(&self, chunk: Chunk) -> Result<()> {
        match chunk {
            Chunk::Beginning(backup) => self.make_way(backup),
            Chunk::Pages(run, pages) => self.wait(self.tables.put_pages(run, pages)),
            Chunk::Archived(run) => {
                self.wait(self.tables.archive_run(run.day(), run.id, serde_json::to_string(&run)?))
            }
            Chunk::Receipts(receipts) => self.wait(self.tables.put_receipts(receipts)),
            Chunk::Entry(epoch, entry) => self.wait(self.tables.put_entry(epoch, entry)),
            Chunk::Manifest(packed) => self.restore_manifest(&Manifest::decode(Some(packed))?),
        }
    }

    /// A server that was up before the restore may have counted a few requests. They give way.
    fn make_way(&self, backup: i64) -> Result<()> {
        let own = self.manifest()?;
        if own.restored_from == Some(backup) {
            return Ok(());
        }
        if !own.archived_days.is_empty() {
            return Err(busy("the store has many clicks of its own"));
        }
        (own.unflushed..=own.open).try_for_each(|epoch| self.wait(self.tables.drop_entries(epoch)))
    }

    fn restore_manifest(&self, saved: &Manifest) -> Result<()> {
        let replace = |manifest: &mut Manifest| {
            if manifest.restored_from == saved.restored_from {
                return None;
            }
            manifest.retire(&[&manifest.rollups[..], &manifest.raw_clicks].concat());
            manifest.retire_digests(|_| true);
            let mut retired = std::mem::take(&mut manifest.retired);
            // An earlier backup of the same store shares runs with this one.
            retired.retain(|(id, _)| saved.rollups.iter().chain(&saved.raw_clicks).all(|run| run.id != *id));
            *manifest = Manifest {
                revision: manifest.revision,
                revisions_before: saved.age(),
                // No store flushes once a millisecond.
                skipped_flushes: UnixMillis::now().0.max(saved.next_flush()),
                retired,
                ..saved.clone()
            };
            Some(())
        };
        self.change_manifest(replace).map(drop)
    }

    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.manifest()?.open == 0 && self.wait(self.tables.weight(0))? == 0)
    }
}
