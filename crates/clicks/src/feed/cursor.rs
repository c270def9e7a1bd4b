//! A place in the feed. Its text is handed out and stored, so it can never change.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use firn_core::UnixMillis;
use firn_core::stats::wire::{Malformed, Put, Reader};
use firn_core::stats::{Row, Shard};
use serde::{Deserialize, Serialize};

const FORMAT: u8 = 1;

/// Orders the clicks of one shard. No compaction changes it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    pub flush: i64,
    pub at: i64,
    link: u64,
    serial: u64,
}

impl Place {
    /// The first of that flush and time.
    pub fn start(flush: i64, at: i64) -> Self {
        Self { flush, at: at.max(0), link: 0, serial: 0 }
    }

    #[inline]
    pub fn of(row: &Row, flush: i64) -> Self {
        Self { flush, at: row.at.0.max(0), link: row.link.get(), serial: row.serial.into() }
    }

    pub fn next(self) -> Self {
        Self { serial: self.serial + 1, ..self }
    }

    pub fn is_within_flush(self) -> bool {
        self != Self::start(self.flush, 0)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct FeedCursor {
    /// The first place that is not yet read. A shard that is not here is read from its beginning.
    pub(super) places: BTreeMap<Shard, Place>,
    /// No click that was stored and unread was older, which tells when the retention has overtaken the cursor.
    pub(super) unread_from: UnixMillis,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BadCursor {
    #[error("expected the `next_cursor` of an earlier page of this server's feed")]
    Unknown,
    #[error(
        "it is older than the retention: it stands at {unread_from}, and clicks are kept from {kept_from}"
    )]
    Expired { unread_from: UnixMillis, kept_from: UnixMillis },
}

impl FeedCursor {
    /// The same place, for a reader who accepts that clicks before `kept_from` are gone.
    pub fn forgoing(self, kept_from: UnixMillis) -> Self {
        Self { unread_from: kept_from, ..self }
    }

    /// Whether both would give the same clicks next.
    pub fn is_at(&self, other: &Self) -> bool {
        self.places == other.places
    }

    pub fn unread_from(&self) -> UnixMillis {
        self.unread_from
    }

    pub(super) fn place(&self, shard: Shard) -> Place {
        self.places.get(&shard).copied().unwrap_or_default()
    }

    fn decode(bytes: &[u8]) -> Result<Self, Malformed> {
        let mut reader = Reader(bytes.strip_prefix(&[FORMAT]).ok_or(Malformed)?);
        let signed = |reader: &mut Reader<'_>| i64::try_from(reader.number()?).map_err(|_| Malformed);
        let (unread_from, mut places) = (UnixMillis(signed(&mut reader)?), BTreeMap::new());
        // Counted, so that a cursor that was cut is refused.
        for _ in 0..reader.number()? {
            let ([shard], flush, at) = (reader.array()?, signed(&mut reader)?, signed(&mut reader)?);
            places
                .insert(Shard(shard), Place { flush, at, link: reader.number()?, serial: reader.number()? });
        }
        if reader.is_done() { Ok(Self { places, unread_from }) } else { Err(Malformed) }
    }
}

impl fmt::Display for FeedCursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut bytes = vec![FORMAT];
        bytes.put_number(self.unread_from.0.max(0) as u64);
        bytes.put_number(self.places.len() as u64);
        for (shard, place) in &self.places {
            bytes.push(shard.0);
            for number in [place.flush as u64, place.at as u64, place.link, place.serial] {
                bytes.put_number(number);
            }
        }
        f.write_str(&BASE64.encode(bytes))
    }
}

impl FromStr for FeedCursor {
    type Err = BadCursor;
    fn from_str(text: &str) -> Result<Self, BadCursor> {
        BASE64.decode(text).ok().and_then(|bytes| Self::decode(&bytes).ok()).ok_or(BadCursor::Unknown)
    }
}

impl TryFrom<String> for FeedCursor {
    type Error = BadCursor;
    fn try_from(text: String) -> Result<Self, BadCursor> {
        text.parse()
    }
}

impl From<FeedCursor> for String {
    fn from(cursor: FeedCursor) -> Self {
        cursor.to_string()
    }
}
