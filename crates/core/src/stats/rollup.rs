//! Rollups: how often each value occurred, and who visited. An encoded rollup carries its own texts, so any two can
//! be added. Each keeps the commonest values of a dimension and counts the rest as `other`, which bounds its size.

use std::cmp::Reverse;

use super::terms::{BLANK, MISS_TAG, TermId, Terms};
use super::wire::{Malformed, Put, Reader};
use super::{Block, Dimension, Kind, OTHER, Row, Visitors};
use crate::Domain;

/// A breakdown is exact up to this many distinct values.
pub const MAX_VALUES: usize = 1000;
/// A sum of many rollups drops its rarest values when it knows this many.
const MAX_TERMS: usize = 60_000;

#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
pub struct Share {
    pub value: String,
    pub clicks: u64,
}

/// Makes rollups of a block's rows. Reuse it: it costs by the rows, not by the dictionary.
#[derive(Default)]
pub struct Tally {
    counts: Vec<u64>,
    /// The terms whose count is not 0.
    touched: Vec<TermId>,
    visitors: Visitors,
}

/// A sum of encoded rollups.
#[derive(Default)]
pub struct Rollup {
    terms: Terms,
    tally: Tally,
}

impl Tally {
    /// Bots are in no breakdown.
    pub fn encode<'a>(&mut self, block: &Block, rows: impl IntoIterator<Item = &'a Row>, out: &mut Vec<u8>) {
        for row in rows.into_iter().filter(|row| row.kind != Kind::Bot) {
            row.values.iter().filter(|&&id| id != BLANK).for_each(|&id| self.add(id, 1));
            if row.visitor != 0 {
                self.visitors.add(row.visitor);
            }
        }
        self.drain_into(&block.terms, out);
    }

    #[inline]
    fn add(&mut self, id: TermId, count: u64) {
        if self.counts.len() <= id as usize {
            self.counts.resize(id as usize + 1, 0);
        }
        if self.counts[id as usize] == 0 {
            self.touched.push(id);
        }
        self.counts[id as usize] = self.counts[id as usize].saturating_add(count);
    }

    fn drain_into(&mut self, terms: &Terms, out: &mut Vec<u8>) {
        self.visitors.drain_into(out);
        let mut put = |term: &[u8], count| {
            out.put_bytes(term);
            out.put_number(count);
        };
        let counts = &mut self.counts;
        if self.touched.len() <= MAX_VALUES {
            self.touched
                .drain(..)
                .for_each(|id| put(terms.term(id), std::mem::take(&mut counts[id as usize])));
            return;
        }
        let tag = |id: TermId| terms.term(id)[0];
        self.touched.sort_unstable_by_key(|&id| tag(id));
        for ids in self.touched.chunk_by_mut(|&a, &b| tag(a) == tag(b)) {
            if ids.len() > MAX_VALUES {
                ids.select_nth_unstable_by_key(MAX_VALUES, |&id| {
                    (terms.text(id) == OTHER.as_bytes(), Reverse(counts[id as usize]), terms.text(id))
                });
            }
            let (kept, rest) = ids.split_at(ids.len().min(MAX_VALUES));
            kept.iter().for_each(|&id| put(terms.term(id), std::mem::take(&mut counts[id as usize])));
            if let Some(&first) = rest.first() {
                let count = rest.iter().map(|&id| std::mem::take(&mut counts[id as usize])).sum();
                put(&[&[tag(first)], OTHER.as_bytes()].concat(), count);
            }
        }
        self.touched.clear();
    }
}

impl Rollup {
    pub fn add(&mut self, encoded: &[u8]) -> Result<(), Malformed> {
        if self.terms.len() > MAX_TERMS {
            let mut commonest = Vec::new();
            self.drain_into(&mut commonest);
            self.terms = Terms::default();
            self.add(&commonest)?;
        }
        let mut reader = Reader(encoded);
        self.tally.visitors.add_encoded(&mut reader)?;
        while !reader.is_done() {
            let (tag, text) = reader.bytes()?.split_first().ok_or(Malformed)?;
            self.tally.add(self.terms.intern(*tag, text), reader.number()?);
        }
        Ok(())
    }

    /// Adds another sum, with all of its values.
    pub fn absorb(&mut self, other: Self) {
        self.tally.visitors.absorb(other.tally.visitors);
        for &id in &other.tally.touched {
            let own = self.terms.intern(other.terms.term(id)[0], other.terms.text(id));
            self.tally.add(own, other.tally.counts[id as usize]);
        }
    }

    /// Leaves it empty.
    pub fn drain_into(&mut self, out: &mut Vec<u8>) {
        self.tally.drain_into(&self.terms, out);
    }

    pub fn visitors(&mut self) -> u64 {
        self.tally.visitors.count()
    }

    /// The commonest values, at most `limit` of them and the blank one, then `other`. They sum to `clicks`.
    pub fn breakdown(&self, dimension: Dimension, clicks: u64, limit: usize) -> Vec<Share> {
        let (mut shares, mut other) = self.ranked(dimension as u8);
        let blank = clicks.saturating_sub(other + shares.iter().map(|share| share.clicks).sum::<u64>());
        other += shares.drain(limit.min(shares.len())..).map(|share| share.clicks).sum::<u64>();
        shares.push(Share { value: dimension.blank().into(), clicks: blank });
        shares.sort_by(commonest_first);
        shares.push(Share { value: OTHER.into(), clicks: other });
        shares.retain(|share| share.clicks > 0);
        shares
    }

    /// The unknown codes that were asked for most, with how often.
    pub fn misses(&self) -> Vec<(Domain, String, u64)> {
        let split = |share: Share| {
            let (domain, code) = share.value.split_once('/')?;
            Some((Domain::from_stored(domain), code.to_owned(), share.clicks))
        };
        self.ranked(MISS_TAG).0.into_iter().take(MAX_VALUES).filter_map(split).collect()
    }

    /// And apart from them, the count of `other`.
    fn ranked(&self, tag: u8) -> (Vec<Share>, u64) {
        let (mut shares, mut other) = (Vec::new(), 0);
        for &id in self.tally.touched.iter().filter(|&&id| self.terms.term(id)[0] == tag) {
            let clicks = self.tally.counts[id as usize];
            match String::from_utf8_lossy(self.terms.text(id)) {
                value if value == OTHER => other += clicks,
                value => shares.push(Share { value: value.into_owned(), clicks }),
            }
        }
        shares.sort_unstable_by(commonest_first);
        (shares, other)
    }
}

fn commonest_first(a: &Share, b: &Share) -> std::cmp::Ordering {
    b.clicks.cmp(&a.clicks).then_with(|| a.value.cmp(&b.value))
}
