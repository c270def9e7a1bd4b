//! A request has few spellings, each a valid code, and what it forwards stays below the destination.

#![no_main]

use firn_core::Destination;
use firn_core::visit::{Match, location, spellings};

libfuzzer_sys::fuzz_target!(|target: &str| {
    // The HTTP parser lets neither through.
    if target.contains(|c: char| c.is_ascii_control() || c == ' ') {
        return;
    }
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let destination = Destination::parse("https://example.com/docs?own=1#top", &[]).expect("it is valid");
    assert!(spellings(path).count() <= 16);
    for spelling in spellings(path) {
        assert_eq!(spelling.code.as_str().parse().as_ref(), Ok(&spelling.code));
        let rest = if let Match::Prefix { rest } = spelling.by { rest } else { "" };
        let composed = location::compose(&destination, rest, query);
        assert!(composed.bytes().all(|byte| byte.is_ascii_graphic()), "{composed}");
        let Some(url) = Destination::parse(&composed, &[]).ok().and_then(|composed| composed.to_url()) else {
            assert!(composed.len() > firn_core::destination::MAX_BYTES / 3, "{composed}");
            continue;
        };
        assert_eq!((url.host_str(), url.fragment()), (Some("example.com"), Some("top")));
        assert!(url.path().starts_with("/docs"), "{composed}");
        assert_eq!(url.query_pairs().filter(|(key, _)| key == "own").count(), 1, "{composed}");
    }
});
