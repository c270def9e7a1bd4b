//! Any bytes are refused or read, both as a file and as the lines inside its compression. A cut file is never whole.

#![no_main]

use std::io::{Cursor, Write};

use firn_store::backup::Verified;
use flate2::Compression;
use flate2::write::GzEncoder;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = Verified::read(Cursor::new(bytes));
    let mut packer = GzEncoder::new(Vec::new(), Compression::none());
    let file = packer.write_all(bytes).and_then(|()| packer.finish()).expect("memory takes any write");
    if Verified::read(Cursor::new(&file)).is_ok() {
        assert!(Verified::read(Cursor::new(&file[..file.len() - 1])).is_err());
    }
});
