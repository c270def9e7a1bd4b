//! What becomes of clicks: purging, expiry, imports, backups and salts.

use firn_core::link::Origin;
use firn_core::stats::{Block, Dimension, Filter, Quarter};
use firn_core::{Destination, Id, Link, LinkKey, UnixMillis};
use firn_store::clicks::{Batch, ClickStore, Enough, Question, Subject};
use firn_testbed::{Backend, TestStore, on_both_stores};
use futures_util::TryStreamExt;
use rand::SeedableRng;
use rand::rngs::StdRng;

use super::naive::{DAY, START, batch, check, click, domain_of, random_clicks, random_question};
use super::{flush_and_compact, later, total};

on_both_stores!(
    a_purged_link_is_erased_for_good_and_its_domain_keeps_the_totals,
    single_clicks_expire_and_rollups_stay,
    imported_clicks_count_once_until_the_link_is_purged,
    misses_are_counted_by_domain_and_are_no_clicks,
    a_restored_backup_gives_the_same_answers_and_takes_new_clicks,
    everyone_gets_the_same_salt_until_it_is_thrown_away,
);

pub fn link(id: u64, imported_clicks: u64) -> Link {
    let (id, url) = (Id::from_bits(id), Destination::parse("https://example.com/", &[]).unwrap());
    let key = LinkKey { domain: domain_of(id), code: "any".parse().unwrap() };
    Link { imported_clicks, ..Link::new(id, key, Origin::Imported, url, START) }
}

pub fn only(link: u64) -> Subject {
    Subject::Links(vec![Id::from_bits(link)])
}

pub async fn copy(from: &dyn ClickStore, to: &dyn ClickStore) {
    from.backup().try_for_each(|chunk| to.restore(chunk)).await.unwrap();
}

async fn a_purged_link_is_erased_for_good_and_its_domain_keeps_the_totals(backend: Backend) {
    let place = TestStore::private(backend).await;
    let store = place.open().await.clicks;

    const ID: u64 = 1;
    // It is the first click's serial too. Random bytes do not compress, so a backup shows whether they are stored.
    const BATCH: u32 = 0x4da2_86f1;
    let clicks = [click(ID, START), click(ID, UnixMillis(START.0 + 30 * DAY)), click(2, START)];
    store.record(batch(BATCH.into(), &clicks)).await.unwrap();
    flush_and_compact(&*store).await;
    let has_single_clicks = async || {
        let chunks: Vec<_> = store.backup().try_concat().await.unwrap();
        chunks.windows(4).any(|bytes| bytes == BATCH.to_le_bytes())
    };
    assert!(has_single_clicks().await);

    for (id, expected) in [(2, 5), (3, 7)] {
        store.purge(&link(ID, 0)).await.unwrap();
        store.record(batch(id, &clicks[..2])).await.unwrap();
        for _ in 0..2 {
            assert_eq!(
                [total(&*store, only(ID)).await, total(&*store, Subject::Domains(None)).await],
                [0, expected]
            );
            let everything = Question::about(Subject::Domains(None));
            assert_eq!(store.ranking(everything.clone(), None, 10).await.unwrap().len(), 1);
            assert_eq!(store.singles(everything, None, None, 10).await.unwrap().rows.len(), 1);
            flush_and_compact(&*store).await;
        }
    }
    assert!(!has_single_clicks().await);
}

async fn single_clicks_expire_and_rollups_stay(backend: Backend) {
    let place = TestStore::private(backend).await;
    let store = place.open().await.clicks;
    let day = |number: i64| UnixMillis(START.0 + number * DAY);
    store.record(batch(1, &[click(1, day(0)), click(1, day(1)), click(1, day(5))])).await.unwrap();
    store.flush(later(), Enough::Anything).await.unwrap();
    store.tidy(later(), day(2)).await.unwrap();
    let filtered =
        Question { filter: Filter(vec![(Dimension::Source, "link".into())]), ..Question::about(only(1)) };
    assert_eq!([store.report(filtered).await.unwrap().clicks, total(&*store, only(1)).await], [1, 3]);
    assert_eq!(store.kept_from().await.unwrap(), Quarter::of(day(2)));
}

