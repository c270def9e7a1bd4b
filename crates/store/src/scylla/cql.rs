//! Runs prepared statements. `summary` names each call in traces and metrics, like `SELECT links`.

use std::collections::HashMap;
use std::hash::{BuildHasher, Hash, RandomState};
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{BoxFuture, try_join_all};
use scylla::client::session::Session;
use scylla::deserialize::row::DeserializeRow;
use scylla::response::PagingState;
use scylla::response::query_result::{QueryResult, QueryRowsResult};
use scylla::serialize::row::SerializeRow;
use scylla::statement::Consistency;
use scylla::statement::batch::{Batch, BatchType};
use scylla::statement::prepared::PreparedStatement;
use scylla::value::{CqlValue, Row};
use tokio::sync::{Mutex, Semaphore, SemaphorePermit};
use tokio::time::Instant;

use super::StoreUrl;
use super::combiner::Combiner;
use super::reach::Reach;
use super::sessions::Sessions;
use crate::telemetry::observed;
use crate::topology::Site;
use crate::{BoxError, Result, StoreError};

const SYSTEM: &str = "cassandra";
const MAX_IN_FLIGHT: usize = 512;
/// How long a call waits for a place in flight before the caller is told that the store is busy.
const PLACE_WAIT: Duration = Duration::from_secs(2);
/// Cassandra warns of a batch with more.
const PARTITIONS_A_BATCH: usize = 10;
const DECIDE_WITHIN: Duration = Duration::from_secs(20);

#[derive(Clone)]
pub(crate) struct Cql(Arc<Shared>, Reach);

struct Shared {
    sessions: Sessions,
    batches: Combiner<Batched>,
    in_flight: Semaphore,
    /// Keys share these by hash, which bounds their number.
    key_turns: Box<[Mutex<()>]>,
    hasher: RandomState,
}

#[derive(Clone, Copy, PartialEq)]
enum Call {
    Read,
    Write,
    ConditionalWrite,
}

/// A write that waits for others like it.
struct Batched {
    summary: &'static str,
    text: &'static str,
    /// `None` goes with rows of any partition.
    partition: Option<u64>,
    values: Box<dyn SerializeRow + Send + Sync>,
}

/// Erased, as the futures that take them are, or the driver would be compiled anew for every statement.
type Values<'a> = &'a (dyn SerializeRow + Sync);

/// A row type that owns its data.
pub(crate) trait OwnedRow: for<'frame, 'meta> DeserializeRow<'frame, 'meta> + Send {}
impl<T: for<'frame, 'meta> DeserializeRow<'frame, 'meta> + Send> OwnedRow for T {}

impl Cql {
    pub(super) fn new(session: Session, url: &StoreUrl) -> Self {
        let shared = Shared {
            sessions: Sessions::new(session, url),
            batches: Combiner::default(),
            in_flight: Semaphore::new(MAX_IN_FLIGHT),
            key_turns: (0..4096).map(|_| Mutex::new(())).collect(),
            hasher: RandomState::new(),
        };
        Self(Arc::new(shared), Reach::Usual)
    }

    /// The same session, whose reads see every acknowledged write to a shared row.
    pub(super) fn majority(&self) -> Self {
        Self(self.0.clone(), Reach::Majority)
    }

    /// The same session, for rows that a region owns, or else for shared ones.
    pub(super) fn owned_by(&self, owner: Option<&str>) -> Self {
        Self(self.0.clone(), owner.map_or(Reach::Majority, Reach::region))
    }

    /// The same session, whose reads stay in this region.
    pub(super) fn nearby(&self) -> Self {
        Self(self.0.clone(), Reach::Usual)
    }

    pub(super) fn site(&self) -> Site {
        self.0.sessions.site()
    }

    /// Every row of every page, so bound the statement with a `LIMIT` or a small partition.
    pub(crate) async fn rows<R: OwnedRow>(
        &self,
        summary: &'static str,
        text: &'static str,
        values: impl SerializeRow + Send + Sync,
    ) -> Result<Vec<R>> {
        let mut rows = Vec::new();
        for page in self.pages(summary, text, &values).await? {
            for row in page.rows::<R>().map_err(StoreError::corrupt)? {
                rows.push(row.map_err(StoreError::corrupt)?);
            }
        }
        Ok(rows)
    }

