//! Reads a `firn.clicks.v1.ClickBatch` in place. The generated types own their fields, which would cost more than all
//! the rest of a click's intake; a test holds the two to the same values.

use prost::DecodeError;
use prost::encoding::{DecodeContext, WireType, check_wire_type, decode_key, skip_field};
use prost::encoding::{fixed64, int64, uint32};

#[derive(Default)]
pub(super) struct ClickBatch<'a> {
    pub format: u32,
    pub id: &'a [u8],
    /// Still encoded.
    clicks: Vec<&'a [u8]>,
}

#[derive(Default)]
pub(super) struct Click<'a> {
    pub at: i64,
    pub link_id: u64,
    pub domain: &'a [u8],
    pub address: &'a [u8],
    pub user_agent: &'a [u8],
    pub referrer: &'a [u8],
    pub utm: &'a [u8],
    pub variant: &'a [u8],
    pub country: &'a [u8],
    pub scanned: bool,
    pub prefetch: bool,
    pub missed_code: &'a [u8],
}

impl<'a> ClickBatch<'a> {
    pub fn decode(mut encoded: &'a [u8]) -> Result<Self, DecodeError> {
        let (mut batch, rest) = (Self::default(), &mut encoded);
        while !rest.is_empty() {
            match decode_key(rest)? {
                (1, wire) => uint32::merge(wire, &mut batch.format, rest, DecodeContext::default())?,
                (2, wire) => batch.id = bytes(wire, rest)?,
                (3, wire) => batch.clicks.push(bytes(wire, rest)?),
                (field, wire) => skip_field(wire, field, rest, DecodeContext::default())?,
            }
        }
        Ok(batch)
    }

    pub fn clicks(&self) -> impl ExactSizeIterator<Item = Result<Click<'a>, DecodeError>> {
        self.clicks.iter().map(|encoded| Click::decode(encoded))
    }
}

impl<'a> Click<'a> {
    #[inline]
    fn decode(mut encoded: &'a [u8]) -> Result<Self, DecodeError> {
        let (mut click, rest, context) = (Self::default(), &mut encoded, DecodeContext::default);
        while !rest.is_empty() {
            match decode_key(rest)? {
                (1, wire) => int64::merge(wire, &mut click.at, rest, context())?,
                (2, wire) => fixed64::merge(wire, &mut click.link_id, rest, context())?,
                (3, wire) => click.domain = bytes(wire, rest)?,
                (4, wire) => click.address = bytes(wire, rest)?,
                (5, wire) => click.user_agent = bytes(wire, rest)?,
                (6, wire) => click.referrer = bytes(wire, rest)?,
                (7, wire) => click.utm = bytes(wire, rest)?,
                (8, wire) => click.variant = bytes(wire, rest)?,
                (9, wire) => click.country = bytes(wire, rest)?,
                (10, wire) => prost::encoding::bool::merge(wire, &mut click.scanned, rest, context())?,
                (11, wire) => prost::encoding::bool::merge(wire, &mut click.prefetch, rest, context())?,
                (12, wire) => click.missed_code = bytes(wire, rest)?,
                (field, wire) => skip_field(wire, field, rest, context())?,
            }
        }
        Ok(click)
    }
}

#[inline]
fn bytes<'a>(wire: WireType, rest: &mut &'a [u8]) -> Result<&'a [u8], DecodeError> {
    check_wire_type(WireType::LengthDelimited, wire)?;
    let whole = *rest;
    let length = prost::encoding::decode_varint(rest)?;
    match usize::try_from(length).ok().and_then(|length| rest.split_off(..length)) {
        Some(bytes) => Ok(bytes),
        // It is cut short, and only prost can make that error.
        None => skip_field(wire, 1, &mut &*whole, DecodeContext::default()).map(|()| &[][..]),
    }
}

#[cfg(test)]
mod tests {
    use firn_proto::clicks as generated;
    use prost::Message;
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn as_generated(encoded: &[u8]) -> Result<generated::ClickBatch, DecodeError> {
        let (batch, own) = (ClickBatch::decode(encoded)?, bytes::Bytes::copy_from_slice);
        let click = |click: Click<'_>| generated::Click {
            at: click.at,
            link_id: click.link_id,
            domain: own(click.domain),
            address: own(click.address),
            user_agent: own(click.user_agent),
            referrer: own(click.referrer),
            utm: own(click.utm),
            variant: own(click.variant),
            country: own(click.country),
            scanned: click.scanned,
            prefetch: click.prefetch,
            missed_code: own(click.missed_code),
        };
        let clicks = batch.clicks().map(|read| read.map(click)).collect::<Result<_, _>>()?;
        Ok(generated::ClickBatch { format: batch.format, id: own(batch.id), clicks })
    }

    fn any_click(random: &mut StdRng) -> generated::Click {
        let mut text = || {
            let length = [0, 3, 200][random.random_range(0..3)];
            (0..length).map(|_| random.random::<u8>()).collect::<bytes::Bytes>()
        };
        generated::Click {
            domain: text(),
            address: text(),
            user_agent: text(),
            referrer: text(),
            utm: text(),
            variant: text(),
            country: text(),
            missed_code: text(),
            at: random.random(),
            link_id: random.random(),
            scanned: random.random(),
            prefetch: random.random(),
        }
    }

    #[test]
    fn a_batch_reads_as_the_generated_type_does_whether_whole_cut_or_with_fields_from_a_later_version() {
        let mut random = StdRng::seed_from_u64(1);
        for _ in 0..300 {
            let clicks = (0..random.random_range(0..4)).map(|_| any_click(&mut random)).collect();
            let batch = generated::ClickBatch { format: 1, id: vec![7; 16].into(), clicks };
            let mut later_click = any_click(&mut random).encode_to_vec();
            prost::encoding::string::encode(13, &"later".to_owned(), &mut later_click);
            let mut encoded = batch.encode_to_vec();
            prost::encoding::bytes::encode(3, &later_click, &mut encoded);
            uint32::encode(4, &9, &mut encoded);
            assert_eq!(as_generated(&encoded).unwrap().clicks[..batch.clicks.len()], batch.clicks);
            for length in [encoded.len(), random.random_range(0..encoded.len())] {
                let cut = &encoded[..length];
                assert_eq!(as_generated(cut).ok(), generated::ClickBatch::decode(cut).ok());
            }
        }
    }
}
