//! What intake makes of batches that are late, repeated, or full of junk.

#![allow(clippy::unwrap_used)]

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use firn_analytics::{AnalyticsSettings, Intake};
use firn_bus::{ConsumeError, Consumer};
use firn_core::UnixMillis;
use firn_core::stats::{Dimension, Quarter};
use firn_proto::clicks::{Click, ClickBatch, FORMAT};
use firn_store::clicks::{ClickStore, Enough, Question, Report, Subject};
use firn_testbed::BROWSER;
use prost::Message;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

const DAY: Duration = Duration::from_secs(24 * 3600);

fn intake() -> (Intake, Arc<dyn ClickStore>) {
    let store = firn_store::sqlite::in_memory().unwrap().clicks;
    let settings = AnalyticsSettings { click_retention: DAY * 90, keep_salts: false };
    (Intake::new(store.clone(), Arc::default(), &settings), store)
}

fn click(at: UnixMillis) -> Click {
    Click {
        at: at.0,
        link_id: 1,
        address: vec![192, 0, 2, 1].into(),
        user_agent: BROWSER.into(),
        ..Click::default()
    }
}

fn batch(id: u8, clicks: Vec<Click>) -> Bytes {
    ClickBatch { format: FORMAT, id: vec![id; 16].into(), clicks }.encode_to_vec().into()
}

async fn report(store: &dyn ClickStore) -> Report {
    store.report(Question::about(Subject::Domains(None))).await.unwrap()
}

#[tokio::test]
async fn a_batch_that_is_days_late_counts_once_and_adds_no_visitor() {
    let (intake, store) = intake();
    for _ in 0..3 {
        intake.consume(batch(1, vec![click(UnixMillis::now() - DAY * 5); 3])).await.unwrap();
        store.flush(UnixMillis::now(), Enough::Anything).await.unwrap();
    }
    let mut report = report(&*store).await;
    assert_eq!((report.clicks, report.rollup.visitors()), (3, 0));
}

#[tokio::test]
async fn a_visitor_is_a_new_one_each_day() {
    let (intake, store) = intake();
    let now = UnixMillis::now();
    intake.consume(batch(1, vec![click(now), click(now - DAY), click(now)])).await.unwrap();
    assert_eq!(report(&*store).await.rollup.visitors(), 2);
}

#[tokio::test]
async fn a_batch_older_than_the_retention_is_set_aside() {
    let (intake, store) = intake();
    let outcome = intake.consume(batch(1, vec![click(UnixMillis::now() - DAY * 91)])).await;
    assert!(matches!(outcome, Err(ConsumeError::Undecodable(_))));
    assert_eq!(report(&*store).await.clicks, 0);
}

#[tokio::test]
async fn clicks_from_a_wild_clock_count_within_the_time_that_is_kept() {
    let (intake, store) = intake();
    let oldest = Quarter::of(UnixMillis::now() - DAY * 90);
    intake.consume(batch(1, [i64::MIN, 0, i64::MAX].map(UnixMillis).map(click).into())).await.unwrap();
    let [(first, 2), (last, 1)] = report(&*store).await.by_quarter[..] else { panic!("a click is missing") };
    assert!(oldest <= first && last <= Quarter::of(UnixMillis::now()));
}

#[tokio::test]
async fn junk_in_headers_is_cut_and_fails_no_batch() {
    let ((intake, store), mut random) = (intake(), StdRng::seed_from_u64(1));
    let mut junk = |start: &str| {
        let length = [0, 1, 2, 4, 16, 3000][random.random_range(0..6)];
        start.bytes().chain((0..length).map(|_| random.random())).collect::<Bytes>()
    };
    let mut junk_click = || Click {
        address: junk(""),
        user_agent: junk(BROWSER),
        referrer: junk("https://"),
        utm: junk("utm_source=%"),
        variant: junk(""),
        country: junk(""),
        ..click(UnixMillis::now())
    };
    intake.consume(batch(1, (0..300).map(|_| junk_click()).collect())).await.unwrap();
    let report = report(&*store).await;
    assert_eq!(report.clicks + report.bots, 300);
    for share in Dimension::ALL
        .into_iter()
        .flat_map(|dimension| report.rollup.breakdown(dimension, report.clicks, 1000))
    {
        assert!(share.value.len() <= 400 && !share.value.contains(char::is_control), "{share:?}");
    }
}

#[tokio::test]
async fn a_batch_that_cannot_be_read_is_refused_for_good() {
    let (intake, _) = intake();
    let with = |format, id: Vec<u8>| ClickBatch { format, id: id.into(), clicks: Vec::new() }.encode_to_vec();
    for bytes in [b"\xff\xff junk".to_vec(), with(FORMAT + 1, vec![0; 16]), with(FORMAT, vec![0; 3])] {
        assert!(matches!(intake.consume(bytes.into()).await, Err(ConsumeError::Undecodable(_))));
    }
}
