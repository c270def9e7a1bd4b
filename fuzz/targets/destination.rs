//! Whatever passes as a destination fits a header, has an allowed scheme, and passes again unchanged.

#![no_main]

use firn_core::Destination;
use firn_core::destination::MAX_BYTES;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let allowed = ["tel".to_owned()];
    let Ok(destination) = Destination::parse(text, &allowed) else { return };
    let (stored, url) = (destination.as_str(), destination.to_url().expect("a browser can read it"));
    assert!(stored.len() <= MAX_BYTES && stored.bytes().all(|byte| (b' '..=b'~').contains(&byte)));
    assert!(matches!(url.scheme(), "http" | "https" | "tel"));
    assert!(url.username().is_empty() && url.password().is_none());
    assert_eq!(Destination::parse(stored, &allowed).as_ref(), Ok(&destination));
});
