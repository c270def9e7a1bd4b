//! Backups whose checksum holds, and that must be refused all the same, before anything is restored.

use std::io::{Cursor, Read, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use firn_core::stats::{Block, Click, DIMENSIONS};
use firn_core::{Domain, Id};
use firn_store::backup::Verified;
use firn_store::clicks::{Batch, Enough};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;

use super::{NOW, filled, packed, saved};

/// With clicks in a run, and in the inbox.
async fn good_text() -> String {
    let (store, mut clicks, mut text) = (filled().await, Block::default(), String::new());
    let (link, domain) = (Id::from_bits(1), &Domain::Default);
    clicks.push(&Click { at: NOW, link, domain, bot: false, visitor: Some(7), values: [""; DIMENSIONS] });
    for id in [1, 2] {
        store.clicks.flush(NOW, Enough::Anything).await.unwrap();
        store.clicks.record(Batch { id, clicks: clicks.clone(), remember_until: NOW }).await.unwrap();
    }
    GzDecoder::new(&saved(&store).await[..]).read_to_string(&mut text).unwrap();
    assert!(Verified::read(packed(&text)).is_ok());
    text
}

#[track_caller]
fn refusal(file: Cursor<Vec<u8>>) -> String {
    Verified::read(file).err().expect("it passed the check").to_string()
}

#[tokio::test]
async fn a_link_that_could_not_be_restored_or_must_not_be_served_is_named() {
    let text = good_text().await;
    for (from, to, cause) in [
        (r#""code":"c1""#, r#""code":"c2""#, r#""c2" comes twice"#),
        (r#""id":"1""#, r#""id":"2""#, "the ID of another link"),
        ("https://example.com/1", "javascript:alert(1)", "never allowed"),
        ("https://example.com/1", " JavaScript:alert(1)", "never allowed"),
        ("https://example.com/1", "data:text/html,x", "never allowed"),
        ("https://example.com/1", r"https://example.com/\r\nSet-Cookie: a=b", "not a URL"),
        (r#""code":"c1""#, r#""code":"c1","fallback_url":"javascript:alert(1)""#, "never allowed"),
        (
            r#""code":"c1""#,
            r#""code":"c1","password_hash":"$argon2id$v=19$m=9999999,t=2,p=1$a$b""#,
            "too much memory",
        ),
    ] {
        let said = refusal(packed(&text.replacen(from, to, 1)));
        assert!(said.contains(cause), "{to}: {said}");
    }
}

#[tokio::test]
async fn a_chunk_of_statistics_that_is_cut_anywhere_is_refused() {
    let text = good_text().await;
    let chunks: Vec<_> = text
        .lines()
        .filter_map(|line| line.strip_prefix(r#"{"statistics":""#)?.strip_suffix(r#""}"#))
        .collect();
    assert!(chunks.len() >= 5, "{chunks:?}");
    for chunk in chunks {
        let bytes = BASE64_STANDARD.decode(chunk).unwrap();
        for length in 0..bytes.len() {
            let cut = text.replacen(
                &format!("\"{chunk}\""),
                &format!("\"{}\"", BASE64_STANDARD.encode(&bytes[..length])),
                1,
            );
            assert!(Verified::read(packed(&cut)).is_err(), "{length} bytes of {chunk} passed");
        }
    }
}

#[test]
fn a_file_that_unpacks_to_a_gigabyte_is_refused_at_a_limit() {
    let member = |bytes: &[u8]| {
        let mut packer = GzEncoder::new(Vec::new(), Compression::best());
        packer.write_all(bytes).and_then(|()| packer.finish()).unwrap()
    };
    for start in ["", r#"{"link":"#] {
        let head = member(format!("{{\"firn_backup\":1}}\n{start}").as_bytes());
        let said = refusal(Cursor::new([head, member(&[b' '; 1 << 20]).repeat(1024)].concat()));
        assert!(said.contains("the limit"), "{said}");
    }
}
