//! Clicks count once, and every answer is what counting them one by one gives.

mod feed;
mod lifetime;
mod naive;
mod shards;

use std::time::{Duration, Instant};

use firn_core::UnixMillis;
use firn_core::stats::{Dimension, Quarter};
use firn_store::StoreError;
use firn_store::clicks::{ClickStore, Enough, Question, Subject};
use firn_testbed::{Backend, TestStore, on_both_stores};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use self::naive::{DAY, DAYS, START, batch, check, click, random_clicks, random_question};

on_both_stores!(
    repeated_reordered_and_late_batches_give_the_answers_of_a_naive_count,
    racing_consumers_and_abandoned_folds_count_each_click_once,
    more_clicks_than_an_inbox_holds_are_all_counted_and_listed,
);

/// Late enough that another's claim has lapsed, and what was retired is deleted.
fn later() -> UnixMillis {
    UnixMillis::now() + Duration::from_secs(180)
}

async fn flush_and_compact(store: &dyn ClickStore) {
    store.flush(later(), Enough::Anything).await.unwrap();
    store.tidy(later(), START).await.unwrap();
}

async fn total(store: &dyn ClickStore, subject: Subject) -> u64 {
    store.report(Question::about(subject)).await.unwrap().clicks
}

async fn repeated_reordered_and_late_batches_give_the_answers_of_a_naive_count(backend: Backend) {
    let (place, mut random) = (TestStore::private(backend).await, StdRng::seed_from_u64(6));
    let store = place.open().await.clicks;
    // Each batch, and how much of it has arrived.
    let mut batches = Vec::new();
    let mut around = 0;
    for _ in 0..24 {
        for _ in 0..random.random_range(1..4) {
            around = if random.random_bool(0.5) { around } else { random.random_range(0..DAYS * DAY) };
            batches.push((random_clicks(&mut random, around), 0));
            for id in [batches.len() - 1, random.random_range(0..batches.len())] {
                let (clicks, arrived) = &mut batches[id];
                let length = random.random_range(1..=2 * clicks.len()).min(clicks.len());
                store.record(batch(id as u128, &clicks[..length])).await.unwrap();
                *arrived = length.max(*arrived);
            }
        }
        if random.random_bool(0.8) {
            store.flush(UnixMillis::now(), Enough::Anything).await.unwrap();
        }
        if random.random_bool(0.2) {
            store.tidy(later(), START).await.unwrap();
        }
        let all: Vec<_> = batches.iter().flat_map(|(clicks, arrived)| clicks[..*arrived].to_vec()).collect();
        for _ in 0..if backend == Backend::Sqlite { 5 } else { 2 } {
            check(&*store, &all, &random_question(&mut random), &mut random).await;
        }
    }
}

async fn racing_consumers_and_abandoned_folds_count_each_click_once(backend: Backend) {
    const BATCHES: u64 = 40;
    let place = TestStore::private(backend).await;
    let [first, second, folder] =
        [place.open().await.clicks, place.open().await.clicks, place.open().await.clicks];
    let began = Instant::now();
    let consume = async |store: &dyn ClickStore, browser| {
        for id in 0..BATCHES {
            let mut clicks = vec![click(1 + id % 5, UnixMillis(START.0 + id as i64 * DAY / 8)); 10];
            clicks.iter_mut().for_each(|click| click.values[Dimension::Browser as usize] = browser);
            // Half of the batches come after a fold, however quick the store is.
            while id == BATCHES / 2 && store.oldest_day().await.unwrap().is_none() {
                assert!(began.elapsed() < Duration::from_secs(90), "no fold ever counted");
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
            store.record(batch(id.into(), &clicks)).await.unwrap();
            let seen = total(store, Subject::Domains(None)).await;
            assert!(
                seen >= (id + 1) * 10 && seen <= BATCHES * 10 && seen.is_multiple_of(10),
                "{seen} after batch {id}"
            );
        }
    };
    // Each takes the work from the other, and gives up at ever later steps, as a killed process would.
    let meddle = async |store: &dyn ClickStore| {
        for patience in (0..16).cycle() {
            let work = async {
                store.flush(later(), Enough::Anything).await?;
                store.tidy(UnixMillis::now() + Duration::from_secs(20), START).await
            };
            match tokio::time::timeout(Duration::from_millis(patience * patience * 4), work).await {
                // It may lose the race and say so, or give up.
                Ok(Ok(()) | Err(StoreError::NotSent(_))) | Err(_) => {}
                Ok(Err(error)) => panic!("a fold that raced failed: {error:?}"),
            }
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::select! {
        _ = async { tokio::join!(consume(&*first, "Chrome"), consume(&*second, "Safari")) } => {}
        _ = async { tokio::join!(meddle(&*folder), meddle(&*first)) } => unreachable!(),
    }
    flush_and_compact(&*second).await;
    let report = first.report(Question::about(Subject::Domains(None))).await.unwrap();
    let browsers = report.rollup.breakdown(Dimension::Browser, report.clicks, 10);
    assert!(
        report.clicks == BATCHES * 10 && browsers.iter().all(|share| share.value != "unknown"),
        "{browsers:?}"
    );
    let singles = first.singles(Question::about(Subject::Domains(None)), None, None, 1000).await.unwrap();
    assert_eq!(singles.rows.len() as u64, BATCHES * 10);
}

async fn more_clicks_than_an_inbox_holds_are_all_counted_and_listed(backend: Backend) {
    let (place, mut random) = (TestStore::private(backend).await, StdRng::seed_from_u64(7));
    let store = place.open().await.clicks;
    let made = |number: i64| naive::Made {
        visitor: None,
        ..click(1 + (number * number % 2003) as u64, UnixMillis(START.0 + number * 40))
    };
    let all: Vec<_> = (0..300_000).map(made).collect();
    for (clicks, id) in all.chunks(20_000).zip(0..) {
        store.record(batch(id, clicks)).await.unwrap();
    }
    store.tidy(later(), START).await.unwrap();
    assert_eq!(total(&*store, Subject::Domains(None)).await, 300_000);
    let links = Subject::Links([1, 2, 5, 1025, 1937].map(firn_core::Id::from_bits).into());
    let question =
        Question { range: Quarter(Quarter::of(START).0 + 1)..Quarter::END, ..Question::about(links) };
    check(&*store, &all, &question, &mut random).await;

    // A backup has to find the full run on its shelf.
    let elsewhere = TestStore::private(Backend::Sqlite).await;
    let copy = elsewhere.open().await.clicks;
    lifetime::copy(&*store, &*copy).await;
    let filter = firn_core::stats::Filter(vec![(Dimension::Source, "link".into())]);
    check(&*copy, &all, &Question { filter, ..question }, &mut random).await;
}
