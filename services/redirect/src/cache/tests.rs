use std::collections::HashMap;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use async_trait::async_trait;
use firn_core::link::Origin;
use firn_core::{Destination, Domain, Id, Link, LinkKey, UnixMillis};
use firn_store::StoreError;
use firn_testbed::eventually;
use futures_util::future::join_all;
use parking_lot::Mutex;
use tokio::sync::RwLock;

use super::loads::MAX_LOADS;
use super::*;

#[derive(Default)]
struct Script {
    links: Mutex<HashMap<String, Link>>,
    reads: AtomicUsize,
    is_down: AtomicBool,
    /// While a test writes to it, reads have their answer and hold it back.
    stall: RwLock<()>,
}

#[async_trait]
impl Source for Arc<Script> {
    async fn ask(&self, question: Question, link: &LinkKey) -> firn_store::Result<Option<Link>> {
        let answer = self.links.lock().get(&question.key(link)).cloned();
        self.reads.fetch_add(1, SeqCst);
        drop(self.stall.read().await);
        if self.is_down.load(SeqCst) { Err(StoreError::NotSent("down".into())) } else { Ok(answer) }
    }
}

struct Rig {
    store: Arc<Script>,
    cache: Arc<Cache>,
    bus: broadcast::Sender<Change>,
}

fn key(code: &str) -> LinkKey {
    LinkKey { domain: Domain::Default, code: code.parse().unwrap() }
}

impl Rig {
    fn new(bytes: u64, lifetime: Duration) -> Self {
        let (store, bus) = (Arc::<Script>::default(), broadcast::Sender::new(4));
        Self { cache: Cache::new(store.clone(), bus.subscribe(), bytes, lifetime), store, bus }
    }

    /// With the link `menu`, to `old`, cached.
    async fn warm() -> Self {
        let rig = Self::new(1 << 20, SHORT_LIFETIME);
        rig.write("menu", "old");
        assert_eq!(rig.visit("menu").await, "old");
        rig
    }

    /// Without a word to the cache.
    fn write(&self, code: &str, page: &str) {
        let url = Destination::parse(&format!("https://example.com/{page}"), &[]).unwrap();
        let link = Link::new(Id::from_bits(1), key(code), Origin::Chosen, url, UnixMillis(0));
        let entries =
            [Question::Exact, Question::AnyCase].map(|question| (question.key(&link.key()), link.clone()));
        self.store.links.lock().extend(entries);
    }

    fn edit(&self, code: &str, page: &str) {
        self.write(code, page);
        self.bus.send(Change::Links([key(code)].into())).unwrap();
    }

    async fn visit(&self, path: &str) -> String {
        match self.cache.look_up(&Domain::Default, path).await.found {
            Ok(Some(found)) => page_of(&found.link),
            Ok(None) => "404".into(),
            Err(Unavailable) => "503".into(),
        }
    }

    fn reads(&self) -> usize {
        self.store.reads.load(SeqCst)
    }

    async fn await_reads(&self, reads: usize) {
        eventually("the reads", async || if self.reads() == reads { Ok(()) } else { Err(self.reads()) })
            .await;
    }
}

fn page_of(link: &Cached) -> String {
    link.target.destinations().next().unwrap().as_str().trim_start_matches("https://example.com/").into()
}

#[tokio::test]
async fn a_stampede_on_a_cold_link_reads_the_store_once() {
    let rig = Rig::new(1 << 20, SHORT_LIFETIME);
    rig.write("menu", "old");
    assert_eq!(join_all((0..2000).map(|_| rig.visit("menu"))).await, ["old"; 2000]);
    assert_eq!((rig.visit("menu").await.as_str(), rig.reads()), ("old", 1));
}

#[tokio::test]
async fn a_load_in_flight_cannot_undo_a_change() {
    let rig = Rig::new(1 << 20, SHORT_LIFETIME);
    rig.write("menu", "old");
    let stall = rig.store.stall.write().await;
    let meanwhile = async {
        rig.await_reads(1).await;
        rig.edit("menu", "new");
        let release = async {
            rig.await_reads(2).await;
            drop(stall);
        };
        tokio::join!(rig.visit("menu"), release).0
    };
    assert_eq!(tokio::join!(rig.visit("menu"), meanwhile), ("old".into(), "new".into()));
    assert_eq!(rig.visit("menu").await, "new");
}

