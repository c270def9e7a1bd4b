//! Turns a count into a short code that does not show its order: FF1 (NIST SP 800-38G) over Base62 digits.

use aes::Aes256;
use fpe::ff1::{FF1, FlexibleNumeralString};

use crate::base62::ALPHABET;

const RADIX: u64 = ALPHABET.len() as u64;
const SHORTEST: u32 = 6;

pub struct Permutation(FF1<Aes256>);

impl Permutation {
    pub fn new(key: &[u8; 32]) -> Self {
        Self(FF1::new(key, RADIX as u32).expect("FF1 takes any radix from 2 to 65,536"))
    }

    /// Distinct numbers give distinct texts. All those of 6 characters come first, then those of 7, and so on.
    pub fn text(&self, mut number: u64) -> String {
        let mut length = SHORTEST;
        while let Some(rest) = RADIX.checked_pow(length).and_then(|space| number.checked_sub(space)) {
            (number, length) = (rest, length + 1);
        }
        let digits: Vec<u16> = (0..length).map(|place| (number / RADIX.pow(place) % RADIX) as u16).collect();
        let hidden = self.0.encrypt(&[], &FlexibleNumeralString::from(digits));
        let hidden = Vec::from(hidden.expect("FF1 takes 4 or more digits below the radix"));
        hidden.into_iter().map(|digit| char::from(ALPHABET[usize::from(digit)])).collect()
    }
}
