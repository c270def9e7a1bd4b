//! A backup is JSON Lines in gzip, whose checksum covers all of it: a header, the parts, and an end that counts them.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use firn_core::audit::AuditEntry;
use firn_core::block_list::BlockListPart;
use firn_core::conversion::Conversion;
use firn_core::domain::{BlockedHost, DomainRecord};
use firn_core::image::Image;
use firn_core::key::OwnedKey;
use firn_core::link::Tag;
use firn_core::person::{Invitation, Person};
use firn_core::share::Share;
use firn_core::webhook::Webhook;
use firn_core::workspace::WorkspaceRecord;
use firn_core::{Link, UnixMillis};
use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use serde::de::Error as _;
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use super::BackupError;
use crate::conversions::{Customer, Payment, StripeSecret};
use crate::document::{Document, Readable};
use crate::groups::GroupedRow;
use crate::links::{Event, SheetRow};
use crate::registry::{KeyUse, Login, Member, MovedLink, SigningSecret};
use crate::webhooks::{Progress, PurgedVersions};
use crate::workers::IdState;

/// Raised when an older Firn would lose something by restoring what a newer one saved.
/// Version 2 adds block lists, shards, people, the audit log, and all that only an audited call can make, such as webhooks.
/// A backup that has none of them is saved as version 1.
const VERSION: u32 = 2;
const MIB: u64 = 1 << 20;
const MAX_LINE_BYTES: u64 = 16 * MIB;
/// A link's line holds its whole history.
const MAX_LINK_LINE_BYTES: u64 = 256 * MIB;
/// The largest is an event that replaces 1 MiB of rules.
const MAX_RECORD_BYTES: usize = 3 << 20;
/// Every line has an ID or a time of its own, so even links that are all alike unpack to less than half of this.
const MAX_UNPACKED_TIMES: u64 = 400;
const SPARE_BYTES: u64 = 32 * MIB;

#[derive(Serialize, Deserialize)]
struct Header {
    firn_backup: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Part<'a> {
    Link(#[serde(borrow)] Box<SavedLink<'a>>),
    Domain(Document<DomainRecord>),
    Key(Document<OwnedKey>),
    BlockedHost(Document<BlockedHost>),
    BlockList(Document<BlockListPart>),
    Tag(Document<Tag>),
    Workspace(Document<WorkspaceRecord>),
    /// Without their sessions.
    Person(Box<Document<Person>>),
    Login(Document<Login>),
    Member(Document<Member>),
    Invitation(Document<Invitation>),
    MovedLink(Document<MovedLink>),
    KeyUse(Document<KeyUse>),
    SigningSecret(Document<SigningSecret>),
    Audit(Document<AuditEntry>),
    Image(Document<Image>),
    SheetRow(Document<SheetRow>),
    Share(Document<Share>),
    Conversion(Document<Conversion>),
    Customer(Document<Customer>),
    Payment(Document<Payment>),
    StripeSecret(Document<StripeSecret>),
    Webhook(Document<Webhook>),
    WebhookProgress(Box<Document<Progress>>),
    /// A row of an outbox.
    WaitingEvent(GroupedRow),
    PurgedVersions(Document<PurgedVersions>),
    /// A chunk of the click store's own, which has its own version.
    Statistics(#[serde(serialize_with = "to_base64", deserialize_with = "from_base64")] Vec<u8>),
    Ids(IdState),
    End(Contents),
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedLink<'a> {
    pub link: Document<Link>,
    /// Of its click limit.
    pub used: u64,
    #[serde(borrow)]
    pub history: Vec<SavedEvent<'a>>,
}

/// The text of an event that can be read. A history can be long, so only the texts are held.
pub(super) struct SavedEvent<'a>(pub Cow<'a, str>);

impl Serialize for SavedEvent<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        to_json(&self.0, serializer)
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for SavedEvent<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        from_json::<Event, D>(deserializer).map(|(text, _)| Self(text.into()))
    }
}

impl<T: Readable> Serialize for Document<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        to_json(self.text(), serializer)
    }
}

impl<'de, T: Readable> Deserialize<'de> for Document<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        from_json(deserializer).map(|(_, document)| document)
    }
}

/// In JSON a line break is only ever white space.
fn to_json<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    RawValue::from_string(text.replace('\n', " ")).map_err(S::Error::custom)?.serialize(serializer)
}

