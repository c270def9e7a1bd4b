//! The inbox: what is recorded and not yet flushed, by epoch.
//!
//! A writer that finds the same epoch open before and after its write knows that the flush of that epoch will see it.
//! Otherwise it writes again. Copies of a batch are told apart by the receipts: the writer looks in their table, which
//! is complete up to two epochs back, and whoever reads the inbox looks at the manifest's, and at the inbox itself.

use bytes::Bytes;
use firn_core::stats::Block;
use firn_core::stats::wire::{self, Malformed, Put, Reader};
use firn_core::{Id, Link, UnixMillis};

use crate::Batch;
use crate::Result;
use crate::key::{Scope, domain_scope};
use crate::manifest::Manifest;
use crate::tables::{Entry, Receipt};

/// The weight at which an epoch is flushed. More makes flushing cheaper by the click, but costs memory and reports.
pub(crate) const FULL: u64 = 1 << 17;
/// Bounds the entries of an epoch.
const LEAST_WEIGHT: u64 = 256;

const CLICKS: u8 = 1;
const NOTES: u8 = 2;

/// News of a link.
#[derive(Clone, Copy)]
pub(crate) struct Note {
    pub link: Id,
    pub domain: Scope,
    /// `None` says that it was purged.
    pub imported_clicks: Option<u64>,
}

/// A batch as it is stored.
pub(crate) struct Packed {
    pub id: u128,
    pub length: u32,
    weight: u64,
    until: UnixMillis,
    block: Vec<u8>,
}

/// The inbox without its repeats.
#[derive(Default)]
pub(crate) struct Inbox {
    /// Each block, and how many of its first rows are counted elsewhere.
    blocks: Vec<(Bytes, usize)>,
    /// The rows of them all that count.
    pub rows: usize,
    pub notes: Vec<Note>,
    pub receipts: Vec<Receipt>,
}

impl Packed {
    pub fn new(Batch { id, mut clicks, remember_until }: Batch) -> Self {
        for (row, place) in clicks.rows.iter_mut().zip(0..) {
            row.serial = ((id ^ id >> 64) as u32).wrapping_add(place);
        }
        let (length, weight) = (clicks.rows.len() as u32, clicks.weight().max(LEAST_WEIGHT));
        Self { id, length, weight, until: remember_until, block: clicks.encode(&clicks.rows) }
    }

    /// Its name holds its length, so a shorter copy never replaces a longer.
    pub fn entry(&self, counted: u32) -> Entry {
        let mut body = vec![CLICKS];
        body.put_number(counted.into());
        body.put_word(self.until.0 as u64);
        body.extend_from_slice(&self.block);
        let name = [&self.id.to_be_bytes()[..], &self.length.to_be_bytes()].concat();
        Entry { name, weight: self.weight, body }
    }
}

impl Note {
    pub fn new(link: &Link, imported_clicks: Option<u64>) -> Self {
        // Always the first workspace, or a link that has moved would take its count back from the wrong total.
        let domain = domain_scope(&link.first_workspace().part_of(&link.domain));
        Self { link: link.id, domain, imported_clicks }
    }

    pub fn entry(notes: &[Self]) -> Entry {
        let mut raw = Vec::new();
        for note in notes {
            raw.put_word(note.link.get());
            raw.put_word(note.domain);
            raw.put_number(note.imported_clicks.map_or(0, |clicks| clicks.saturating_add(1)));
        }
        Entry {
            name: rand::random::<[u8; 16]>().into(),
            weight: (notes.len() as u64).max(LEAST_WEIGHT),
            body: [vec![NOTES], wire::pack(&raw)].concat(),
        }
    }
}

impl Inbox {
    /// `entries` come with their epochs, and in order.
    pub fn new(manifest: &Manifest, entries: Vec<(i64, Entry)>) -> Result<Self> {
        let mut counted = foldhash::HashMap::<u128, u32>::default();
        let mut count = |batch, length: u32| {
            let known = counted.entry(batch).or_default();
            std::mem::replace(known, length.max(*known))
        };
        manifest.receipts.iter().for_each(|receipt| _ = count(receipt.batch, receipt.length));
        let mut inbox = Self::default();
        for (epoch, entry) in entries {
            let bytes = Bytes::from(entry.body);
            let (mut name, mut body) = (Reader(&entry.name), Reader(&bytes));
            match body.array()? {
                [CLICKS] => {
                    let (batch, length) =
                        (u128::from_be_bytes(name.array()?), u32::from_be_bytes(name.array()?));
                    let skip = count(batch, length).max(body.number()? as u32);
                    let until = UnixMillis(body.word()? as i64);
                    if skip < length {
                        inbox.receipts.push(Receipt { batch, length, epoch, until });
                        inbox.rows += (length - skip) as usize;
                        inbox.blocks.push((bytes.slice_ref(body.0), skip as usize));
                    }
                }
                [NOTES] => inbox.add_notes(&wire::unpack(body.0)?)?,
                _ => return Err(Malformed.into()),
            }
        }
        Ok(inbox)
    }

    /// Reads an entry to its end. `admit` sees what is packed in it first.
    pub fn check(entry: Entry, admit: impl Fn(&[u8]) -> Result<(), Malformed>) -> Result<()> {
        if let Some(notes) = entry.body.strip_prefix(&[NOTES]) {
            admit(notes)?;
        }
        if entry.name.is_empty() || entry.name.len() > 20 || entry.weight > u32::MAX.into() {
            return Err(Malformed.into());
        }
        let inbox = Self::new(&Manifest::default(), vec![(0, entry)])?;
        inbox.blocks.iter().try_for_each(|(packed, _)| admit(packed))?;
        let rows = inbox.blocks().map(|block| Ok(block?.rows.len())).sum::<Result<usize>>()?;
        if rows == inbox.rows { Ok(()) } else { Err(Malformed.into()) }
    }

    fn add_notes(&mut self, raw: &[u8]) -> Result<(), Malformed> {
        let mut reader = Reader(raw);
        while !reader.is_done() {
            let (link, domain) = (Id::from_bits(reader.word()?), reader.word()?);
            self.notes.push(Note { link, domain, imported_clicks: reader.number()?.checked_sub(1) });
        }
        Ok(())
    }

    pub fn blocks(&self) -> impl Iterator<Item = Result<Block>> {
        self.blocks.iter().map(|(packed, skip)| {
            firn_pace::give_way();
            let mut block = Block::decode(packed)?;
            block.rows.drain(..block.rows.len().min(*skip));
            Ok(block)
        })
    }
}