    fn pages<'a>(
        &'a self,
        summary: &'static str,
        text: &'static str,
        values: Values<'a>,
    ) -> BoxFuture<'a, Result<Vec<QueryRowsResult>>> {
        Box::pin(observed(SYSTEM, summary, async move {
            let (session, statement, _place) = self.ready(text, Call::Read).await?;
            let (mut pages, mut paging) = (Vec::new(), PagingState::start());
            loop {
                let (page, next) =
                    session.execute_single_page(&statement, values, paging).await.map_err(not_sent)?;
                pages.push(page.into_rows_result().map_err(StoreError::corrupt)?);
                // ScyllaDB may cut a page short, even to nothing, so only the paging state ends a read.
                match next.into_paging_control_flow() {
                    ControlFlow::Continue(state) => paging = state,
                    ControlFlow::Break(()) => return Ok(pages),
                }
            }
        }))
    }

    pub(crate) async fn row<R: OwnedRow>(
        &self,
        summary: &'static str,
        text: &'static str,
        values: impl SerializeRow + Send + Sync,
    ) -> Result<Option<R>> {
        Ok(self.rows(summary, text, values).await?.into_iter().next())
    }

    /// A plain write, which the driver may repeat. Never use it on a row that conditional writes touch.
    pub(crate) async fn write(
        &self,
        summary: &'static str,
        text: &'static str,
        values: impl SerializeRow + Send + Sync,
    ) -> Result<()> {
        self.execute(summary, text, &values, Call::Write).await.map(drop)
    }

    /// [`Cql::write`] for a shared partition that many write to at once. Their rows go as one batch, which costs the
    /// store little more than one row.
    pub(crate) async fn write_batched(
        &self,
        summary: &'static str,
        text: &'static str,
        partition: impl Hash,
        values: impl SerializeRow + Send + Sync + 'static,
    ) -> Result<()> {
        let (partition, values) = (Some(self.0.hasher.hash_one(partition)), Box::new(values));
        self.submit(Batched { summary, text, partition, values }).await
    }

    /// [`Cql::write_batched`] for small rows that each have a partition of their own. A request costs the store more than
    /// such a row does.
    pub(crate) async fn write_gathered(
        &self,
        summary: &'static str,
        text: &'static str,
        values: impl SerializeRow + Send + Sync + 'static,
    ) -> Result<()> {
        self.submit(Batched { summary, text, partition: None, values: Box::new(values) }).await
    }

    fn submit(&self, write: Batched) -> BoxFuture<'_, Result<()>> {
        Box::pin(self.0.batches.submit(write, async |writes| {
            let mut partitions = HashMap::<_, Vec<_>>::new();
            for Batched { summary, text, partition, values } in writes {
                partitions.entry((summary, text, partition)).or_default().push(values);
            }
            let batches = partitions.iter().flat_map(|(&(summary, text, partition), rows)| {
                let size = if partition.is_some() { rows.len() } else { PARTITIONS_A_BATCH };
                rows.chunks(size).map(move |rows| (summary, text, rows))
            });
            let batches = batches.map(|(summary, text, rows)| self.batch(summary, text, rows));
            try_join_all(batches.collect::<Vec<_>>()).await.map(drop)
        }))
    }

    fn batch<'a>(
        &'a self,
        summary: &'static str,
        text: &'static str,
        rows: &'a [Box<dyn SerializeRow + Send + Sync>],
    ) -> BoxFuture<'a, Result<()>> {
        Box::pin(observed(SYSTEM, summary, async move {
            let (session, statement, _place) = self.ready(text, Call::Write).await?;
            let mut batch = Batch::new(BatchType::Unlogged);
            batch.set_consistency(Consistency::Quorum);
            batch.set_is_idempotent(true);
            rows.iter().for_each(|_| batch.append_statement(statement.clone()));
            let rows: Vec<Values<'_>> = rows.iter().map(|row| &**row as _).collect();
            session.batch(&batch, rows).await.map(drop).map_err(unknown)
        }))
    }

    /// Says whether a conditional write was applied. Call it inside [`Cql::until_decided`].
    pub(crate) async fn write_if(
        &self,
        summary: &'static str,
        text: &'static str,
        values: impl SerializeRow + Send + Sync,
    ) -> Result<bool> {
        was_applied(self.execute(summary, text, &values, Call::ConditionalWrite).await?)
    }

    fn execute<'a>(
        &'a self,
        summary: &'static str,
        text: &'static str,
        values: Values<'a>,
        call: Call,
    ) -> BoxFuture<'a, Result<QueryResult>> {
        Box::pin(observed(SYSTEM, summary, async move {
            let (session, statement, _place) = self.ready(text, call).await?;
            session.execute_unpaged(&statement, values).await.map_err(unknown)
        }))
    }

    /// Repeats `attempt` until it has an outcome. It should read the row with the reach of the write, answer if that decides the matter (an
    /// earlier attempt that timed out may have been applied), and otherwise write conditionally.
    ///
    /// Conditional writes that race on one key mostly time out, so this process has one attempt in flight for each
    /// key, and backs off with jitter. Calls must not nest.
    pub(crate) async fn until_decided<T, F>(
        &self,
        key: impl Hash,
        mut attempt: impl FnMut() -> F,
    ) -> Result<T>
    where
        F: Future<Output = Result<Option<T>>>,
    {
        let deadline = Instant::now() + DECIDE_WITHIN;
        let turn = &self.0.key_turns[self.0.hasher.hash_one(key) as usize % self.0.key_turns.len()];
        let _turn =
            tokio::time::timeout_at(deadline, turn.lock()).await.map_err(|_| not_sent("the row is busy"))?;
        let (mut in_doubt, mut failed_reads, mut pause) = (None, 0, Duration::from_millis(10));
        loop {
            match attempt().await {
                Ok(Some(outcome)) => return Ok(outcome),
                Ok(None) => {}
                Err(error @ StoreError::Unknown(_)) => {
                    (in_doubt, pause) = (Some(error), pause.max(Duration::from_millis(100)))
                }
                Err(StoreError::NotSent(_)) if in_doubt.is_some() && failed_reads < 3 => failed_reads += 1,
                Err(error) => return Err(in_doubt.unwrap_or(error)),
            }
            if Instant::now() >= deadline {
                return Err(in_doubt.unwrap_or_else(|| not_sent("the row is busy")));
            }
            tokio::time::sleep(pause.mul_f64(rand::random())).await;
            pause = (pause * 2).min(Duration::from_secs(1));
        }
    }

    async fn ready(
        &self,
        text: &'static str,
        call: Call,
    ) -> Result<(&Session, PreparedStatement, SemaphorePermit<'_>)> {
        let session = self.0.sessions.to(self.1.datacenter()).await?;
        let waited = tokio::time::timeout(PLACE_WAIT, self.0.in_flight.acquire()).await;
        let place =
            waited.ok().and_then(Result::ok).ok_or_else(|| not_sent("too many calls are in flight"))?;
        let mut statement = self.1.statement(text, call == Call::Read);
        statement.set_is_idempotent(call != Call::ConditionalWrite);
        // Apart from the execution, since a write that fails here was not sent.
        let preparing = tokio::time::timeout(DECIDE_WITHIN / 2, session.add_prepared_statement(&statement));
        Ok((session.get_session(), preparing.await.map_err(not_sent)?.map_err(not_sent)?, place))
    }
}

/// Untyped, because ScyllaDB and Cassandra agree only on the first column.
fn was_applied(answer: QueryResult) -> Result<bool> {
    let row: Row = answer.into_rows_result().map_err(unknown)?.first_row().map_err(unknown)?;
    match row.columns.first() {
        Some(Some(CqlValue::Boolean(applied))) => Ok(*applied),
        _ => Err(unknown("the answer has no [applied] column")),
    }
}

fn not_sent(cause: impl Into<BoxError>) -> StoreError {
    StoreError::NotSent(cause.into())
}

fn unknown(cause: impl Into<BoxError>) -> StoreError {
    StoreError::Unknown(cause.into())
}
