use firn_core::base62::{DecodeError, decode, encode};
use proptest::prelude::*;

#[test]
fn known_numbers_have_known_digits() {
    let known = [(0, "0"), (10, "a"), (61, "Z"), (62, "10"), (i64::MAX as u64, "aZl8N0y58M7")];
    for (number, digits) in known {
        assert_eq!((encode(number).as_str(), decode(digits)), (digits, Ok(number)));
    }
}

#[test]
fn what_is_no_number_is_refused_with_its_cause() {
    assert_eq!(decode(""), Err(DecodeError::Empty));
    assert_eq!(decode("a-b"), Err(DecodeError::Digit('-')));
    assert_eq!(decode("aé"), Err(DecodeError::Digit('é')));
    assert_eq!(decode(&encode(u64::MAX)), Ok(u64::MAX));
    assert_eq!(decode("ZZZZZZZZZZZ"), Err(DecodeError::Overflow));
}

proptest! {
    #![proptest_config(super::seeded())]

    #[test]
    fn every_number_comes_back(number: u64, shift in 0..64u32) {
        prop_assert_eq!(decode(&encode(number >> shift)), Ok(number >> shift));
    }

    #[test]
    fn digits_with_no_leading_zero_come_back(digits in prop::collection::vec(0..62usize, 1..=10)) {
        prop_assume!(digits[0] != 0);
        let text: String = digits.iter().map(|&digit| char::from(firn_core::base62::ALPHABET[digit])).collect();
        prop_assert_eq!(encode(decode(&text).unwrap()), text);
    }
}
