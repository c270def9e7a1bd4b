//! The write side: mints IDs and codes, and makes and manages the links that carry them.

mod blocked_hosts;
pub mod codes;
mod docs;
mod domains;
pub mod ids;
mod keys;
mod links;
pub mod program;
mod registered;
mod tags;
mod transfer;

use std::sync::Arc;

use actix_web::web::{self, ServiceConfig};
use async_trait::async_trait;
use firn_runtime::{Context, Service};
use utoipa::OpenApi;

pub use links::{LinkSettings, qr_code};

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "IDs and links")]
pub struct IdGenSettings {
    #[command(flatten)]
    pub ids: ids::IdSettings,
    #[command(flatten)]
    pub codes: codes::CodeSettings,
    #[command(flatten)]
    pub links: LinkSettings,
}

impl IdGenSettings {
    /// What is wrong between these settings.
    pub fn problems(&self) -> Vec<String> {
        self.ids.problems()
    }
}

struct IdGen(web::Data<links::Links>);

pub async fn start(context: &Context, settings: IdGenSettings) -> anyhow::Result<Arc<dyn Service>> {
    let ids = ids::Ids::start(context, &settings.ids).await?;
    let codes = codes::Codes::start(context, &settings.codes).await?;
    let links = links::Links { context: context.clone(), ids, codes, settings: settings.links };
    Ok(Arc::new(IdGen(web::Data::new(links))))
}

/// This service's part of the API description.
pub fn openapi() -> utoipa::openapi::OpenApi {
    links::Routes::openapi()
        .merge_from(tags::Routes::openapi())
        .merge_from(domains::Routes::openapi())
        .merge_from(keys::Routes::openapi())
        .merge_from(blocked_hosts::Routes::openapi())
        .merge_from(transfer::openapi())
        .merge_from(ids::openapi())
}

#[async_trait]
impl Service for IdGen {
    fn api(&self, routes: &mut ServiceConfig) {
        self.0.ids.api(routes);
        routes
            .app_data(self.0.clone())
            .configure(links::routes)
            .configure(tags::routes)
            .configure(domains::routes)
            .configure(keys::routes)
            .configure(blocked_hosts::routes)
            .configure(transfer::routes);
    }

    fn quick_paths(&self) -> &'static [&'static str] {
        &["/ids"]
    }

    fn pages(&self, routes: &mut ServiceConfig) {
        routes.configure(docs::routes).configure(firn_dashboard::routes);
    }

    async fn drain(&self) {
        self.0.ids.drain().await;
    }
}
