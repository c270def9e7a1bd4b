use std::fs;
use std::net::Ipv6Addr;
use std::path::Path;
use std::time::Instant;

use async_trait::async_trait;
use bytes::Bytes;
use firn_bus::{ConsumeError, Consumer, LocalBus};
use firn_core::{Id, UnixMillis};
use firn_proto::clicks::{self, ClickBatch};
use firn_testbed::eventually;
use prost::Message;
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;

use super::format::Contents;
use super::lane::MISSES_PER_WINDOW;
use super::*;

type Failure = fn(firn_bus::BoxError) -> ConsumeError;

#[derive(Default)]
struct Inbox {
    batches: Mutex<Vec<ClickBatch>>,
    /// It takes the batch in all the same, as when a confirmation is lost.
    failure: Mutex<Option<Failure>>,
}

#[async_trait]
impl Consumer for Inbox {
    async fn consume(&self, batch: Bytes) -> Result<(), ConsumeError> {
        assert!(batch.len() <= 1 << 20);
        self.batches.lock().push(ClickBatch::decode(batch).unwrap());
        self.failure.lock().map_or(Ok(()), |failure| Err(failure("on cue".into())))
    }
}

struct Rig {
    folder: TempDir,
    inbox: Arc<Inbox>,
    bus: Arc<LocalBus>,
}

impl Rig {
    fn new() -> Self {
        let (inbox, bus) = (Arc::<Inbox>::default(), Arc::<LocalBus>::default());
        let (consumer, source) = (inbox.clone(), bus.clone());
        tokio::spawn(async move { source.consume(consumer, CancellationToken::new()).await });
        Self { folder: tempfile::tempdir().unwrap(), inbox, bus }
    }

    /// With no background tasks. Dropping it and its writers leaves the folder as `kill -9` would.
    fn journal(&self, cap: u64) -> Arc<Journal> {
        Journal::open(self.folder.path().into(), cap, self.bus.clone()).unwrap()
    }

    fn files(&self, ending: &str) -> Vec<PathBuf> {
        let paths = fs::read_dir(self.folder.path()).unwrap().map(|entry| entry.unwrap().path());
        paths.filter(|path| path.extension().unwrap() == ending).collect()
    }

    /// The links of the clicks received, in order of number.
    fn received(&self) -> Vec<u64> {
        let batches = self.inbox.batches.lock();
        let mut links: Vec<_> =
            batches.iter().flat_map(|batch| &batch.clicks).map(|click| click.link_id).collect();
        links.sort();
        links
    }
}

fn click(link: u64) -> Click<'static> {
    Click { at: UnixMillis(1), link: Some(Id::from_bits(link)), user_agent: &[b'a'; 500], ..Click::default() }
}

fn write(writer: &Writer, links: std::ops::RangeInclusive<u64>) {
    links.for_each(|link| writer.note(&click(link)));
}

fn segment_of(clicks: &[Click<'_>]) -> Vec<u8> {
    let mut bytes = format::header().to_vec();
    for click in clicks {
        let mut record = [0; format::MAX_RECORD_BYTES];
        let length = format::write_record(&mut record, click);
        bytes.extend(&record[..length]);
    }
    bytes
}

fn clicks_in(segment: Vec<u8>) -> Vec<clicks::Click> {
    match format::read([7; 16], segment) {
        Contents::Clicks { batch, .. } => ClickBatch::decode(batch).unwrap().clicks,
        _ => Vec::new(),
    }
}

fn whole_click() -> Click<'static> {
    Click {
        at: UnixMillis(1_792_056_600_123),
        link: Some(Id::from_bits(104_148_763_141_017_605)),
        domain: "go.example.com",
        address: Some([203, 0, 113, 9].into()),
        user_agent: b"agent \xff",
        referrer: b"https://news.example/",
        utm: "utm_source=flyer",
        variant: "b",
        country: b"DE",
        scanned: true,
        prefetch: true,
        missed_code: "메뉴",
    }
}

fn whole_message() -> clicks::Click {
    clicks::Click {
        at: 1_792_056_600_123,
        link_id: 104_148_763_141_017_605,
        domain: "go.example.com".into(),
        address: vec![203, 0, 113, 9].into(),
        user_agent: b"agent \xff"[..].into(),
        referrer: "https://news.example/".into(),
        utm: "utm_source=flyer".into(),
        variant: "b".into(),
        country: "DE".into(),
        scanned: true,
        prefetch: true,
        missed_code: "메뉴".into(),
    }
}

#[test]
fn a_segment_becomes_the_bytes_of_the_generated_batch() {
    let bare = clicks::Click { at: 1, ..Default::default() };
    let batch = ClickBatch { format: 1, id: vec![7; 16].into(), clicks: vec![whole_message(), bare] };
    let segment = segment_of(&[whole_click(), Click { at: UnixMillis(1), ..Click::default() }]);
    assert_eq!(
        format::read([7; 16], segment),
        Contents::Clicks { batch: batch.encode_to_vec().into(), is_torn: false }
    );
}

#[test]
fn a_segment_of_version_1_still_opens() {
    let segment = fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/version-1.clicks")).unwrap();
    assert_eq!(clicks_in(segment), [whole_message()]);
}

#[test]
fn the_longest_fields_are_cut_to_fit_a_record() {
    let text = "€".repeat(10_000);
    let bytes = text.as_bytes();
    let longest = Click {
        at: UnixMillis(-1),
        address: Some(Ipv6Addr::LOCALHOST.into()),
        domain: &text,
        user_agent: bytes,
        referrer: bytes,
        utm: &text,
        variant: &text,
        country: bytes,
        missed_code: &text,
        ..whole_click()
    };
    let read = &clicks_in(segment_of(&[longest]))[0];
    assert_eq!((read.user_agent.len(), &read.variant[..]), (512, "€".repeat(133).as_bytes()));
}

