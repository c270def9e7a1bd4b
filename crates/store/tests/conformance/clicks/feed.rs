//! The feed gives each click once, whatever happens between its pages.

use std::collections::BTreeSet;

use firn_core::stats::Shard;
use firn_core::{Id, UnixMillis};
use firn_store::clicks::{BadCursor, ClickStore, Enough, FeedCursor, FeedPage, FeedQuery, Question, Subject};
use firn_testbed::{Backend, TestStore, on_both_stores};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::lifetime::{copy, link};
use super::naive::{DAY, DAYS, START, batch, click, random_clicks};
use super::{flush_and_compact, later};

on_both_stores!(
    each_click_comes_once_through_late_batches_shards_and_compaction,
    full_runs_are_read_from_the_archive_in_the_order_of_storing,
    a_cursor_outlives_a_purge_and_a_restore_and_not_the_retention,
);

async fn query(store: &dyn ClickStore, after: Option<&FeedCursor>, limit: usize) -> FeedQuery {
    let (subject, until) = (Subject::Domains(None), store.feed_end().await.unwrap().cursor);
    // As text, since that is how readers keep it.
    let after = after.map(|cursor| cursor.to_string().parse().unwrap());
    FeedQuery { subject, bots: None, after, until, kept_from: UnixMillis(0), limit: Some(limit) }
}

fn ids(page: &FeedPage) -> Vec<u128> {
    page.clicks.rows.iter().map(|row| row.id()).collect()
}

/// To the end, and moves the cursor on.
async fn read(
    store: &dyn ClickStore,
    cursor: &mut Option<FeedCursor>,
    limit: usize,
) -> Vec<(u64, UnixMillis, u128)> {
    store.flush(later(), Enough::Anything).await.unwrap();
    let mut clicks = Vec::new();
    loop {
        let page = store.feed(query(store, cursor.as_ref(), limit).await).await.unwrap().unwrap();
        assert!(page.clicks.rows.len() <= limit);
        clicks.extend(page.clicks.rows.iter().map(|row| (row.link.get(), row.at, row.id())));
        *cursor = Some(page.next);
        if !page.has_more {
            return clicks;
        }
    }
}

async fn each_click_comes_once_through_late_batches_shards_and_compaction(backend: Backend) {
    let (place, mut random) = (TestStore::private(backend).await, StdRng::seed_from_u64(20));
    let (store, reader) = (place.open().await, place.open().await.clicks);
    let (mut batches, mut cursor, mut seen) = (Vec::new(), None, Vec::new());
    for round in 0..if backend == Backend::Sqlite { 40 } else { 12 } {
        let shards = 1 + round / 10;
        store.registry.grow_shards(shards.into()).await.unwrap();
        // Few days, so that runs of different flushes are merged.
        let around = random.random_range(0..3) * DAYS / 3 * DAY;
        batches.push((
            Shard(random.random_range(0..shards)).batch_id(random.random()),
            random_clicks(&mut random, around),
        ));
        for (id, clicks) in [&batches[batches.len() - 1], &batches[random.random_range(0..batches.len())]] {
            let length = random.random_range(1..=2 * clicks.len()).min(clicks.len());
            store.clicks.record(batch(*id, &clicks[..length])).await.unwrap();
        }
        store.clicks.flush(later(), Enough::Anything).await.unwrap();
        let asked = query(&*reader, cursor.as_ref(), random.random_range(1..90)).await;
        let page = reader.feed(asked.clone()).await.unwrap().unwrap();
        if random.random_bool(0.5) {
            flush_and_compact(&*store.clicks).await;
        }
        let again =
            reader.feed(FeedQuery { until: page.next.clone(), limit: None, ..asked }).await.unwrap().unwrap();
        assert_eq!(BTreeSet::from_iter(ids(&again)), BTreeSet::from_iter(ids(&page)), "round {round}");
        seen.extend(ids(&page));
        cursor = Some(page.next);
    }
    seen.extend(read(&*reader, &mut cursor, 200).await.into_iter().map(|(.., id)| id));
    let all = reader.singles(Question::about(Subject::Domains(None)), None, None, 100_000).await.unwrap();
    let mut all: Vec<_> = all.rows.iter().map(|row| row.id()).collect();
    all.sort_unstable();
    seen.sort_unstable();
    assert!(all.len() > 500 && all.windows(2).all(|pair| pair[0] != pair[1]));
    assert_eq!(seen, all);
    assert_eq!(read(&*reader, &mut cursor, 200).await, []);
}

