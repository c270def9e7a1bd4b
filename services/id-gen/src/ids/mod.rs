//! Minting.

mod keeper;
mod minter;

use std::sync::Arc;
use std::time::Duration;

use actix_web::web::ServiceConfig;
use firn_core::Id;
use firn_core::snowflake::{Holder, Layout, Lease, Terms};
use firn_runtime::{Context, Problem, Service};
use firn_store::workers::RecordedLayout;

use keeper::Keeper;
pub use minter::Minter;

#[derive(Clone, clap::Args)]
pub struct IdSettings {}

impl IdSettings {
    pub fn problems(&self) -> Vec<String> {
        Vec::new()
    }
}

pub struct Ids {
    minter: Arc<Minter>,
}

impl Ids {
    pub async fn start(context: &Context, _settings: &IdSettings) -> anyhow::Result<Arc<Self>> {
        let layout = context.store.registry.get_or_create(RecordedLayout(Layout::DEFAULT)).await?.0;
        let minter = Arc::new(Minter::new(layout));
        let lease = Lease::new(Terms {
            layout,
            region: 0,
            workers: 0..layout.workers(),
            holder: Holder { token: rand::random(), name: format!("process {}", std::process::id()) },
            length: Duration::from_secs(10),
            is_alone: context.settings.storage.store.is_none(),
        });
        let (rows, health) = (context.store.workers.clone(), context.health.clone());
        let mut keeper = Keeper { lease, rows, minter: minter.clone(), health, node: None };
        let (pause, stop) = (keeper.settle().await, context.tasks.stop_signal());
        context.tasks.spawn("keeping the worker number", async move {
            keeper.keep(pause, stop).await;
            Ok(())
        });
        Ok(Arc::new(Self { minter }))
    }

    pub async fn next(&self) -> Result<Id, Problem> {
        self.minter.next().await
    }

    /// In rising order.
    pub async fn batch(&self, count: usize) -> Result<Vec<Id>, Problem> {
        self.minter.batch(count).await
    }
}

impl Service for Ids {
    fn api(&self, _routes: &mut ServiceConfig) {}
}

pub fn openapi() -> utoipa::openapi::OpenApi {
    utoipa::openapi::OpenApi::default()
}
