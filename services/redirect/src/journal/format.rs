//! The bytes of a segment: a header, and then records up to the first that is empty or damaged.
//!
//! ```text
//! header   "FIRNJRNL"   version: u32   20 bytes of zero
//! record   length: u32   CRC-32 of the click: u32   the click, in protobuf
//! ```
//!
//! Numbers are little-endian.

use bytes::Bytes;
use firn_proto::clicks::{ClickBatch, FORMAT};
use prost::Message;
use prost::encoding::{WireType, encode_key, encode_varint};

use super::Click;

const MAGIC: &[u8; 8] = b"FIRNJRNL";
const VERSION: u32 = 1;
/// Longer than a batch's own fields, which take its place.
pub const HEADER_BYTES: usize = 32;
const FRAME_BYTES: usize = 8;
pub const MAX_RECORD_BYTES: usize = FRAME_BYTES + Click::MAX_BYTES;
const CLICKS_FIELD: u32 = 3;

pub type BatchId = [u8; 16];

#[derive(Debug, PartialEq, Eq)]
pub enum Contents {
    Empty,
    Clicks {
        /// An encoded `ClickBatch`.
        batch: Bytes,
        /// Whether something other than zeros follows the last good record.
        is_torn: bool,
    },
    /// Written by a later version of Firn.
    Newer,
    Unreadable,
}

pub fn header() -> [u8; HEADER_BYTES] {
    let mut header = [0; HEADER_BYTES];
    header[..8].copy_from_slice(MAGIC);
    header[8..12].copy_from_slice(&VERSION.to_le_bytes());
    header
}

/// `out` has room for [`MAX_RECORD_BYTES`]. Answers with the bytes used.
pub fn write_record(out: &mut [u8], click: &Click<'_>) -> usize {
    let (frame, body) = out.split_at_mut(FRAME_BYTES);
    let length = click.encode(body);
    frame[..4].copy_from_slice(&(length as u32).to_le_bytes());
    frame[4..].copy_from_slice(&crc32fast::hash(&body[..length]).to_le_bytes());
    FRAME_BYTES + length
}

/// Turns a segment into its batch, in place: a click's frame is longer than its protobuf key.
pub fn read(id: BatchId, mut bytes: Vec<u8>) -> Contents {
    let is_blank = |bytes: &[u8]| bytes.iter().all(|&byte| byte == 0);
    if !bytes.starts_with(&header()) {
        return match bytes.strip_prefix(MAGIC).and_then(number_at) {
            Some(version) if version > VERSION => Contents::Newer,
            // A power cut can leave a file's size without its contents.
            _ if is_blank(&bytes) => Contents::Empty,
            _ => Contents::Unreadable,
        };
    }
    let head = ClickBatch { format: FORMAT, id: id.to_vec().into(), clicks: Vec::new() }.encode_to_vec();
    bytes[..head.len()].copy_from_slice(&head);
    let (mut from, mut to) = (HEADER_BYTES, head.len());
    while let Some(length) = good_record(&bytes[from..]) {
        firn_pace::step();
        let mut key = &mut bytes[to..to + FRAME_BYTES];
        encode_key(CLICKS_FIELD, WireType::LengthDelimited, &mut key);
        encode_varint(length as u64, &mut key);
        to += FRAME_BYTES - key.len();
        from += FRAME_BYTES;
        bytes.copy_within(from..from + length, to);
        (from, to) = (from + length, to + length);
    }
    let is_torn = !is_blank(&bytes[from..]);
    if to == head.len() {
        // A kill can tear one record, whose redirect was never answered. More than that is damage.
        let beyond_one_record = bytes.get(from + MAX_RECORD_BYTES..).unwrap_or_default();
        return if is_blank(beyond_one_record) { Contents::Empty } else { Contents::Unreadable };
    }
    bytes.truncate(to);
    Contents::Clicks { batch: bytes.into(), is_torn }
}

/// The length of the click in the record that `bytes` begin with.
fn good_record(bytes: &[u8]) -> Option<usize> {
    let length = number_at(bytes)? as usize;
    let click = bytes.get(FRAME_BYTES..)?.get(..length).filter(|click| !click.is_empty())?;
    (number_at(&bytes[4..])? == crc32fast::hash(click)).then_some(length)
}

fn number_at(bytes: &[u8]) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.first_chunk()?))
}