#[tokio::test]
async fn a_change_reaches_every_forgiven_spelling_and_every_worker_at_once() {
    let rig = Rig::warm().await;
    let mut front = Front::new(rig.cache.clone());
    let mut shortcut = || front.search(&Domain::Default, "menu").finish(Instant::now()).map(page_of);
    for page in ["old", "new"] {
        for path in ["MENU", "menu/", "Menu).", "menu"] {
            assert_eq!(rig.visit(path).await, page, "{path}");
        }
        assert_eq!(shortcut().as_deref(), Some(page));
        rig.edit("menu", "new");
        assert_eq!(shortcut(), None);
    }
}

#[tokio::test]
async fn a_change_that_is_never_announced_shows_when_the_entry_lapses() {
    let rig = Rig::new(1 << 20, Duration::from_millis(100));
    rig.write("menu", "old");
    assert_eq!(rig.visit("menu").await, "old");
    rig.write("menu", "new");
    eventually("the edit", async || Some(rig.visit("menu").await).filter(|page| page == "new").ok_or(()))
        .await;
}

#[tokio::test]
async fn the_batches_of_an_import_outdate_only_their_own_links() {
    let rig = Rig::new(1 << 20, SHORT_LIFETIME);
    let codes: Vec<_> = (0..200).map(|number| format!("old{number}")).collect();
    codes.iter().for_each(|code| rig.write(code, "old"));
    for batch in 0..60 {
        for code in &codes {
            assert_eq!(rig.visit(code).await, "old");
        }
        let imported = (0..5000).map(|number| key(&format!("new{batch}-{number}")));
        rig.bus.send(Change::Links(imported.chain([key("OLD7")]).collect())).unwrap();
    }
    assert_eq!(rig.reads(), codes.len() + 59);
}

#[tokio::test]
async fn falling_behind_the_changes_outdates_everything() {
    let rig = Rig::warm().await;
    rig.edit("menu", "new");
    (0..10).for_each(|number| rig.edit(&format!("other{number}"), "other"));
    assert_eq!(rig.visit("menu").await, "new");
}

#[tokio::test]
async fn while_the_store_is_down_cached_links_redirect_and_nothing_is_called_unknown() {
    let rig = Rig::warm().await;
    assert_eq!([rig.visit("MENU").await, rig.visit("nothing").await], ["old", "404"]);
    rig.store.is_down.store(true, SeqCst);
    rig.bus.send(Change::Missed).unwrap();
    for (path, answer) in [("menu", "old"), ("MENU", "old"), ("nothing", "503"), ("never-asked", "503")] {
        assert_eq!(rig.visit(path).await, answer, "{path}");
    }
}

#[tokio::test]
async fn a_link_that_is_known_to_have_changed_is_not_served_as_it_was() {
    let rig = Rig::warm().await;
    rig.edit("menu", "new");
    rig.store.is_down.store(true, SeqCst);
    assert_eq!(rig.visit("menu").await, "503");
}

#[tokio::test]
async fn with_a_stalled_store_excess_misses_are_refused_and_cached_links_still_redirect() {
    let rig = Rig::warm().await;
    rig.bus.send(Change::Missed).unwrap();
    let stall = rig.store.stall.write().await;
    let scan = join_all((0..MAX_LOADS).map(async |number| rig.visit(&format!("scan{number}")).await));
    let meanwhile = async {
        rig.await_reads(1 + MAX_LOADS).await;
        assert_eq!([rig.visit("one-more").await, rig.visit("menu").await], ["503", "old"]);
        assert_eq!(rig.reads(), 2 + MAX_LOADS, "the cached link alone is read again");
        drop(stall);
    };
    assert!(tokio::join!(scan, meanwhile).0.iter().all(|answer| answer == "404"));
}

#[tokio::test]
async fn a_scan_of_unknown_codes_evicts_no_link() {
    let rig = Rig::new(2000, SHORT_LIFETIME);
    rig.write("menu", "old");
    rig.visit("menu").await;
    for number in 0..500 {
        rig.visit(&format!("scan{number}")).await;
    }
    rig.cache.links.run_pending_tasks();
    assert!(rig.cache.look_up(&Domain::Default, "menu").await.was_hit);
}

#[tokio::test]
async fn the_cache_is_bounded_by_bytes() {
    let rig = Rig::new(100_000, SHORT_LIFETIME);
    for number in 0..100 {
        rig.write(&format!("long{number}"), &"x".repeat(8000));
        rig.visit(&format!("long{number}")).await;
    }
    rig.cache.links.run_pending_tasks();
    assert!((1..=12).contains(&rig.cache.links.entry_count()), "{}", rig.cache.links.entry_count());
}