#[test]
fn a_segment_cut_or_damaged_at_any_byte_yields_the_clicks_before_it() {
    let whole = segment_of(&[whole_click(), whole_click(), whole_click()]);
    let record = (whole.len() - format::HEADER_BYTES) / 3;
    for at in 0..whole.len() {
        let intact = vec![whole_message(); at.saturating_sub(format::HEADER_BYTES) / record];
        let mut damaged = whole.clone();
        damaged[at] ^= 0x40;
        assert_eq!(clicks_in(damaged), intact, "damaged at {at}");
        assert_eq!(clicks_in(whole[..at].to_vec()), intact, "cut at {at}");
    }
}

#[tokio::test]
async fn clicks_are_shipped_by_size_and_by_age_and_their_segments_deleted() {
    let (rig, tasks) = (Rig::new(), Tasks::here());
    let journal = Journal::start(rig.folder.path().into(), u64::MAX, rig.bus.clone(), &tasks).unwrap();
    let (first, second) = (journal.writer(), journal.writer());
    // Several segments' worth with no pause, so the spare runs out.
    write(&first, 1..=7000);
    write(&second, 7001..=7001);
    eventually("every click", async || (rig.received().len() >= 7001).then_some(()).ok_or(())).await;
    journal.drain(crate::SHIP_TIMEOUT, None).await;
    assert_eq!(rig.received(), Vec::from_iter(1..=7001));
    assert_eq!((rig.files("clicks"), journal.backlog(), journal.dropped()), (vec![], 0, 0));
}

#[tokio::test]
async fn a_replica_adopts_what_a_dead_one_left_and_nothing_of_a_live_one() {
    let rig = Rig::new();
    let (dying, survivor) = (rig.journal(u64::MAX).writer(), rig.journal(u64::MAX));
    write(&dying, 1..=3);
    survivor.ship_all().await.unwrap();
    assert_eq!(rig.received(), [0; 0]);
    drop(dying);
    survivor.ship_all().await.unwrap();
    assert_eq!((rig.received(), rig.files("clicks")), (vec![1, 2, 3], vec![]));
}

#[tokio::test]
async fn a_segment_stays_until_it_is_confirmed_and_is_sent_again_as_the_same_batch() {
    let rig = Rig::new();
    write(&rig.journal(u64::MAX).writer(), 1..=3);
    *rig.inbox.failure.lock() = Some(ConsumeError::Later);
    rig.journal(u64::MAX).ship_all().await.unwrap_err();
    *rig.inbox.failure.lock() = None;
    rig.journal(u64::MAX).ship_all().await.unwrap();
    let batches = rig.inbox.batches.lock();
    assert_eq!((batches.len(), &batches[0], rig.files("clicks")), (2, &batches[1], vec![]));
}

#[tokio::test]
async fn a_rejected_or_unreadable_segment_is_set_aside_and_a_newer_one_is_left() {
    let rig = Rig::new();
    write(&rig.journal(u64::MAX).writer(), 1..=1);
    let named = |digit: &str| rig.folder.path().join(digit.repeat(32) + ".clicks");
    fs::write(named("a"), "not a segment").unwrap();
    fs::write(named("b"), b"FIRNJRNL\x02\0\0\0 and so on").unwrap();
    *rig.inbox.failure.lock() = Some(ConsumeError::Undecodable);
    for _ in 0..2 {
        rig.journal(u64::MAX).ship_all().await.unwrap();
    }
    assert_eq!(
        (rig.received(), rig.files("rejected").len(), rig.files("clicks")),
        (vec![1], 2, vec![named("b")])
    );
}

#[tokio::test]
async fn a_file_that_cannot_be_read_holds_up_no_other() {
    let rig = Rig::new();
    fs::create_dir(rig.folder.path().join("a".repeat(32) + ".clicks")).unwrap();
    write(&rig.journal(u64::MAX).writer(), 1..=1);
    let bad_file = rig.journal(u64::MAX).ship_all().await.unwrap();
    assert_eq!((bad_file.unwrap().kind(), rig.received()), (std::io::ErrorKind::IsADirectory, vec![1]));
}

#[tokio::test]
async fn at_its_cap_the_journal_counts_what_it_drops_and_recovers_once_shipped() {
    let rig = Rig::new();
    let journal = rig.journal(1);
    let writer = journal.writer();
    for link in 1..=5 {
        writer.note(&click(link));
        journal.tend(Duration::ZERO);
    }
    assert_eq!(journal.dropped(), 4);
    journal.ship_all().await.unwrap();
    journal.tend(Duration::ZERO);
    writer.note(&click(6));
    journal.drain(crate::SHIP_TIMEOUT, None).await;
    assert_eq!((rig.received(), journal.dropped()), (vec![1, 6], 4));
}

#[tokio::test]
async fn a_scan_is_sampled_and_gives_way_to_clicks() {
    let miss = Click { at: UnixMillis(1), missed_code: "scan", ..Click::default() };
    let (rig, now) = (Rig::new(), Instant::now());
    let journal = rig.journal(100_000);
    let writer = journal.writer();
    (0..MISSES_PER_WINDOW * 2).for_each(|_| writer.note_miss(&miss, now));
    journal.tend(Duration::ZERO);
    // The backlog is now past a quarter of the cap, where even a new window takes no more.
    writer.note_miss(&miss, now + Duration::from_secs(60));
    writer.note(&click(1));
    journal.drain(crate::SHIP_TIMEOUT, None).await;
    assert_eq!(rig.received(), [vec![0; MISSES_PER_WINDOW as usize], vec![1]].concat());
}
