//! A store for a test: a fresh folder, or a keyspace on the CQL server that `FIRN_TEST_CQL` names.

use std::fs::{self, File};
use std::path::Path;
use std::time::Duration;

use firn_core::UnixMillis;
use firn_store::Store;
use firn_store::retention::{Agreement, Report};
use firn_store::scylla::Replication;
use scylla::client::session_builder::SessionBuilder;
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use crate::servers::Relay;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Backend {
    Sqlite,
    Cql,
}

/// Makes two tests of each `async fn name(backend: Backend)`: `on_sqlite::name` and `on_cql::name`.
#[macro_export]
macro_rules! on_both_stores {
    ($($test:ident),+ $(,)?) => {
        mod on_sqlite {
            $(#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn $test() {
                super::$test($crate::Backend::Sqlite).await;
            })+
        }
        mod on_cql {
            $(#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            #[ignore = "needs a CQL server: run `cargo xtask test`"]
            async fn $test() {
                super::$test($crate::Backend::Cql).await;
            })+
        }
    };
}

pub struct TestStore {
    folder: TempDir,
    pub(crate) keyspace: Option<String>,
    private: bool,
}

impl TestStore {
    /// On CQL it holds the data of other tests and earlier runs, so use [`crate::unique`] names.
    pub async fn shared(backend: Backend) -> Self {
        Self::new(backend, format!("firn_test_{}", schema_digest()), false).await
    }

    /// Empty, and nobody else's. On CQL that costs some seconds.
    pub async fn private(backend: Backend) -> Self {
        Self::new(backend, private_name(), true).await
    }

    /// A private keyspace that does not exist yet.
    pub(crate) fn unmade() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), keyspace: Some(private_name()), private: true }
    }

    async fn new(backend: Backend, keyspace: String, private: bool) -> Self {
        let store = Self {
            folder: tempfile::tempdir().unwrap(),
            keyspace: (backend == Backend::Cql).then_some(keyspace),
            private,
        };
        if let Some(url) = store.url() {
            let url = url.parse().unwrap();
            if private || firn_store::scylla::open(&url).await.is_err() {
                let _turn = tokio::task::spawn_blocking(schema_turn).await.unwrap();
                firn_store::scylla::migrate(&url, Replication(replication())).await.unwrap();
            }
        }
        store
    }

    /// The value of `--store`, unless it is SQLite.
    pub fn url(&self) -> Option<String> {
        Some(format!("scylla://{}/{}", cql_hosts(self.keyspace.is_some())?, self.keyspace.as_ref()?))
    }

    /// A relay, and the value of `--store` that leads through it, unless it is SQLite.
    pub fn relayed(&self) -> Option<(Relay, String)> {
        let (url, hosts) = (self.url()?, cql_hosts(true)?);
        let relay = Relay::to(&hosts).unwrap();
        let url = url.replace(&hosts, &relay.hosts());
        Some((relay, url))
    }

    /// The value of `--data-dir`.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Each call opens it anew, as another process would.
    pub async fn open(&self) -> Store {
        match self.url() {
            Some(url) => firn_store::scylla::open(&url.parse().unwrap()).await.unwrap(),
            None => firn_store::sqlite::open(self.folder()).unwrap(),
        }
    }
}

impl Drop for TestStore {
    fn drop(&mut self) {
        let Some(keyspace) = self.keyspace.take().filter(|_| self.private) else { return };
        let drop_keyspace = async move {
            let session =
                SessionBuilder::new().known_nodes(cql_hosts(true)?.split(',')).build().await.ok()?;
            let _turn = schema_turn();
            session.query_unpaged(format!("DROP KEYSPACE IF EXISTS {keyspace}"), ()).await.ok()
        };
        // On a thread of its own, since a runtime cannot be blocked on from inside another.
        let _ = std::thread::spawn(|| tokio::runtime::Runtime::new().unwrap().block_on(drop_keyspace)).join();
    }
}

/// As if replicas had run for two days with this retention, so that clicks may expire.
pub async fn settle_retention(store: &Store, retention: Duration) {
    let mut agreement = Agreement::default();
    agreement.hear(Report { now: UnixMillis::now(), retention }, Duration::from_secs(48 * 3600), None);
    store.registry.set(&agreement).await.unwrap();
}

fn private_name() -> String {
    crate::unique("firn_private").replace('-', "_")
}

pub(crate) fn replication() -> u16 {
    std::env::var("FIRN_TEST_CQL_REPLICATION").map_or(1, |copies| copies.parse().unwrap())
}

pub(crate) fn cql_hosts(needed: bool) -> Option<String> {
    needed.then(|| {
        std::env::var("FIRN_TEST_CQL").expect("FIRN_TEST_CQL names a CQL server, as host:port[,host:port…]")
    })
}

/// Cassandra can lose track of schema changes that overlap.
pub(crate) fn schema_turn() -> File {
    let file = File::create(std::env::temp_dir().join("firn-test-schema.lock")).unwrap();
    file.lock().unwrap();
    file
}

/// A shared keyspace outlives a run, so a changed schema needs another name.
fn schema_digest() -> String {
    let folder = crate::workspace_root().join("crates/store/migrations/cql");
    let mut files: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    let scripts: Vec<u8> = files.iter().flat_map(|file| fs::read(file).unwrap()).collect();
    hex::encode(&Sha256::digest(scripts)[..6])
}
