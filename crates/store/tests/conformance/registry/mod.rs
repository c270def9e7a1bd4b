//! The registry.

use firn_core::UnixMillis;
use firn_core::domain::BlockedHost;
use firn_store::Swap;
use firn_testbed::{Backend, TestStore, on_both_stores, unique};
use futures_util::future::join_all;

on_both_stores!(a_record_changes_only_from_the_revision_that_was_read, racing_creators_agree_on_one_record);

fn host(name: &str, created_at: i64) -> BlockedHost {
    BlockedHost { name: name.parse().unwrap(), created_at: UnixMillis(created_at) }
}

async fn a_record_changes_only_from_the_revision_that_was_read(backend: Backend) {
    let store = TestStore::shared(backend).await;
    let (registry, name) = (store.open().await.registry, unique("host"));
    assert_eq!(registry.put(None, &host(&name, 1)).await.unwrap(), Swap::Done);
    assert_eq!(registry.put(None, &host(&name, 2)).await.unwrap(), Swap::Stale);
    let first = registry.get::<BlockedHost>(&name).await.unwrap().unwrap();
    assert_eq!(registry.put(Some(first.revision), &host(&name, 3)).await.unwrap(), Swap::Done);
    assert_eq!(registry.put(Some(first.revision), &host(&name, 4)).await.unwrap(), Swap::Stale);
    assert!(registry.all::<BlockedHost>().await.unwrap().contains(&host(&name, 3)));

    assert!(registry.remove::<BlockedHost>(&name).await.unwrap());
    assert!(!registry.remove::<BlockedHost>(&name).await.unwrap());
    assert_eq!(registry.get::<BlockedHost>(&name).await.unwrap(), None);
}

async fn racing_creators_agree_on_one_record(backend: Backend) {
    let store = TestStore::shared(backend).await;
    let (processes, name) = ([store.open().await.registry, store.open().await.registry], unique("host"));
    let answers = join_all((0..10).map(|n| processes[n % 2].get_or_create(host(&name, n as i64)))).await;
    let stored = processes[0].get::<BlockedHost>(&name).await.unwrap().unwrap().record;
    assert!(answers.into_iter().all(|answer| answer.unwrap() == stored));
    assert!(processes[0].remove::<BlockedHost>(&name).await.unwrap());
}
