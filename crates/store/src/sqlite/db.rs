//! One SQLite file: a single writer and a few readers, all off the async threads. A write is on disk when it returns.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use rusqlite::{Connection, Transaction, TransactionBehavior};
use tokio::sync::Semaphore;

use super::schema::{self, Migration};
use crate::telemetry::observed;
use crate::{OpenError, Result, StoreError};

const READERS: usize = 8;
/// How long a call waits for its turn before the caller is told that the store is busy.
const TURN_WAIT: Duration = Duration::from_secs(10);
/// How many pages the log grows to before it is copied into the file, and how many KiB of pages the writer keeps.
const AS_USUAL: &str = "PRAGMA wal_autocheckpoint = 4000; PRAGMA cache_size = -2000";
/// Bulk writes change the same index pages again and again, and a longer log copies each of them once. The cache holds
/// all that a batch of an import changes, or those pages would be written twice.
const FOR_BULK: &str = "PRAGMA wal_autocheckpoint = 100000; PRAGMA cache_size = -44000";
const BULK_LASTS: Duration = Duration::from_secs(10);

type Erased = Box<dyn std::any::Any + Send>;

#[derive(Clone)]
pub(crate) struct Db {
    shared: Arc<Shared>,
    is_background: bool,
}

struct Shared {
    /// `None` in memory, where the writer's connection is the only one.
    path: Option<PathBuf>,
    idle_readers: Mutex<Vec<Connection>>,
    writer: Mutex<Connection>,
    bulk_until: Mutex<Instant>,
    is_tuned_for_bulk: AtomicBool,
    read_turns: Arc<Semaphore>,
    write_turn: Arc<Semaphore>,
}

impl Db {
    pub(super) fn open(path: &Path, migrations: &[Migration]) -> Result<Self, OpenError> {
        let place = path.display().to_string();
        let mut writer = connect(path).map_err(|error| OpenError::unavailable(&place, error))?;
        writer
            .execute_batch(
                // On macOS a plain sync stops at the drive's cache. Elsewhere `fullfsync` does nothing.
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 67108864;
                 PRAGMA fullfsync = ON;",
            )
            .and_then(|()| writer.execute_batch(AS_USUAL))
            .map_err(|error| OpenError::unavailable(&place, error))?;
        schema::migrate(&mut writer, &place, migrations)?;
        Ok(Self::around(Some(path.into()), writer))
    }

    pub(super) fn in_memory(migrations: &[Migration]) -> Result<Self, OpenError> {
        const PLACE: &str = "the store in memory";
        let mut writer =
            Connection::open_in_memory().map_err(|error| OpenError::unavailable(&PLACE, error))?;
        schema::migrate(&mut writer, PLACE, migrations)?;
        Ok(Self::around(None, writer))
    }

    fn around(path: Option<PathBuf>, writer: Connection) -> Self {
        let shared = Arc::new(Shared {
            path,
            idle_readers: Mutex::default(),
            writer: Mutex::new(writer),
            bulk_until: Mutex::new(Instant::now()),
            is_tuned_for_bulk: AtomicBool::new(false),
            read_turns: Arc::new(Semaphore::new(READERS)),
            write_turn: Arc::new(Semaphore::new(1)),
        });
        Self { shared, is_background: false }
    }

    /// For a file that no redirect waits for.
    pub(super) fn in_background(self) -> Self {
        Self { is_background: true, ..self }
    }

    /// `work` sees one snapshot. `summary` names the call in traces and metrics, like `SELECT links`.
    pub(crate) async fn read<T: Send + 'static>(
        &self,
        summary: &'static str,
        work: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let shared = self.shared.clone();
        let job = move || {
            let Some(path) = &shared.path else { return work(&shared.writer.lock()) };
            let idle = shared.idle_readers.lock().pop();
            let mut reader = idle.map_or_else(|| connect(path), Ok)?;
            let outcome = work(&*reader.transaction()?);
            shared.idle_readers.lock().push(reader);
            outcome
        };
        in_turn(summary, &self.shared.read_turns, self.is_background, job).await
    }

    /// Says that a very large write is coming, and probably more of them.
    pub(crate) fn expect_bulk(&self) {
        *self.shared.bulk_until.lock() = Instant::now() + BULK_LASTS;
    }

    /// `work` is one transaction, which an error rolls back.
    pub(crate) async fn write<T: Send + 'static>(
        &self,
        summary: &'static str,
        work: impl FnOnce(&Transaction<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let shared = self.shared.clone();
        let job = move || {
            let mut writer = shared.writer.lock();
            let is_bulk = Instant::now() < *shared.bulk_until.lock();
            if shared.is_tuned_for_bulk.swap(is_bulk, Relaxed) != is_bulk {
                writer.execute_batch(if is_bulk { FOR_BULK } else { AS_USUAL })?;
            }
            let transaction = writer.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let value = work(&transaction)?;
            transaction.commit().map_err(|error| StoreError::Unknown(error.into()))?;
            Ok(value)
        };
        in_turn(summary, &self.shared.write_turn, self.is_background, job).await
    }
}

async fn in_turn<T: Send + 'static>(
    summary: &'static str,
    turns: &Arc<Semaphore>,
    is_background: bool,
    job: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let value = run(summary, turns, is_background, Box::new(|| Ok(Box::new(job()?)))).await?;
    value.downcast().map(|value| *value).map_err(|_| StoreError::corrupt("a job answered with another type"))
}

/// The job and its value are erased, or Tokio's task would be compiled anew for every query.
fn run<'a>(
    summary: &'static str,
    turns: &'a Arc<Semaphore>,
    is_background: bool,
    job: Box<dyn FnOnce() -> Result<Erased> + Send>,
) -> BoxFuture<'a, Result<Erased>> {
    Box::pin(observed("sqlite", summary, async move {
        let waited = tokio::time::timeout(TURN_WAIT, turns.clone().acquire_owned()).await;
        let turn =
            waited.ok().and_then(Result::ok).ok_or_else(|| StoreError::NotSent("SQLite is busy".into()))?;
        // The turn goes with the job, which runs on even if the caller gives up.
        let job = move || (job(), drop(turn)).0;
        let running =
            if is_background { firn_pace::in_background(job) } else { tokio::task::spawn_blocking(job) };
        running.await.map_err(|error| StoreError::Unknown(error.into()))?
    }))
}

fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let connection = Connection::open(path)?;
    connection.set_prepared_statement_cache_capacity(64);
    Ok(connection)
}

/// Statements run inside a transaction, so a failed one has changed nothing.
impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        Self::NotSent(error.into())
    }
}
