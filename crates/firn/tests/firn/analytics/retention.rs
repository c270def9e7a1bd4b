//! A shorter retention hides clicks at once, and erases them only after it has stood for a day.

use std::time::Duration;

use firn_core::stats::{Block, Click, DIMENSIONS};
use firn_core::{Domain, Id, UnixMillis};
use firn_store::clicks::{Batch, Enough};
use firn_testbed::{Api, Backend, Signal, TestApp, TestStore, on_both_stores, random_key, settle_retention};

on_both_stores!(
    one_start_with_a_short_retention_erases_nothing,
    a_retention_that_has_stood_erases_a_day_at_a_time_and_says_so
);

const DAY: Duration = Duration::from_secs(24 * 3600);

/// It holds a click from each of 30, 20 and 10 days ago.
async fn store_that_has_run_with(retention: Duration, backend: Backend) -> TestStore {
    let (place, now, mut clicks) = (TestStore::private(backend).await, UnixMillis::now(), Block::default());
    for at in [30, 20, 10].map(|days| now - DAY * days) {
        let (link, domain) = (Id::from_bits(1), &Domain::Default);
        clicks.push(&Click { at, link, domain, bot: false, visitor: None, values: [""; DIMENSIONS] });
    }
    let store = place.open().await;
    store.clicks.record(Batch { id: 1, clicks, remember_until: now + DAY }).await.unwrap();
    store.clicks.flush(now, Enough::Anything).await.unwrap();
    settle_retention(&store, retention).await;
    place
}

/// Runs a server with a retention of one day until it has said `words` and tidied, and then one with the default.
async fn left_after_a_short_retention(store: TestStore, backend: Backend, words: &str) -> usize {
    let listed = async |api: &Api| api.get("/stats/clicks").await.json["items"].as_array().unwrap().len();
    let (mut short, api) =
        TestApp::on(backend).flags(&["--click-retention", "1d"]).launch(&store, &random_key());
    short.await_line(words).unwrap();
    assert_eq!(listed(&api).await, 0);
    tokio::time::sleep(Duration::from_secs(5)).await;
    short.signal(Signal::TERM);
    short.await_exit().unwrap();

    let app = TestApp::on(backend).start_on(store);
    assert_eq!(app.get("/stats").await.json["clicks"], 3);
    listed(&app).await
}

async fn one_start_with_a_short_retention_erases_nothing(backend: Backend) {
    let store = store_that_has_run_with(DAY * 90, backend).await;
    assert_eq!(left_after_a_short_retention(store, backend, "is shorter than before").await, 3);
}

async fn a_retention_that_has_stood_erases_a_day_at_a_time_and_says_so(backend: Backend) {
    let store = store_that_has_run_with(DAY, backend).await;
    assert_eq!(left_after_a_short_retention(store, backend, "erased a day of single clicks").await, 2);
}