async fn imported_clicks_count_once_until_the_link_is_purged(backend: Backend) {
    let place = TestStore::private(backend).await;
    let store = place.open().await.clicks;
    let links = [link(3, 100), link(6, 20), link(1, 3)];
    let expect = async |expected: [u64; 3]| {
        for _ in 0..2 {
            let subjects =
                [only(3), Subject::Domains(Some(vec![links[0].domain.clone()])), Subject::Domains(None)];
            for (subject, expected) in subjects.into_iter().zip(expected) {
                assert_eq!(store.report(Question::about(subject)).await.unwrap().imported_clicks, expected);
            }
            flush_and_compact(&*store).await;
        }
    };
    for _ in 0..2 {
        store.record_imported(&links).await.unwrap();
        store.record_imported(&links[..1]).await.unwrap();
        expect([100, 120, 123]).await;
    }
    for _ in 0..2 {
        store.purge(&links[0]).await.unwrap();
        store.record_imported(&links).await.unwrap();
        expect([0, 20, 23]).await;
    }
}

async fn misses_are_counted_by_domain_and_are_no_clicks(backend: Backend) {
    let place = TestStore::shared(backend).await;
    let store = place.open().await.clicks;
    let [ours, theirs] = [(); 2].map(|()| firn_core::Domain::from_stored(&firn_testbed::unique("host")));
    let (mut clicks, now) = (Block::default(), UnixMillis::now());
    for (domain, code) in [(&ours, "old/page"), (&ours, "other"), (&ours, "old/page"), (&theirs, "secret")] {
        clicks.push_miss(now, domain, code);
    }
    store.record(Batch { id: rand::random(), clicks, remember_until: later() }).await.unwrap();
    for _ in 0..2 {
        let report = store.misses(Some(vec![ours.clone()]), Quarter::ALL).await.unwrap();
        assert_eq!(
            report.rollup.misses(),
            [(ours.clone(), "old/page".into(), 2), (ours.clone(), "other".into(), 1)]
        );
        assert_eq!([report.clicks, total(&*store, Subject::Domains(Some(vec![ours.clone()]))).await], [3, 0]);
        assert_eq!(
            store.misses(Some(vec![ours.clone()]), Quarter(0)..Quarter::of(now)).await.unwrap().clicks,
            0
        );
        store.flush(UnixMillis::now(), Enough::Anything).await.unwrap();
    }
}

async fn a_restored_backup_gives_the_same_answers_and_takes_new_clicks(backend: Backend) {
    let mut random = StdRng::seed_from_u64(8);
    let places = [Backend::Sqlite, backend, Backend::Sqlite].map(TestStore::private);
    let (places, mut batches) = (futures_util::future::join_all(places).await, Vec::new());
    let mut previous: Option<std::sync::Arc<dyn ClickStore>> = None;
    for place in &places {
        let store = place.open().await.clicks;
        assert!(store.is_empty().await.unwrap());
        if let Some(previous) = previous {
            // Strays from before the restore: one in a run, and one in the inbox.
            store.record(batch(100, &[click(1, START)])).await.unwrap();
            store.flush(later(), Enough::Anything).await.unwrap();
            store.record(batch(101, &[click(1, START)])).await.unwrap();

            let chunks: Vec<_> = previous.backup().try_collect().await.unwrap();
            for chunk in chunks[..chunks.len() / 2].iter().chain(&chunks).chain(&chunks) {
                store.restore(chunk.clone()).await.unwrap();
            }
        }
        // The last stays in the inbox.
        for day in 0..4 {
            store.flush(later(), Enough::Anything).await.unwrap();
            batches.push(random_clicks(&mut random, day * DAY));
            for (clicks, id) in batches.iter().zip(0..) {
                store.record(batch(id, clicks)).await.unwrap();
            }
        }
        let everything = Question::about(Subject::Domains(None));
        for question in [everything, random_question(&mut random), random_question(&mut random)] {
            check(&*store, &batches.concat(), &question, &mut random).await;
        }
        assert!(!store.is_empty().await.unwrap());
        previous = Some(store);
    }
}

async fn everyone_gets_the_same_salt_until_it_is_thrown_away(backend: Backend) {
    let place = TestStore::shared(backend).await;
    let [first, second] = [place.open().await.clicks, place.open().await.clicks];
    let [day, fleeting] = [(); 2].map(|()| rand::random_range(100_000..2_000_000_000));
    let (ours, theirs) = tokio::try_join!(first.salt(day, later()), second.salt(day, later())).unwrap();
    assert_eq!(ours, theirs);

    let salt = first.salt(fleeting, UnixMillis::now()).await.unwrap();
    assert_ne!(salt, ours);
    firn_testbed::eventually("the salt to go", async || {
        first.tidy(UnixMillis::now(), UnixMillis(0)).await.unwrap();
        (first.salt(fleeting, later()).await.unwrap() != salt).then_some(()).ok_or("it is there")
    })
    .await;
    assert_eq!(second.salt(day, later()).await.unwrap(), ours);
}
