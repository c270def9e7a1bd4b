//! Mints IDs, for links and for callers over HTTP and gRPC.

mod grpc;
mod keeper;
mod minter;
mod routes;
mod rows;
mod settings;
mod workers;

use std::sync::Arc;

use actix_web::web::{Data, ServiceConfig};
use async_trait::async_trait;
use firn_core::Id;
use firn_core::snowflake::{Holder, Layout, Terms};
use firn_runtime::{Context, Problem, Service};
use firn_store::workers::WorkerStore;

pub use keeper::start_minter;
pub use minter::Minter;
pub use routes::{Minted, openapi};
pub use settings::{IdSettings, LayoutSettings, WorkerId};
pub use workers::Worker;

/// The most IDs that one call may ask for.
pub const MAX_BATCH: usize = 10_000;

pub struct Ids {
    desk: Desk,
    grpc: Option<grpc::Server>,
}

/// What the handlers of both protocols share.
#[derive(Clone)]
struct Desk {
    minter: Arc<Minter>,
    layout: Layout,
    rows: Arc<dyn WorkerStore>,
}

impl Ids {
    pub async fn start(context: &Context, settings: &IdSettings) -> anyhow::Result<Arc<Self>> {
        // First, so that a port in use leaves no lease behind.
        let listener = settings.grpc_listen.map(grpc::bind).transpose()?;
        let (layout, rows) = (settings.layout.get(), rows::open(context, settings).await?);
        let name = format!("{} (process {})", settings::host_name(), std::process::id());
        let terms = Terms {
            layout,
            region: settings.region,
            workers: settings.workers(),
            holder: Holder { token: rand::random(), name },
            length: settings.worker_lease,
            // On SQLite this process has locked the data folder.
            is_alone: context.settings.storage.store.is_none()
                && !matches!(settings.worker_id, WorkerId::Etcd(_)),
        };
        let minter = start_minter(terms, rows.clone(), context.health.clone(), &context.tasks).await;
        let desk = Desk { minter, layout, rows };
        let grpc =
            listener.map(|listener| grpc::Server::start(listener, desk.clone(), context)).transpose()?;
        Ok(Arc::new(Self { desk, grpc }))
    }

    pub async fn next(&self) -> Result<Id, Problem> {
        self.desk.minter.next().await
    }

    /// In rising order.
    pub async fn batch(&self, count: usize) -> Result<Vec<Id>, Problem> {
        self.desk.minter.batch(count).await
    }
}

impl Desk {
    /// `count` is the caller's.
    async fn mint(&self, count: i64) -> Result<Vec<Id>, Problem> {
        let count = usize::try_from(count).ok().filter(|count| (1..=MAX_BATCH).contains(count));
        self.minter
            .batch(count.ok_or_else(|| Problem::invalid("count", "a call mints from 1 to 10,000 IDs"))?)
            .await
    }
}

#[async_trait]
impl Service for Ids {
    fn api(&self, routes: &mut ServiceConfig) {
        routes.app_data(Data::new(self.desk.clone())).configure(routes::routes);
    }

    async fn drain(&self) {
        if let Some(grpc) = &self.grpc {
            grpc.stop().await;
        }
    }
}
