use std::collections::HashSet;

use firn_core::snowflake::Permutation;

const SIX: u64 = 62u64.pow(6);

#[test]
fn counts_give_distinct_codes_in_no_order() {
    let permutation = Permutation::new(&[7; 32]);
    let codes: Vec<_> = (0..500).map(|number| permutation.text(number)).collect();
    assert_eq!(codes.iter().collect::<HashSet<_>>().len(), 500);
    let rises = codes.windows(2).filter(|pair| pair[0] < pair[1]).count();
    assert!((200..300).contains(&rises), "{rises} of 499 steps rise");
    assert_ne!(Permutation::new(&[8; 32]).text(0), codes[0]);
}

#[test]
fn codes_grow_only_when_all_shorter_ones_are_used() {
    let permutation = Permutation::new(&[7; 32]);
    let lengths =
        [0, SIX - 1, SIX, SIX * 63 - 1, SIX * 63, u64::MAX].map(|number| permutation.text(number).len());
    assert_eq!(lengths, [6, 6, 7, 7, 8, 11]);
}

/// If this changed, a store's counter would walk over the codes that it has given out.
#[test]
fn a_key_and_a_count_give_the_same_code_in_every_version() {
    assert_eq!([0, SIX].map(|number| Permutation::new(&[7; 32]).text(number)), ["9XuKs9", "Z01NkHa"]);
}
