//! `/api/v1/workers`: who holds which worker number.

use actix_web::web::{self, Data};
use firn_api::{Limit, Page, Problem, Query, SignedIn};
use firn_core::UnixMillis;
use firn_core::snowflake::{Layout, WorkerRow};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::ids::desk::Desk;

/// A worker number that has been used.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct Worker {
    pub region: u16,
    pub worker: u16,
    pub state: WorkerState,
    /// The host and process that hold it.
    #[schema(required)]
    pub holder: Option<String>,
    #[schema(required)]
    pub lease_expires_at: Option<UnixMillis>,
    /// No ID of this worker has this timestamp or a later one.
    pub reserved_until: UnixMillis,
}

/// `set_aside`: nobody holds it, but it cannot be used before `reserved_until`.
#[derive(Clone, Copy, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum WorkerState {
    Held,
    SetAside,
    Free,
}

impl WorkerState {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Held => "held",
            Self::SetAside => "set aside",
            Self::Free => "free",
        }
    }
}

impl Worker {
    fn of(row: &WorkerRow, layout: Layout, now: UnixMillis) -> Self {
        let holder = row.holder_at(now);
        Self {
            region: layout.region_of(row.node),
            worker: layout.worker_of(row.node),
            state: match holder {
                Some(_) => WorkerState::Held,
                None if now < row.reserved_until => WorkerState::SetAside,
                None => WorkerState::Free,
            },
            holder: holder.map(|holder| holder.name.clone()),
            lease_expires_at: holder.map(|_| row.lease_expires_at),
            reserved_until: row.reserved_until,
        }
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub(super) struct Paging {
    /// The most items that the page may hold.
    #[serde(default)]
    #[param(value_type = Option<i64>, minimum = 1, maximum = 1000, default = 50)]
    limit: Limit,
    /// The `next_cursor` of the page before.
    #[param(value_type = Option<String>)]
    cursor: Option<u16>,
}

/// List the workers and their leases
///
/// By region and number. Needs the `admin` scope.
#[utoipa::path(
    get,
    path = "/api/v1/workers",
    operation_id = "list_workers",
    tag = "IDs",
    params(Paging),
    responses((status = 200, description = "The worker numbers that have been used", body = Page<Worker>)),
)]
pub(super) async fn list(
    SignedIn(actor): SignedIn,
    desk: Data<Desk>,
    Query(paging): Query<Paging>,
) -> Result<web::Json<Page<Worker>>, Problem> {
    let rows = desk.workers(&actor).await?.into_iter().filter(|row| Some(row.node.0) > paging.cursor);
    let Page { items, next_cursor } = Page::cut(rows, paging.limit, |row| row.node.0.to_string());
    let now = UnixMillis::now();
    Ok(web::Json(Page {
        items: items.iter().map(|row| Worker::of(row, desk.layout, now)).collect(),
        next_cursor,
    }))
}
