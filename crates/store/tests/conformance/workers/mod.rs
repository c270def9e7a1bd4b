mod state;

use std::sync::Arc;

use firn_core::UnixMillis;
use firn_core::snowflake::{Holder, Node, WorkerRow};
use firn_store::Swap;
use firn_store::workers::WorkerStore;
use firn_testbed::{Backend, TestStore, on_both_stores};
use futures_util::future::join_all;

on_both_stores!(rows_change_only_by_compare_and_set);

async fn rows_change_only_by_compare_and_set(backend: Backend) {
    let place = TestStore::private(backend).await;
    conforms([place.open().await.workers, place.open().await.workers]).await;
}

fn row(node: u16, revision: i64, token: u64) -> WorkerRow {
    let holder = Some(Holder { token, name: "a test's 'process'".into() });
    WorkerRow {
        revision,
        holder,
        reserved_until: UnixMillis(1_800_000_000_123),
        ..WorkerRow::unused(Node(node))
    }
}

/// `stores` are two connections to one empty place.
async fn conforms(stores: [Arc<dyn WorkerStore>; 2]) {
    let [one, other] = &stores;
    assert_eq!(one.all().await.unwrap(), []);
    let writes = [
        (row(1023, 2, 1), Swap::Stale),
        (row(1023, 1, u64::MAX), Swap::Done),
        // A repeat finds that the row is its own.
        (row(1023, 1, u64::MAX), Swap::Done),
        (row(1023, 1, 2), Swap::Stale),
        (row(1023, 3, 2), Swap::Stale),
        (row(1023, 2, 2), Swap::Done),
        (row(1023, 1, u64::MAX), Swap::Stale),
        (row(0, 1, 3), Swap::Done),
        (row(20, 1, 4), Swap::Done),
    ];
    for (row, outcome) in writes {
        assert_eq!(one.swap(&row).await.unwrap(), outcome, "{row:?}");
    }
    assert_eq!(other.all().await.unwrap(), [row(0, 1, 3), row(20, 1, 4), row(1023, 2, 2)]);

    for revision in 1..=2 {
        let racers: Vec<_> = (0..6).map(|token| row(7, revision, token)).collect();
        let race = racers.iter().zip(stores.iter().cycle()).map(|(row, store)| store.swap(row));
        let outcomes = racers.iter().zip(join_all(race).await);
        let winners: Vec<_> =
            outcomes.filter(|(_, outcome)| *outcome.as_ref().unwrap() == Swap::Done).collect();
        assert_eq!(winners.len(), 1);
        assert!(one.all().await.unwrap().contains(winners[0].0));
    }
}

mod on_etcd {
    use firn_core::snowflake::Layout;
    use firn_store::StoreError;
    use firn_store::workers::Etcd;

    use super::*;

    fn place() -> String {
        format!("{}/{}", std::env::var("FIRN_TEST_ETCD").unwrap(), firn_testbed::unique("test"))
    }

    fn open(url: &str) -> Etcd {
        Etcd::new(&url.parse().unwrap()).unwrap()
    }

    #[tokio::test]
    #[ignore = "needs etcd: run `cargo xtask test`"]
    async fn rows_change_only_by_compare_and_set() {
        let place = place();
        conforms([Arc::new(open(&place)), Arc::new(open(&place))]).await;
    }

    #[tokio::test]
    #[ignore = "needs etcd: run `cargo xtask test`"]
    async fn the_first_layout_stays_and_is_no_worker() {
        let etcd = open(&place());
        assert_eq!(etcd.record_layout(Layout::DEFAULT).await.unwrap(), Layout::DEFAULT);
        assert_eq!(etcd.record_layout(Layout::new(UnixMillis(0), 0)).await.unwrap(), Layout::DEFAULT);
        assert_eq!(etcd.all().await.unwrap(), []);
    }

    #[tokio::test]
    #[ignore = "needs etcd: run `cargo xtask test`"]
    async fn a_silent_member_is_given_up_for_the_next() {
        let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let etcd = open(&place().replace("//", &format!("//{},", silent.local_addr().unwrap())));
        assert!(matches!(etcd.swap(&row(1, 1, 1)).await, Err(StoreError::Unknown(_))));
        assert_eq!(etcd.swap(&row(1, 1, 1)).await.unwrap(), Swap::Done);
    }
}

#[test]
fn an_etcd_address_is_shown_whole_but_for_its_password() {
    let shown = |text: &str| text.parse::<firn_store::workers::EtcdUrl>().map(|url| url.to_string());
    assert_eq!(shown("etcd://a").unwrap(), "etcd://a:2379/firn");
    assert_eq!(shown("etcd://me:secret@a:1,[::1]/x/y/?tls=true").unwrap(), "etcd://a:1,[::1]:2379/x/y");
    for bad in ["etcd://", "etcd://a,", "etcd://a:port", "etcd://me@a", "etcd://a?tsl=true", "http://a"] {
        assert!(shown(bad).is_err(), "{bad}");
    }
}
