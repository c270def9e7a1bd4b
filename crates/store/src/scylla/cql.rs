//! Runs prepared statements. `summary` names each call in traces and metrics, like `SELECT links`.

use std::hash::{BuildHasher, Hash, RandomState};
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use scylla::client::caching_session::CachingSession;
use scylla::client::session::Session;
use scylla::deserialize::row::DeserializeRow;
use scylla::response::PagingState;
use scylla::response::query_result::{QueryResult, QueryRowsResult};
use scylla::serialize::row::SerializeRow;
use scylla::statement::Statement;
use scylla::statement::prepared::PreparedStatement;
use scylla::value::{CqlValue, Row};
use tokio::sync::{Mutex, Semaphore, SemaphorePermit};
use tokio::time::Instant;

use crate::telemetry::observed;
use crate::{BoxError, Result, StoreError};

const SYSTEM: &str = "cassandra";
/// More than Firn has.
const MAX_STATEMENTS: usize = 512;
const MAX_IN_FLIGHT: usize = 512;
/// How long a call waits for a place in flight before the caller is told that the store is busy.
const PLACE_WAIT: Duration = Duration::from_secs(2);
const DECIDE_WITHIN: Duration = Duration::from_secs(20);

#[derive(Clone)]
pub(crate) struct Cql(Arc<Shared>);

struct Shared {
    session: CachingSession,
    in_flight: Semaphore,
    /// Keys share these by hash, which bounds their number.
    key_turns: Box<[Mutex<()>]>,
    hasher: RandomState,
}

/// Erased, as the futures that take them are, or the driver would be compiled anew for every statement.
type Values<'a> = &'a (dyn SerializeRow + Sync);

/// A row type that owns its data.
pub(crate) trait OwnedRow: for<'frame, 'meta> DeserializeRow<'frame, 'meta> + Send {}
impl<T: for<'frame, 'meta> DeserializeRow<'frame, 'meta> + Send> OwnedRow for T {}

impl Cql {
    pub(super) fn new(session: Session) -> Self {
        Self(Arc::new(Shared {
            session: CachingSession::from(session, MAX_STATEMENTS),
            in_flight: Semaphore::new(MAX_IN_FLIGHT),
            key_turns: (0..4096).map(|_| Mutex::new(())).collect(),
            hasher: RandomState::new(),
        }))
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
            let (statement, _place) = self.ready(text, true).await?;
            let (mut pages, mut paging) = (Vec::new(), PagingState::start());
            loop {
                let (page, next) = self
                    .0
                    .session
                    .get_session()
                    .execute_single_page(&statement, values, paging)
                    .await
                    .map_err(not_sent)?;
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
        self.execute(summary, text, &values, true).await.map(drop)
    }

    /// Says whether a conditional write was applied. Call it inside [`Cql::until_decided`].
    pub(crate) async fn write_if(
        &self,
        summary: &'static str,
        text: &'static str,
        values: impl SerializeRow + Send + Sync,
    ) -> Result<bool> {
        was_applied(self.execute(summary, text, &values, false).await?)
    }

    fn execute<'a>(
        &'a self,
        summary: &'static str,
        text: &'static str,
        values: Values<'a>,
        repeatable: bool,
    ) -> BoxFuture<'a, Result<QueryResult>> {
        Box::pin(observed(SYSTEM, summary, async move {
            let (statement, _place) = self.ready(text, repeatable).await?;
            self.0.session.get_session().execute_unpaged(&statement, values).await.map_err(unknown)
        }))
    }

    /// Repeats `attempt` until it has an outcome. It should read the row, answer if that decides the matter (an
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
        repeatable: bool,
    ) -> Result<(PreparedStatement, SemaphorePermit<'_>)> {
        let waited = tokio::time::timeout(PLACE_WAIT, self.0.in_flight.acquire()).await;
        let place =
            waited.ok().and_then(Result::ok).ok_or_else(|| not_sent("too many calls are in flight"))?;
        let mut statement = Statement::new(text);
        statement.set_is_idempotent(repeatable);
        // Apart from the execution, since a write that fails here was not sent.
        let preparing =
            tokio::time::timeout(DECIDE_WITHIN / 2, self.0.session.add_prepared_statement(&statement));
        Ok((preparing.await.map_err(not_sent)?.map_err(not_sent)?, place))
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
