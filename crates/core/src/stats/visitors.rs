//! Counts distinct visitors: their hashes while they are few, and then a HyperLogLog sketch. The count depends only
//! on the set, never on the order of adding or merging, so every store gives the same one.

use super::wire::{Malformed, Put, Reader};

/// Up to this many, the count is exact.
pub const EXACT_VISITORS: usize = 2048;
/// The standard error is 1.04 / √(2^15), or 0.57%.
const INDEX_BITS: u32 = 15;
const REGISTERS: usize = 1 << INDEX_BITS;
const MAX_RANK: usize = 64 - INDEX_BITS as usize + 1;

#[derive(Debug, Clone, Default)]
pub struct Visitors {
    /// With repeats, until they are settled.
    hashes: Vec<u64>,
    /// Empty while the count is exact.
    registers: Vec<u8>,
}

impl Visitors {
    #[inline]
    pub fn add(&mut self, hash: u64) {
        if self.registers.is_empty() {
            self.hashes.push(hash);
            if self.hashes.len() >= 2 * EXACT_VISITORS {
                self.deduplicate();
            }
        } else {
            // One multiplication spreads even hashes that are not random.
            let product = u128::from(hash ^ hash >> 32) * 0x9e37_79b9_7f4a_7c15;
            let mixed = (product as u64 ^ (product >> 64) as u64).wrapping_mul(0xd6e8_feb8_6659_fd93);
            let rank = (mixed << INDEX_BITS | 1 << (INDEX_BITS - 1)).leading_zeros() as u8 + 1;
            let register = &mut self.registers[(mixed >> (64 - INDEX_BITS)) as usize];
            *register = rank.max(*register);
        }
    }

    pub fn count(&mut self) -> u64 {
        self.deduplicate();
        if self.registers.is_empty() { self.hashes.len() as u64 } else { self.estimate() }
    }

    /// Leaves it empty.
    pub fn drain_into(&mut self, out: &mut Vec<u8>) {
        self.deduplicate();
        out.put_number(self.hashes.len() as u64);
        self.hashes.drain(..).for_each(|hash| out.put_word(hash));
        out.put_bytes(&self.registers);
        self.registers.clear();
    }

    pub fn add_encoded(&mut self, reader: &mut Reader<'_>) -> Result<(), Malformed> {
        for _ in 0..reader.number()? {
            self.add(reader.word()?);
        }
        match reader.bytes()? {
            [] => {}
            theirs if theirs.len() == REGISTERS => self.add_sketch(theirs),
            _ => return Err(Malformed),
        }
        Ok(())
    }

    pub(super) fn absorb(&mut self, other: Self) {
        if !other.registers.is_empty() {
            self.add_sketch(&other.registers);
        }
        other.hashes.into_iter().for_each(|hash| self.add(hash));
    }

    fn add_sketch(&mut self, theirs: &[u8]) {
        self.start_sketch();
        self.registers.iter_mut().zip(theirs).for_each(|(ours, &theirs)| *ours = theirs.max(*ours));
    }

    fn deduplicate(&mut self) {
        self.hashes.sort_unstable();
        self.hashes.dedup();
        if self.hashes.len() > EXACT_VISITORS {
            self.start_sketch();
        }
    }

    fn start_sketch(&mut self) {
        self.registers.resize(REGISTERS, 0);
        while let Some(hash) = self.hashes.pop() {
            self.add(hash);
        }
    }

    /// Ertl's improved estimator, which needs no table of biases. Its term for full registers is left out, since
    /// that only matters near 2^64 visitors.
    fn estimate(&self) -> u64 {
        let mut by_rank = [0u32; MAX_RANK + 1];
        self.registers.iter().for_each(|&rank| by_rank[usize::from(rank).min(MAX_RANK)] += 1);
        let all = REGISTERS as f64;
        let mut power = f64::from(by_rank[0]) / all;
        let (mut sigma, mut weight) = (power, 1.0);
        for _ in 0..32 {
            power *= power;
            sigma += power * weight;
            weight *= 2.0;
        }
        let filled = by_rank[1..].iter().rev().fold(0.0, |sum, &count| (sum + f64::from(count)) / 2.0);
        (all * all / (2.0 * std::f64::consts::LN_2) / (filled + all * sigma)).round() as u64
    }
}
