//! Blocks, rollups, visitors and the calendar.

mod calendar;
mod patterns;
mod visitors;

use firn_core::stats::{Block, Click, Dimension, MAX_VALUES, Rollup, Share, Tally};
use firn_core::{Domain, Id, UnixMillis};

fn block_of(campaigns: impl IntoIterator<Item = String>) -> Block {
    let mut block = Block::default();
    for campaign in campaigns {
        block.push(&Click {
            at: UnixMillis(1_792_056_600_123),
            link: Id::from_bits(7),
            domain: &Domain::Default,
            bot: false,
            visitor: Some(9),
            values: ["DE", "", "", "", "", "", "qr", "", "", &campaign, ""],
        });
    }
    block
}

fn encoded_rollup(block: &Block) -> Vec<u8> {
    let mut encoded = Vec::new();
    Tally::default().encode(block, &block.rows, &mut encoded);
    encoded
}

#[test]
fn a_block_in_the_first_format_stays_readable() {
    let raw = [
        &b"\x04\x02A@\x03\x00DE\x03\x06qr\x04\x09fly\x88\x24\x01\x02\x03\x04"[..],
        b"\x07\0\0\0\0\0\0\0\xd0\x0f\x09\0\0\0\0\0\0\0\x05\0\0\0",
    ]
    .concat();
    // The format's number, the length, and one LZ4 run of literals.
    let block =
        Block::decode(&[&[1, raw.len() as u8, 0xf0, raw.len() as u8 - 15], &raw[..]].concat()).unwrap();
    let [row] = block.rows[..] else { panic!("it has one row") };
    assert_eq!(
        (row.at, row.link.get(), row.serial, block.domain(row.domain)),
        (UnixMillis(1000), 7, 5, Domain::Default)
    );
    let values = Dimension::ALL.map(|dimension| block.value(&row, dimension)).join(" ");
    assert_eq!(values, "DE unknown direct unknown unknown unknown qr unknown unknown fly default");
}

#[test]
fn a_rollup_keeps_its_format() {
    let encoded = encoded_rollup(&block_of(["fly".into(), "fly".into()]));
    assert_eq!(encoded, b"\x01\x09\0\0\0\0\0\0\0\0\x03\x00DE\x02\x03\x06qr\x02\x04\x09fly\x02");
}

#[test]
fn a_block_that_is_cut_short_or_from_a_later_version_is_refused() {
    let block = block_of((0..20).map(|number| number.to_string()));
    let encoded = block.encode(&block.rows);
    assert_eq!(Block::decode(&encoded).unwrap().rows.len(), 20);
    assert!(Block::decode(&[&[2], &encoded[1..]].concat()).is_err());
    assert!(
        (0..encoded.len())
            .all(|length| Block::decode(&encoded[..length]).map_or(true, |cut| cut.rows.len() < 20))
    );
}

#[test]
fn a_flood_of_values_leaves_a_bounded_rollup_that_keeps_the_common_ones_and_sums_up() {
    let (mut sum, mut clicks) = (Rollup::default(), 0);
    for round in 0..70 {
        let flood = (0..1500).map(|number| format!("junk-{round}-{number}"));
        let block = block_of(flood.chain(vec!["spring".into(); 10]));
        sum.add(&encoded_rollup(&block)).unwrap();
        clicks += block.rows.len() as u64;
    }
    let shares = sum.breakdown(Dimension::UtmCampaign, clicks, MAX_VALUES);
    assert_eq!(shares[0], Share { value: "spring".into(), clicks: 700 });
    assert_eq!(shares[MAX_VALUES..], [Share { value: "other".into(), clicks: clicks - 700 - 999 }]);
    assert_eq!(sum.breakdown(Dimension::Country, clicks, MAX_VALUES), [Share { value: "DE".into(), clicks }]);
    let mut encoded = Vec::new();
    sum.drain_into(&mut encoded);
    assert!(encoded.len() < 20 * MAX_VALUES, "it has {} bytes", encoded.len());
}

#[test]
fn a_breakdown_is_exact_up_to_its_limit() {
    let mut sum = Rollup::default();
    sum.add(&encoded_rollup(&block_of((0..MAX_VALUES).map(|number| number.to_string())))).unwrap();
    let shares = sum.breakdown(Dimension::UtmCampaign, MAX_VALUES as u64, MAX_VALUES);
    assert!(
        shares.len() == MAX_VALUES && shares.iter().all(|share| share.clicks == 1 && share.value != "other")
    );
}
