//! The secrets of keys, sessions and links that are used once: making one, hashing it, and telling a random one from one that a person chose.

use std::collections::HashSet;
use std::fmt::Display;
use std::str::FromStr;

use firn_core::base62;
use sha2::{Digest, Sha256};

const PREFIX: &str = "firn_";
const DIGITS: usize = 40;

pub fn new_secret() -> String {
    PREFIX.to_owned() + &random_text(DIGITS)
}

/// Letters and digits.
pub fn random_text(length: usize) -> String {
    (0..length).map(|_| char::from(base62::ALPHABET[rand::random_range(0..62)])).collect()
}

/// A secret that begins with where its hash is stored: `PLACE.SECRET`.
pub struct Token<Place> {
    pub place: Place,
    pub hash: String,
}

impl<Place: FromStr + Display> Token<Place> {
    /// Also answers with its text.
    pub fn new(place: Place) -> (Self, String) {
        let text = format!("{place}.{}", random_text(DIGITS));
        (Self { place, hash: hash_secret(&text) }, text)
    }

    pub fn read(text: &str) -> Option<Self> {
        let text = text.trim();
        let (place, secret) = text.split_once('.')?;
        (secret.len() == DIGITS).then_some(Self { place: place.parse().ok()?, hash: hash_secret(text) })
    }
}

pub fn hash_secret(secret: &str) -> String {
    hex::encode(Sha256::digest(secret))
}

/// Whether [`new_secret`] could have made it.
pub(crate) fn has_own_shape(secret: &str) -> bool {
    secret.strip_prefix(PREFIX).is_some_and(|digits| digits.len() == DIGITS)
}

/// Firn's own secrets pass, and nearly all of 32 or more random characters in hex or Base64. Words and patterns do not.
pub(crate) fn looks_random(secret: &str) -> bool {
    let bytes = secret.as_bytes();
    let steps: HashSet<_> = bytes.windows(2).map(|pair| pair[1].wrapping_sub(pair[0])).collect();
    let is_own = has_own_shape(secret) && steps.len() >= 20;
    let numbers = secret.split(|letter: char| !letter.is_ascii_digit()).filter(|run| !run.is_empty()).count();
    let of_each_case = [u8::is_ascii_uppercase, u8::is_ascii_lowercase]
        .map(|is| bytes.iter().filter(|byte| is(byte)).count());
    is_own
        || bytes.len() >= 32
            && steps.len() >= 14
            && (numbers >= 4 || of_each_case.iter().all(|&count| count >= 12))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn random_secrets_are_told_from_chosen_ones() {
        let random = [
            &new_secret(),
            &hash_secret("as from openssl rand -hex 32"),
            "3f9c1b7e-52ad-4c08-9e61-d7a4f20b85c3",
            "q0ZrT+vXw8uLkP/aHnYcEs5MdBjGfWo1RiKxUe7NtAg=",
        ];
        let chosen = [
            "admin",
            "x7Kq9mZ2",
            "correct-horse-battery-staple-2026",
            "MyCompanyProductionAdminKeyForFirn2026",
            "0123456789abcdef0123456789abcdef",
            &format!("firn_{}", "a1".repeat(20)),
        ];
        assert_eq!(random.map(looks_random), [true; 4]);
        assert_eq!(chosen.map(looks_random), [false; 6]);
    }
}