fn from_json<'de, T: Readable, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<(&'de str, Document<T>), D::Error> {
    let text = <&RawValue>::deserialize(deserializer)?.get();
    if text.len() > MAX_RECORD_BYTES {
        return Err(D::Error::custom(format!(
            "a record is longer than the limit of {} MiB",
            MAX_RECORD_BYTES >> 20
        )));
    }
    let unreadable =
        |_| D::Error::custom(format!("a record cannot be read: {}", crate::document::name_of(text)));
    Ok((text, Document::read(text.into()).map_err(unreadable)?))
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
    fn count(&mut self, part: &Part<'_>) {
        match part {
            Part::Link(saved) if saved.link.value().alias_of.is_some() => {}
            Part::Link(saved) if saved.link.value().deleted => self.deleted_links += 1,
            Part::Link(_) => self.links += 1,
            Part::Domain(_) => self.domains += 1,
            Part::Key(_) => self.keys += 1,
            Part::BlockedHost(_) => self.blocked_hosts += 1,
            Part::Tag(_) => self.registered_tags += 1,
            Part::Statistics(_) => self.statistics_chunks += 1,
            Part::End(contents) => self.created_at = contents.created_at,
            _ => {}
        }
    }
}

pub(super) struct Writer<W: Write> {
    lines: BufWriter<GzEncoder<W>>,
    contents: Contents,
}

impl<W: Write> Writer<W> {
    pub(super) fn begin(to: W, created_at: UnixMillis, needs_version_2: bool) -> Result<Self, BackupError> {
        let lines = BufWriter::with_capacity(64 << 10, GzEncoder::new(to, Compression::fast()));
        let mut writer = Self { lines, contents: Contents { created_at, ..Contents::default() } };
        writer.line(&Header { firn_backup: if needs_version_2 { VERSION } else { 1 } }).map(|()| writer)
    }

    pub(super) fn add(&mut self, part: Part<'_>) -> Result<(), BackupError> {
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
    lines: BufReader<MultiGzDecoder<io::Take<R>>>,
    line: Vec<u8>,
    unpacked: u64,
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
        // `Take` counts the bytes that are read.
        let lines = BufReader::with_capacity(64 << 10, MultiGzDecoder::new(from.take(u64::MAX)));
        let mut reader = Self { lines, line: Vec::new(), unpacked: 0, contents: Contents::default() };
        reader.next_line()?;
        match serde_json::from_slice(&reader.line) {
            Ok(Header { firn_backup: ..=VERSION }) => Ok(reader),
            Ok(Header { firn_backup }) => Err(BackupError::TooNew(firn_backup)),
            Err(_) => Err(BackupError::NotABackup),
        }
    }

    /// `None` once the end is read, and the counts and the checksum have held.
    pub(super) fn next(&mut self) -> Result<Option<Part<'_>>, BackupError> {
        self.next_line()?;
        let part = serde_json::from_slice(&self.line).map_err(damaged)?;
        self.contents.count(&part);
        let Part::End(promised) = part else { return Ok(Some(part)) };
        if promised != self.contents || !self.lines.fill_buf().map_err(damaged)?.is_empty() {
            return Err(damaged("its parts are not those that its end counts"));
        }
        Ok(None)
    }

    /// A piece at a time, so that a limit ends the reading as soon as it is passed.
    fn next_line(&mut self) -> Result<(), BackupError> {
        self.line.clear();
        loop {
            let length = self.lines.by_ref().take(MIB).read_until(b'\n', &mut self.line).map_err(damaged)?;
            self.unpacked += length as u64;
            let packed = u64::MAX - self.lines.get_ref().get_ref().limit();
            if self.unpacked > SPARE_BYTES + MAX_UNPACKED_TIMES * packed {
                return Err(damaged(format!(
                    "it unpacks to more than the limit of {MAX_UNPACKED_TIMES} times its size"
                )));
            }
            let limit =
                if self.line.starts_with(br#"{"link":"#) { MAX_LINK_LINE_BYTES } else { MAX_LINE_BYTES };
            if self.line.len() as u64 > limit {
                return Err(damaged(format!("a line is longer than the limit of {} MiB", limit / MIB)));
            }
            if length == 0 || self.line.ends_with(b"\n") {
                return Ok(());
            }
            if self.line.len() as u64 >= MAX_LINE_BYTES {
                // Once, since growing by doubling would hold the line twice. Untouched memory costs nothing.
                self.line.reserve_exact((limit + MIB) as usize - self.line.len());
            }
        }
    }
}

/// A cause may quote the file.
pub(super) fn damaged(cause: impl ToString) -> BackupError {
    let mut cause = cause.to_string();
    cause.truncate(cause.floor_char_boundary(500));
    BackupError::Damaged(cause)
}

fn to_base64<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&BASE64_STANDARD.encode(bytes))
}

fn from_base64<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    BASE64_STANDARD.decode(String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
}
