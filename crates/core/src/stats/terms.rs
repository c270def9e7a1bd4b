//! A dictionary, so that rows and counts deal in small numbers. A term is a tag byte and then a text; the tag is a
//! dimension's number or one of those below.

use std::hash::BuildHasher;

use super::wire::{Malformed, Put, Reader};

pub type TermId = u32;

/// No value.
pub(super) const BLANK: TermId = 0;
pub(super) const MISS_TAG: u8 = 64;
pub(super) const DOMAIN_TAG: u8 = 65;
/// No row refers to such a term, so the first release passes over it.
pub(super) const NOTE_TAG: u8 = 66;

#[derive(Clone)]
pub(super) struct Terms {
    bytes: Vec<u8>,
    /// Term `n` lies between bounds `n` and `n + 1`.
    bounds: Vec<u32>,
    /// An open-addressed index, with `BLANK` in its free slots. Only interning builds it, so reading pays nothing.
    slots: Vec<TermId>,
    hasher: foldhash::fast::RandomState,
}

impl Default for Terms {
    fn default() -> Self {
        Self { bytes: vec![u8::MAX], bounds: vec![0, 1], slots: Vec::new(), hasher: Default::default() }
    }
}

impl Terms {
    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// With its tag.
    #[inline]
    pub fn term(&self, id: TermId) -> &[u8] {
        &self.bytes[self.bounds[id as usize] as usize..self.bounds[id as usize + 1] as usize]
    }

    #[inline]
    pub fn text(&self, id: TermId) -> &[u8] {
        &self.term(id)[1..]
    }

    pub fn texts(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.len() as TermId).map(|id| self.text(id))
    }

    #[inline]
    pub fn intern(&mut self, tag: u8, text: &[u8]) -> TermId {
        if self.len() * 2 > self.slots.len() {
            self.reindex();
        }
        let slot = self.slot_of(tag, text);
        if self.slots[slot] == BLANK {
            self.slots[slot] = self.append(tag, text);
        }
        self.slots[slot]
    }

    #[inline]
    fn slot_of(&self, tag: u8, text: &[u8]) -> usize {
        let mask = self.slots.len() - 1;
        let mut slot = self.hasher.hash_one((tag, text)) as usize & mask;
        while self.slots[slot] != BLANK && self.term(self.slots[slot]).split_first() != Some((&tag, text)) {
            slot = (slot + 1) & mask;
        }
        slot
    }

    fn append(&mut self, tag: u8, text: &[u8]) -> TermId {
        self.bytes.push(tag);
        self.bytes.extend_from_slice(text);
        self.bounds.push(self.bytes.len() as u32);
        self.len() as TermId - 1
    }

    #[cold]
    fn reindex(&mut self) {
        self.slots = vec![BLANK; (self.len() * 4).next_power_of_two().max(256)];
        for id in 1..self.len() as TermId {
            let slot = self.slot_of(self.term(id)[0], self.text(id));
            self.slots[slot] = id;
        }
    }

    /// `ids` become 1, 2 and so on. A note that is not empty becomes the last term.
    pub fn encode(&self, ids: &[TermId], note: &[u8], out: &mut Vec<u8>) {
        out.put_number(ids.len() as u64 + u64::from(!note.is_empty()));
        ids.iter().for_each(|&id| out.put_bytes(self.term(id)));
        if !note.is_empty() {
            out.put_bytes(&[&[NOTE_TAG], note].concat());
        }
    }

    pub fn decode(reader: &mut Reader<'_>) -> Result<Self, Malformed> {
        let mut terms = Self::default();
        for _ in 0..reader.number()? {
            let (tag, text) = reader.bytes()?.split_first().ok_or(Malformed)?;
            terms.append(*tag, text);
        }
        Ok(terms)
    }
}
