//! A click as `firn.clicks.v1.Click` encodes it. The generated type owns its fields, which would cost a redirect
//! several allocations; a test holds the two to the same bytes.

use std::net::IpAddr;

use bytes::BufMut;
use firn_core::workspace::MAX_NAME_BYTES;
use firn_core::{Id, UnixMillis};
use prost::encoding::{WireType, encode_key, encode_varint};

#[derive(Debug, Clone, Default)]
pub struct Click<'a> {
    pub at: UnixMillis,
    /// `None` for an unknown code.
    pub link: Option<Id>,
    /// Empty for the default domain.
    pub domain: &'a str,
    pub address: Option<IpAddr>,
    pub user_agent: &'a [u8],
    pub referrer: &'a [u8],
    pub utm: &'a str,
    pub variant: &'a str,
    pub country: &'a [u8],
    pub scanned: bool,
    pub prefetch: bool,
    pub missed_code: &'a str,
}

impl Click<'_> {
    /// More than all fields together can take.
    pub const MAX_BYTES: usize = 4000;

    /// `out` has room for [`Self::MAX_BYTES`]. A long field is cut.
    pub(super) fn encode(&self, mut out: &mut [u8]) -> usize {
        let room = out.len();
        put_number(&mut out, 1, self.at.0 as u64);
        if let Some(link) = self.link {
            encode_key(2, WireType::SixtyFourBit, &mut out);
            out.put_u64_le(link.get());
        }
        put_text(&mut out, 3, self.domain, 256 + MAX_NAME_BYTES);
        match self.address {
            Some(IpAddr::V4(address)) => put_bytes(&mut out, 4, &address.octets(), 4),
            Some(IpAddr::V6(address)) => put_bytes(&mut out, 4, &address.octets(), 16),
            None => {}
        }
        put_bytes(&mut out, 5, self.user_agent, 512);
        put_bytes(&mut out, 6, self.referrer, 512);
        put_text(&mut out, 7, self.utm, 1536);
        put_text(&mut out, 8, self.variant, 400);
        put_bytes(&mut out, 9, self.country, 8);
        put_number(&mut out, 10, self.scanned.into());
        put_number(&mut out, 11, self.prefetch.into());
        put_text(&mut out, 12, self.missed_code, 400);
        room - out.len()
    }
}

#[inline]
fn put_number(out: &mut &mut [u8], field: u32, value: u64) {
    if value != 0 {
        encode_key(field, WireType::Varint, out);
        encode_varint(value, out);
    }
}

#[inline]
fn put_text(out: &mut &mut [u8], field: u32, text: &str, limit: usize) {
    put_bytes(out, field, text.as_bytes(), text.floor_char_boundary(limit));
}

#[inline]
fn put_bytes(out: &mut &mut [u8], field: u32, bytes: &[u8], limit: usize) {
    if !bytes.is_empty() {
        let kept = &bytes[..bytes.len().min(limit)];
        encode_key(field, WireType::LengthDelimited, out);
        encode_varint(kept.len() as u64, out);
        out.put_slice(kept);
    }
}
