//! Minting.

use std::sync::Arc;

use actix_web::web::ServiceConfig;
use firn_core::Id;
use firn_runtime::{Context, Problem, Service};

#[derive(Clone, clap::Args)]
pub struct IdSettings {}

impl IdSettings {
    pub fn problems(&self) -> Vec<String> {
        Vec::new()
    }
}

pub struct Ids {}

impl Ids {
    pub async fn start(_context: &Context, _settings: &IdSettings) -> anyhow::Result<Arc<Self>> {
        Ok(Arc::new(Self {}))
    }

    pub async fn next(&self) -> Result<Id, Problem> {
        Err(Problem::unavailable("no_worker", "minting is not built yet"))
    }

    /// In rising order.
    pub async fn batch(&self, _count: usize) -> Result<Vec<Id>, Problem> {
        Err(Problem::unavailable("no_worker", "minting is not built yet"))
    }
}

impl Service for Ids {
    fn api(&self, _routes: &mut ServiceConfig) {}
}

pub fn openapi() -> utoipa::openapi::OpenApi {
    utoipa::openapi::OpenApi::default()
}
