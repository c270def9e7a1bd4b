//! The registry.

use firn_core::domain::BlockedHost;
use firn_core::key::{ApiKey, OwnedKey, Scope};
use firn_core::{Id, UnixMillis, Workspace};
use firn_store::Swap;
use firn_store::registry::LogPosition;
use firn_testbed::{Backend, TestStore, on_both_stores, unique};
use futures_util::future::join_all;

on_both_stores!(
    a_record_changes_only_from_the_revision_that_was_read,
    racing_creators_agree_on_one_record,
    keys_are_found_by_id_and_only_their_revocation_is_logged
);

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

async fn keys_are_found_by_id_and_only_their_revocation_is_logged(backend: Backend) {
    let store = TestStore::private(backend).await;
    let registry = store.open().await.registry;
    let key = |id: u64| ApiKey {
        id: Id::from_bits(id),
        name: "script".into(),
        hash: format!("hash-{}", 100 - id),
        scopes: vec![Scope::Read],
        domains: None,
        created_at: UnixMillis(0),
        expires_at: None,
    };
    let start = registry.changes_since(LogPosition::default()).await.unwrap();
    assert_eq!(start.names::<ApiKey>(), None);
    for id in [9, 10, 11, 12] {
        registry.set(&key(id)).await.unwrap();
    }
    registry.remove::<ApiKey>(&key(11).hash).await.unwrap();
    let changes = registry.changes_since(start.position).await.unwrap();
    assert_eq!(
        (changes.names::<ApiKey>(), changes.names::<BlockedHost>()),
        (Some(vec!["hash-89"]), Some(vec![]))
    );
    assert_eq!(registry.changes_since(changes.position).await.unwrap().names::<ApiKey>(), Some(vec![]));

    let (default, sales) = (Workspace::DEFAULT, "sales".parse::<Workspace>().unwrap());
    let owned = |id, workspace: &Workspace| OwnedKey { workspace: workspace.clone(), ..key(id).into() };
    for (id, workspace) in [(8, "sale"), (13, "sales"), (14, "sales-emea")] {
        registry.set(&owned(id, &workspace.parse().unwrap())).await.unwrap();
    }
    // The second round reads through the index.
    for _ in 0..2 {
        assert_eq!(registry.keys_after(&default, None, 2).await.unwrap(), [key(9).into(), key(10).into()]);
        assert_eq!(registry.keys_after(&default, Some(key(10).id), 2).await.unwrap(), [key(12).into()]);
        assert_eq!(registry.keys_after(&sales, None, 9).await.unwrap(), [owned(13, &sales)]);
        assert_eq!(registry.key_by_id(&default, key(12).id).await.unwrap(), Some(key(12).into()));
        for (workspace, id) in [(&default, 11), (&default, 13), (&sales, 12)] {
            assert_eq!(registry.key_by_id(workspace, key(id).id).await.unwrap(), None);
        }
        assert!(registry.index_keys().await.unwrap());
    }
}
