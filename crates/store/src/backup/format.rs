//! A backup is JSON Lines in gzip, whose checksum covers all of it: a header, the parts, and an end that counts them.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use firn_core::domain::{BlockedHost, DomainRecord};
use firn_core::key::ApiKey;
use firn_core::link::Tag;
use firn_core::{Link, UnixMillis};
use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::BackupError;
use crate::links::Event;
use crate::workers::IdState;

/// Raised when an older Firn would lose something by restoring what a newer one saved.
const VERSION: u32 = 1;
const MAX_LINE_BYTES: u64 = 256 << 20;

#[derive(Serialize, Deserialize)]
struct Header {
    firn_backup: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Part {
    Link(Box<SavedLink>),
    Domain(DomainRecord),
    Key(ApiKey),
    BlockedHost(BlockedHost),
    Tag(Tag),
    /// A chunk of the click store's own, which has its own version.
    Statistics(#[serde(serialize_with = "to_base64", deserialize_with = "from_base64")] Vec<u8>),
    Ids(IdState),
    End(Contents),
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedLink {
    pub link: Link,
    /// Of its click limit.
    pub used: u64,
    pub history: Vec<Event>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Contents {
    /// When the backup began. It holds all that was stored by then.
    pub created_at: UnixMillis,
    pub links: u64,
    pub deleted_links: u64,
    pub domains: u64,
    pub keys: u64,
    pub blocked_hosts: u64,
    pub registered_tags: u64,
    pub statistics_chunks: u64,
}

impl Contents {
    fn count(&mut self, part: &Part) {
        match part {
            Part::Link(saved) if saved.link.deleted => self.deleted_links += 1,
            Part::Link(_) => self.links += 1,
            Part::Domain(_) => self.domains += 1,
            Part::Key(_) => self.keys += 1,
            Part::BlockedHost(_) => self.blocked_hosts += 1,
            Part::Tag(_) => self.registered_tags += 1,
            Part::Statistics(_) => self.statistics_chunks += 1,
            Part::Ids(_) => {}
            Part::End(contents) => self.created_at = contents.created_at,
        }
    }
}

pub(super) struct Writer<W: Write> {
    lines: BufWriter<GzEncoder<W>>,
    contents: Contents,
}

impl<W: Write> Writer<W> {
    pub(super) fn begin(to: W, created_at: UnixMillis) -> Result<Self, BackupError> {
        let lines = BufWriter::with_capacity(64 << 10, GzEncoder::new(to, Compression::fast()));
        let mut writer = Self { lines, contents: Contents { created_at, ..Contents::default() } };
        writer.line(&Header { firn_backup: VERSION }).map(|()| writer)
    }

    pub(super) fn add(&mut self, part: Part) -> Result<(), BackupError> {
        self.contents.count(&part);
        self.line(&part)
    }

    pub(super) fn end(mut self) -> Result<Contents, BackupError> {
        self.add(Part::End(self.contents))?;
        let packer = self.lines.into_inner().map_err(io::IntoInnerError::into_error);
        packer.and_then(GzEncoder::finish).map(|_| self.contents).map_err(BackupError::Write)
    }

    fn line(&mut self, value: &impl Serialize) -> Result<(), BackupError> {
        let written = serde_json::to_writer(&mut self.lines, value).map_err(io::Error::from);
        written.and_then(|()| self.lines.write_all(b"\n")).map_err(BackupError::Write)
    }
}

pub(super) struct Reader<R> {
    lines: BufReader<MultiGzDecoder<R>>,
    line: Vec<u8>,
    pub(super) contents: Contents,
}

/// By its beginning alone.
pub fn is_backup(file: impl Read + Seek) -> bool {
    matches!(Reader::begin(file), Ok(_) | Err(BackupError::TooNew(_)))
}

impl<R: Read + Seek> Reader<R> {
    pub(super) fn begin(mut from: R) -> Result<Self, BackupError> {
        let mut magic = Vec::new();
        let peeked = from.rewind().and_then(|()| from.by_ref().take(2).read_to_end(&mut magic));
        peeked.and_then(|_| from.rewind()).map_err(damaged)?;
        if ![0x1f, 0x8b].starts_with(&magic) {
            return Err(BackupError::NotABackup);
        }
        let lines = BufReader::with_capacity(64 << 10, MultiGzDecoder::new(from));
        let mut reader = Self { lines, line: Vec::new(), contents: Contents::default() };
        match serde_json::from_slice(reader.next_line()?) {
            Ok(Header { firn_backup: ..=VERSION }) => Ok(reader),
            Ok(Header { firn_backup }) => Err(BackupError::TooNew(firn_backup)),
            Err(_) => Err(BackupError::NotABackup),
        }
    }

    /// `None` once the end is read, and the counts and the checksum have held.
    pub(super) fn next(&mut self) -> Result<Option<Part>, BackupError> {
        let part = serde_json::from_slice(self.next_line()?).map_err(damaged)?;
        self.contents.count(&part);
        let Part::End(promised) = part else { return Ok(Some(part)) };
        if promised != self.contents || !self.next_line()?.is_empty() {
            return Err(damaged("its parts are not those that its end counts"));
        }
        Ok(None)
    }

    fn next_line(&mut self) -> Result<&[u8], BackupError> {
        self.line.clear();
        self.lines.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut self.line).map_err(damaged)?;
        Ok(&self.line)
    }
}

fn damaged(cause: impl ToString) -> BackupError {
    BackupError::Damaged(cause.to_string())
}

fn to_base64<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&BASE64_STANDARD.encode(bytes))
}

fn from_base64<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    BASE64_STANDARD.decode(String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
}
