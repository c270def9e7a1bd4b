//! Any file is refused or read to its end, and each link that it yields has a checked destination.

#![no_main]

use std::io::{Seek, Write};
use std::ops::ControlFlow;

use firn_core::Destination;
use firn_import::{LinkFile, Options, Verdict};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut file = tempfile::tempfile().expect("there is a temporary folder");
    file.write_all(bytes).and_then(|()| file.rewind()).expect("it has room");
    let Ok(links) = LinkFile::open(file, Options::default(), &std::env::temp_dir()) else { return };
    let read = links.read(|entry| {
        if let Verdict::Link(draft) = entry.verdict {
            for url in [&draft.url]
                .into_iter()
                .chain(&draft.fallback_url)
                .chain(draft.rules.iter().map(|rule| &rule.url))
            {
                assert_eq!(Destination::parse(url.as_str(), &[]).as_ref(), Ok(url));
            }
        }
        ControlFlow::Continue(())
    });
    read.expect("a file that opens has been read to its end once already");
});
