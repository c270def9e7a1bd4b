//! The use of click limits.

use firn_core::Id;
use firn_testbed::{Backend, TestStore, on_both_stores};
use futures_util::future::join_all;

on_both_stores!(racing_visitors_use_exactly_the_limit, a_raised_limit_grants_only_the_difference);

async fn racing_visitors_use_exactly_the_limit(backend: Backend) {
    let store = TestStore::shared(backend).await;
    let processes = [store.open().await.usage, store.open().await.usage, store.open().await.usage];
    let id = Id::from_bits(rand::random());
    let grants = join_all((0..60).map(|n| processes[n % 3].take(id, 1 + n as u64 % 2, 25))).await;
    assert_eq!(grants.into_iter().map(Result::unwrap).sum::<u64>(), 25);
    assert_eq!(processes[0].used(id).await.unwrap(), 25);
}

async fn a_raised_limit_grants_only_the_difference(backend: Backend) {
    let store = TestStore::shared(backend).await;
    let (usage, id) = (store.open().await.usage, Id::from_bits(rand::random()));
    assert_eq!(usage.take(id, 5, 3).await.unwrap(), 3);
    assert_eq!(usage.take(id, 1, 2).await.unwrap(), 0);
    assert_eq!(usage.take(id, 5, 4).await.unwrap(), 1);
    usage.forget(id).await.unwrap();
    assert_eq!(usage.used(id).await.unwrap(), 0);
}
