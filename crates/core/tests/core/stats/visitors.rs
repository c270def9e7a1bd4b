use firn_core::stats::wire::Reader;
use firn_core::stats::{EXACT_VISITORS, Visitors};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

fn encoded(hashes: &[u64]) -> Vec<u8> {
    let (mut visitors, mut bytes) = (Visitors::default(), Vec::new());
    hashes.iter().for_each(|&hash| visitors.add(hash));
    visitors.drain_into(&mut bytes);
    bytes
}

fn hashes(count: usize) -> Vec<u64> {
    let mut random = StdRng::seed_from_u64(count as u64);
    (0..count).map(|_| random.random()).collect()
}

fn count(encoded: &[u8]) -> u64 {
    let mut visitors = Visitors::default();
    visitors.add_encoded(&mut Reader(encoded)).unwrap();
    visitors.count()
}

#[test]
fn few_visitors_are_counted_exactly_however_often_they_come() {
    for distinct in [0, 1, 100, EXACT_VISITORS] {
        assert_eq!(count(&encoded(&hashes(distinct).repeat(5))), distinct as u64);
    }
}

#[test]
fn many_visitors_are_counted_within_two_percent() {
    for distinct in [EXACT_VISITORS + 1, 5000, 20_000, 80_000, 160_000, 600_000] {
        let error = count(&encoded(&hashes(distinct))) as f64 / distinct as f64 - 1.0;
        assert!(error.abs() < 0.02, "{distinct} visitors are off by {error}");
    }
}

#[test]
fn a_sketch_is_the_same_however_its_visitors_were_split_and_merged() {
    let all = hashes(9000);
    let (mut merged, mut bytes) = (Visitors::default(), Vec::new());
    for part in [&all[8000..], &all[..100], &all[50..5000], &all[4000..8500]] {
        merged.add_encoded(&mut Reader(&encoded(part))).unwrap();
    }
    merged.drain_into(&mut bytes);
    assert_eq!(bytes, encoded(&all));
}

/// Stored sketches must go on merging with new ones.
#[test]
fn a_sketch_keeps_its_format() {
    let bytes = encoded(&(1..=10_000).collect::<Vec<_>>());
    let digest = siphasher::sip::SipHasher13::new().hash(&bytes);
    assert_eq!(
        (&bytes[..4], bytes.len(), digest),
        (&[0, 0x80, 0x80, 2][..], 32_772, 14_668_562_050_209_862_670)
    );
    assert!(count(&bytes).abs_diff(10_000) < 200);
}