async fn full_runs_are_read_from_the_archive_in_the_order_of_storing(backend: Backend) {
    let place = TestStore::private(backend).await;
    let store = place.open().await.clicks;
    let (mut stored, mut cursor, mut seen) = (Vec::new(), None, Vec::new());
    // Each is older than the one before.
    for (id, day) in [(1, 5), (2, 3), (3, 3)] {
        let made = |number| {
            click(1 + number as u64 % 7, UnixMillis(START.0 + day * DAY + 80_000 * (4 - id) + number))
        };
        let clicks: Vec<_> = (0..70_000).map(made).collect();
        store.record(batch(id as u128 * 100_000, &clicks)).await.unwrap();
        flush_and_compact(&*store).await;
        stored.extend(clicks.iter().map(|click| click.at));
        if id == 2 {
            seen.extend(read(&*store, &mut cursor, 45_000).await);
        }
    }
    seen.extend(read(&*store, &mut cursor, 45_000).await);
    assert!(seen.iter().map(|&(_, at, _)| at).eq(stored));

    let asked =
        FeedQuery { subject: Subject::Links(vec![Id::from_bits(3)]), ..query(&*store, None, 100_000).await };
    let of_link = seen.iter().filter(|(link, ..)| *link == 3).map(|&(.., id)| id);
    assert!(ids(&store.feed(asked).await.unwrap().unwrap()).into_iter().eq(of_link));
}

async fn a_cursor_outlives_a_purge_and_a_restore_and_not_the_retention(backend: Backend) {
    let (place, elsewhere) = (TestStore::private(backend).await, TestStore::private(Backend::Sqlite).await);
    let (store, restored) = (place.open().await.clicks, elsewhere.open().await.clicks);
    let record = async |store: &dyn ClickStore, id: u64, links: &[u64]| {
        let clicks: Vec<_> =
            links.iter().map(|&link| click(link, UnixMillis(START.0 + 100 - id as i64))).collect();
        store.record(batch(u128::from(id) << 8, &clicks)).await.unwrap();
        store.flush(later(), Enough::Anything).await.unwrap();
    };
    let links = async |store, cursor: &mut _| {
        Vec::from_iter(read(store, cursor, 10).await.into_iter().map(|(link, ..)| link))
    };
    record(&*store, 1, &[1, 2]).await;
    let begun = store.feed(query(&*store, None, 1).await).await.unwrap().unwrap().next;
    record(&*store, 2, &[1, 2]).await;
    let mut cursor = None;
    assert_eq!(links(&*store, &mut cursor).await, [1, 2, 1, 2]);
    record(&*store, 3, &[1, 2, 3]).await;
    flush_and_compact(&*store).await;
    store.purge(&link(1, 0)).await.unwrap();
    flush_and_compact(&*store).await;
    assert_eq!(links(&*store, &mut cursor).await, [2, 3]);

    copy(&*store, &*restored).await;
    record(&*store, 4, &[4]).await;
    record(&*store, 5, &[5]).await;
    assert_eq!(links(&*store, &mut cursor).await, [4, 5]);
    record(&*restored, 6, &[6]).await;
    assert_eq!(links(&*restored, &mut cursor).await, [6]);
    assert_eq!(
        store.feed(query(&*store, cursor.as_ref(), 10).await).await.unwrap().err(),
        Some(BadCursor::Unknown)
    );

    let hidden = FeedQuery { kept_from: UnixMillis(START.0 + DAY), ..query(&*store, Some(&begun), 10).await };
    assert!(matches!(store.feed(hidden).await.unwrap(), Err(BadCursor::Expired { .. })));
    store.tidy(later(), UnixMillis(START.0 + DAY)).await.unwrap();
    assert!(matches!(
        store.feed(query(&*store, Some(&begun), 10).await).await.unwrap(),
        Err(BadCursor::Expired { .. })
    ));
    assert_eq!(links(&*store, &mut None).await, [0; 0]);
}
