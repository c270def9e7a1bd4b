//! The write side: mints IDs and codes, and makes and manages the links that carry them.

pub mod codes;
pub mod ids;
pub mod transfer;

use std::sync::Arc;

use actix_web::web::ServiceConfig;
use async_trait::async_trait;
use firn_runtime::{Context, Service};

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "IDs and links")]
pub struct IdGenSettings {
    #[command(flatten)]
    pub ids: ids::IdSettings,
    #[command(flatten)]
    pub codes: codes::CodeSettings,
}

impl IdGenSettings {
    /// What is wrong between these settings.
    pub fn problems(&self) -> Vec<String> {
        self.ids.problems()
    }
}

struct IdGen {
    ids: Arc<ids::Ids>,
}

pub async fn start(context: &Context, settings: IdGenSettings) -> anyhow::Result<Arc<dyn Service>> {
    let ids = ids::Ids::start(context, &settings.ids).await?;
    let _codes = codes::Codes::start(context, &settings.codes).await?;
    Ok(Arc::new(IdGen { ids }))
}

#[async_trait]
impl Service for IdGen {
    fn api(&self, routes: &mut ServiceConfig) {
        self.ids.api(routes);
        transfer::routes(routes);
    }

    fn pages(&self, routes: &mut ServiceConfig) {
        firn_dashboard::routes(routes);
    }

    async fn drain(&self) {
        self.ids.drain().await;
    }
}
