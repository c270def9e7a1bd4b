//! The token that a redirect adds to its destination. It names the click and is signed, so nothing is stored for it.

use std::fmt;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use serde::{Deserialize, Serialize};
use siphasher::sip128::SipHasher24;

use crate::stats::wire::Reader;
use crate::visit::query;
use crate::{Id, UnixMillis};

pub const TOKEN_PARAMETER: &str = "firn_click";
const FORMAT: u8 = 1;
const SIGNATURE_BYTES: usize = 12;
const TIME_BYTES: usize = 6;

/// A link's own secret.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct TokenKey(pub [u8; 16]);

impl fmt::Debug for TokenKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("TokenKey")
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ClickToken<'a> {
    pub link: Id,
    pub at: UnixMillis,
    pub serial: u32,
    /// Empty for the link's own URL.
    pub variant: &'a str,
}

impl<'a> ClickToken<'a> {
    /// Letters, digits, `-` and `_`, which is what Stripe takes as a reference.
    pub fn sign(&self, key: &TokenKey) -> String {
        let mut text = String::new();
        self.write(key, &mut text);
        text
    }

    fn write(&self, key: &TokenKey, text: &mut String) {
        let mut bytes = Vec::with_capacity(32 + self.variant.len());
        bytes.push(FORMAT);
        bytes.extend_from_slice(&self.link.get().to_le_bytes());
        bytes.extend_from_slice(&self.at.0.to_le_bytes()[..TIME_BYTES]);
        bytes.extend_from_slice(&self.serial.to_le_bytes());
        bytes.extend(self.variant.bytes());
        let signature = SipHasher24::new_with_key(&key.0).hash(&bytes).as_bytes();
        bytes.extend_from_slice(&signature[..SIGNATURE_BYTES]);
        BASE64.encode_string(bytes, text);
    }

    /// What `text` claims, which is not to be believed until [`ClickToken::is_signed`] says so.
    pub fn read(text: &str, buffer: &'a mut Vec<u8>) -> Option<Self> {
        *buffer = BASE64.decode(text).ok()?;
        let signed = &buffer[..buffer.len().checked_sub(SIGNATURE_BYTES)?];
        let (mut reader, mut at) = (Reader(signed.strip_prefix(&[FORMAT])?), [0; 8]);
        let link = Id::try_from(u64::from_le_bytes(reader.array().ok()?)).ok()?;
        at[..TIME_BYTES].copy_from_slice(&reader.array::<TIME_BYTES>().ok()?);
        let (at, serial) = (UnixMillis(i64::from_le_bytes(at)), u32::from_le_bytes(reader.array().ok()?));
        Some(Self { link, at, serial, variant: str::from_utf8(reader.0).ok()? })
    }

    /// Whether `text` is this token as `key` signs it. The time that it takes says nothing of the signature.
    pub fn is_signed(&self, text: &str, key: &TokenKey) -> bool {
        subtle::ConstantTimeEq::ct_eq(self.sign(key).as_bytes(), text.as_bytes()).into()
    }

    /// `location` with this token in its query, in place of any other. A `mailto:` or an app's URL stays as it is.
    pub fn added_to(&self, location: &str, key: &TokenKey) -> String {
        let scheme = location.split(':').next().unwrap_or_default();
        if !(scheme.eq_ignore_ascii_case("https") || scheme.eq_ignore_ascii_case("http")) {
            return location.into();
        }
        let (rest, fragment) = location.split_at(location.find('#').unwrap_or(location.len()));
        let (base, pairs) = rest.split_once('?').unwrap_or((rest, ""));
        let mut added = String::with_capacity(location.len() + 64 + 2 * self.variant.len());
        added.extend([base, "?"]);
        for pair in query::pairs(pairs).filter(|pair| query::key(pair) != TOKEN_PARAMETER) {
            added.extend([pair, "&"]);
        }
        added.extend([TOKEN_PARAMETER, "="]);
        self.write(key, &mut added);
        added + fragment
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEY: TokenKey = TokenKey([7; 16]);
    const TOKEN: ClickToken<'static> = ClickToken {
        link: Id::from_bits(104_148_763_141_017_605),
        at: UnixMillis(1_800_000_000_123),
        serial: 9,
        variant: "größer",
    };

    fn verified(text: &str, key: &TokenKey) -> bool {
        ClickToken::read(text, &mut Vec::new()).is_some_and(|token| token.is_signed(text, key))
    }

    #[test]
    fn a_token_comes_back_whole_and_no_changed_one_passes() {
        let text = TOKEN.sign(&KEY);
        assert_eq!(ClickToken::read(&text, &mut Vec::new()), Some(TOKEN));
        assert!(verified(&text, &KEY) && !verified(&text, &TokenKey([8; 16])));
        for at in 0..text.len() {
            let other = if &text[at..=at] == "A" { "B" } else { "A" };
            assert!(!verified(&[&text[..at], other, &text[at + 1..]].concat(), &KEY), "changed at {at}");
            assert!(!verified(&text[..at], &KEY), "cut at {at}");
        }
    }

    #[test]
    fn a_location_has_one_token_before_its_fragment() {
        let token = TOKEN.sign(&KEY);
        for (location, expected) in [
            ("https://a.example/", "https://a.example/?firn_click=T"),
            ("https://a.example/?x=%20&y#top?z", "https://a.example/?x=%20&y&firn_click=T#top?z"),
            ("https://a.example/?firn_click=old&x=1&firn%5Fclick=2", "https://a.example/?x=1&firn_click=T"),
            ("mailto:sales@a.example", "mailto:sales@a.example"),
        ] {
            assert_eq!(TOKEN.added_to(location, &KEY).replace(&token, "T"), expected);
        }
    }
}
