//! What one store saves, the other restores. Statistics are followed end to end in the `firn` crate's tests.

mod harmful;

use std::io::{Cursor, Read, Seek, SeekFrom, Write};

use firn_core::link::Origin;
use firn_core::{Destination, Domain, Id, Link, LinkKey, UnixMillis};
use firn_store::backup::{BackupError, Verified, save};
use firn_store::links::{Action, Claim, Event, LinkQuery};
use firn_store::{Store, Swap, sqlite};
use firn_testbed::{Backend, TestStore, on_both_stores};

on_both_stores!(an_interrupted_restore_is_finished_by_another_and_saves_the_same_again);

const NOW: UnixMillis = UnixMillis(1_800_000_000_000);

fn link(number: u64) -> Link {
    let key = LinkKey { domain: Domain::Default, code: format!("c{number}").parse().unwrap() };
    let url = Destination::parse(&format!("https://example.com/{number}"), &[]).unwrap();
    Link::new(Id::from_bits(number), key, Origin::Chosen, url, UnixMillis(NOW.0 - 1000 + number as i64 / 2))
}

/// A plain link, a limited one, an edited one and a tombstone.
async fn filled() -> Store {
    let store = sqlite::in_memory().unwrap();
    let links = [link(1), Link { max_clicks: Some(5), ..link(2) }, link(3), link(4)];
    assert!(store.links.insert_all(&links).await.unwrap().iter().all(|claim| *claim == Claim::Won));
    store.usage.take(links[1].id, 3, 5).await.unwrap();
    for (old, action) in [(link(3), Action::Edited), (link(4), Action::Deleted)] {
        let new = Link {
            version: 2,
            title: Some("Edited".into()),
            deleted: action == Action::Deleted,
            ..old.clone()
        };
        let event = Event { version: 2, at: NOW, by: "admin".into(), action, changes: Vec::new() };
        assert_eq!(store.links.replace(&old, &new, &event).await.unwrap(), Swap::Done);
    }
    store
}

async fn saved(store: &Store) -> Vec<u8> {
    let mut file = Vec::new();
    save(store, &mut file).await.unwrap();
    file
}

async fn held(store: &Store) -> Vec<(Link, u64, Vec<Event>)> {
    let (mut query, mut held) =
        (LinkQuery { with_deleted: true, limit: 10, ..LinkQuery::default() }, Vec::new());
    loop {
        let page = store.links.list(&query).await.unwrap();
        for link in page.links {
            let (used, history) =
                (store.usage.used(link.id).await, store.links.history(link.id, 99, 10).await);
            held.push((link, used.unwrap(), history.unwrap()));
        }
        let Some(cursor) = page.next else { return held };
        query.cursor = Some(cursor);
    }
}

/// It reads whole once, and from then on lacks its last byte.
struct Failing {
    file: Cursor<Vec<u8>>,
    was_read: bool,
}

impl Read for Failing {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let length = self.file.read(buffer)?;
        if length == 0 && !std::mem::replace(&mut self.was_read, true) {
            self.file.get_mut().pop();
        }
        Ok(length)
    }
}

impl Seek for Failing {
    fn seek(&mut self, to: SeekFrom) -> std::io::Result<u64> {
        self.file.seek(to)
    }
}

async fn an_interrupted_restore_is_finished_by_another_and_saves_the_same_again(backend: Backend) {
    let (source, place) = (filled().await, TestStore::private(backend).await);
    let (file, store) = (saved(&source).await, place.open().await);
    let failing = Verified::read(Failing { file: Cursor::new(file.clone()), was_read: false }).unwrap();
    assert!(matches!(failing.restore(&store, NOW).await, Err(BackupError::Damaged(_))));
    assert!(!held(&store).await.is_empty());

    let restore = async |file: &[u8], store| {
        Verified::read(Cursor::new(file.to_vec())).unwrap().restore(store, NOW).await
    };
    let another = saved(&sqlite::in_memory().unwrap()).await;
    assert!(matches!(restore(&another, &store).await, Err(BackupError::NotEmpty)));
    restore(&file, &store).await.unwrap();
    assert_eq!(held(&store).await, held(&source).await);
    assert!(matches!(restore(&file, &store).await, Err(BackupError::NotEmpty)));

    let back = sqlite::in_memory().unwrap();
    restore(&saved(&store).await, &back).await.unwrap();
    assert_eq!(held(&back).await, held(&source).await);
}

#[tokio::test]
async fn a_backup_that_is_cut_or_damaged_anywhere_is_refused() {
    let file = saved(&filled().await).await;
    let contents = Verified::read(Cursor::new(&file)).unwrap().contents();
    assert_eq!((contents.links, contents.deleted_links), (3, 1));
    // Bytes 3 to 9 of gzip hold a date and remarks, which say nothing about the content.
    for at in (0..file.len()).filter(|at| !(3..10).contains(at)) {
        assert!(Verified::read(Cursor::new(&file[..at])).is_err(), "cut at {at}");
        let mut damaged = file.clone();
        damaged[at] ^= 0xff;
        assert!(Verified::read(Cursor::new(damaged)).is_err(), "damaged at {at}");
    }
}

fn packed(text: &str) -> Cursor<Vec<u8>> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(text.as_bytes()).unwrap();
    Cursor::new(packer.finish().unwrap())
}

#[tokio::test]
async fn a_backup_that_lacks_a_line_or_is_of_a_newer_version_is_refused() {
    let mut text = String::new();
    flate2::read::GzDecoder::new(&saved(&filled().await).await[..]).read_to_string(&mut text).unwrap();
    assert!(Verified::read(packed(&text)).is_ok());
    let newer = text.replacen("\"firn_backup\":1", "\"firn_backup\":3", 1);
    assert!(matches!(Verified::read(packed(&newer)), Err(BackupError::TooNew(3))));
    for line in text.split_inclusive('\n') {
        assert!(Verified::read(packed(&text.replacen(line, "", 1))).is_err(), "without {line}");
    }
}
