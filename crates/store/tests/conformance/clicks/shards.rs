//! Shards change no answer.

use firn_core::stats::Shard;
use firn_core::{Id, UnixMillis};
use firn_store::clicks::{Enough, Question, Subject};
use firn_testbed::{Backend, TestStore, on_both_stores};
use futures_util::TryStreamExt;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::lifetime::{copy, link, only};
use super::naive::{DAY, DAYS, START, batch, check, click, random_clicks, random_question};
use super::{flush_and_compact, later, total};

on_both_stores!(
    batches_that_repeat_while_the_shards_grow_count_once_in_a_backup_too,
    a_purge_reaches_every_shard_and_those_that_come_later,
    a_shard_whose_flush_was_abandoned_is_flushed_by_another,
);

async fn batches_that_repeat_while_the_shards_grow_count_once_in_a_backup_too(backend: Backend) {
    let (place, mut random) = (TestStore::private(backend).await, StdRng::seed_from_u64(9));
    let (writer, reader, mut batches) = (place.open().await, place.open().await.clicks, Vec::new());
    for shards in [1, 1, 2, 2, 5, 5, 5] {
        writer.registry.grow_shards(shards.into()).await.unwrap();
        for _ in 0..4 {
            // Some have the IDs of the first release, which name no shard.
            let (id, around) = (random.random(), random.random_range(0..DAYS * DAY));
            let id =
                if random.random_bool(0.2) { id } else { Shard(random.random_range(0..shards)).batch_id(id) };
            batches.push((id, random_clicks(&mut random, around)));
            for (id, clicks) in [&batches[batches.len() - 1], &batches[random.random_range(0..batches.len())]]
            {
                writer.clicks.record(batch(*id, clicks)).await.unwrap();
            }
        }
        let all: Vec<_> = batches.iter().flat_map(|(_, clicks)| clicks.clone()).collect();
        check(&*reader, &all, &Question::about(Subject::Domains(None)), &mut random).await;
        flush_and_compact(&*writer.clicks).await;
        check(&*reader, &all, &random_question(&mut random), &mut random).await;
    }

    let elsewhere = TestStore::private(Backend::Sqlite).await;
    let restored = elsewhere.open().await.clicks;
    copy(&*reader, &*restored).await;
    for (id, clicks) in &batches {
        restored.record(batch(*id, clicks)).await.unwrap();
    }
    let all: Vec<_> = batches.into_iter().flat_map(|(_, clicks)| clicks).collect();
    check(&*restored, &all, &Question::about(Subject::Domains(None)), &mut random).await;
}

async fn a_purge_reaches_every_shard_and_those_that_come_later(backend: Backend) {
    // It is the first click's serial too. Random bytes do not compress, so a backup shows whether they are stored.
    const SERIAL: u32 = 0x4da2_86f1;
    let place = TestStore::private(backend).await;
    let store = place.open().await.clicks;
    let record = async |shard: u8| {
        let id = Shard(shard).batch_id(0);
        let id = id | u128::from(SERIAL ^ (id >> 64) as u32);
        store.record(batch(id, &[click(1, START), click(2, START)])).await.unwrap();
    };
    let has_single_clicks = async || {
        let chunks: Vec<_> = store.backup().try_concat().await.unwrap();
        chunks.windows(4).any(|bytes| bytes == SERIAL.to_le_bytes())
    };
    record(1).await;
    store.record_imported(&[link(1, 100), link(2, 20)]).await.unwrap();
    flush_and_compact(&*store).await;
    assert!(has_single_clicks().await);

    store.purge(&link(1, 100)).await.unwrap();
    for shard in [2, 3] {
        record(shard).await;
        for _ in 0..2 {
            let everything = Question::about(Subject::Domains(None));
            let report = store.report(everything.clone()).await.unwrap();
            assert_eq!(
                [total(&*store, only(1)).await, report.clicks, report.imported_clicks],
                [0, 2 * u64::from(shard), 20]
            );
            let singles = store.singles(everything, None, None, 10).await.unwrap().rows;
            assert!(
                singles.len() == usize::from(shard) && singles.iter().all(|row| row.link == Id::from_bits(2))
            );
            flush_and_compact(&*store).await;
        }
        assert!(!has_single_clicks().await);
    }
}

async fn a_shard_whose_flush_was_abandoned_is_flushed_by_another(backend: Backend) {
    let place = TestStore::private(backend).await;
    let [dying, heir] = [place.open().await.clicks, place.open().await.clicks];
    for patience in 0..12 {
        let day = UnixMillis(START.0 - patience * DAY);
        dying.record(batch(Shard(3).batch_id(rand::random()), &[click(1, day)])).await.unwrap();
        let patience = std::time::Duration::from_micros(100 << patience);
        let _ = tokio::time::timeout(patience, dying.flush(later(), Enough::Anything)).await;
        // By then any lease of the dead one has ended.
        let soon = UnixMillis::now() + std::time::Duration::from_secs(12);
        firn_testbed::eventually("the flush", async || {
            heir.flush(soon, Enough::Anything).await.unwrap();
            Some(heir.oldest_day().await.unwrap())
                .filter(|&oldest| oldest <= Some(day) && oldest.is_some())
                .ok_or(())
        })
        .await;
    }
    assert_eq!(total(&*heir, only(1)).await, 12);
}

/// Only SQLite's pages can be searched here, and both stores hold the same.
#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_purged_link_leaves_the_digests_pages_too() {
    const LINK: u64 = 0x1b7e_4da2_86f1_93c5;
    let place = TestStore::private(Backend::Sqlite).await;
    let (store, db) =
        (place.open().await.clicks, rusqlite::Connection::open(place.folder().join("clicks.db")).unwrap());
    let runs_with_the_link = || {
        let mut select = db.prepare("SELECT run, body FROM click_pages").unwrap();
        let pages =
            select.query_map([], |row| Ok((row.get::<_, i64>(0)?, row.get::<_, Vec<u8>>(1)?))).unwrap();
        // The key of its cell of totals. Its ID alone stays, in the list of purged links.
        let key = [&[4, 0, 0, 0, 0][..], &LINK.to_be_bytes()].concat();
        let has_link = |raw: Vec<u8>| raw.windows(key.len()).any(|bytes| bytes == key);
        let pages = pages
            .map(Result::unwrap)
            .filter(|(_, page)| firn_core::stats::wire::unpack(page).is_ok_and(has_link));
        pages.map(|(run, _)| run).collect::<std::collections::HashSet<_>>().len()
    };
    for shard in 0..3 {
        store
            .record(batch(Shard(shard).batch_id(0), &[click(LINK, START), click(LINK + 1, START)]))
            .await
            .unwrap();
    }
    flush_and_compact(&*store).await;
    assert_eq!(runs_with_the_link(), 4, "one of each shard, and their digest");

    store.purge(&link(LINK, 0)).await.unwrap();
    for _ in 0..3 {
        flush_and_compact(&*store).await;
    }
    assert_eq!((runs_with_the_link(), total(&*store, only(LINK + 1)).await), (0, 3));
}
