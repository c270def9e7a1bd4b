//! The write side: mints IDs and codes, and makes and manages the links that carry them, and the people who do.
//!
//! `api/`, `grpc/`, `yourls/` and `shlink/` are the ways in. They only translate: what happens is decided in the operations.

mod api;
mod audit;
mod blocks;
pub mod codes;
mod compatible;
mod dead_links;
mod destinations;
mod domains;
mod error;
mod grpc;
pub mod ids;
mod images;
mod import;
mod keys;
mod links;
mod loops;
mod names;
mod operations;
mod people;
pub mod program;
mod released;
mod shares;
mod shlink;
mod stripe;
mod tags;
mod webhooks;
mod yourls;

use std::sync::Arc;

use actix_web::web::{self, ServiceConfig};
use async_trait::async_trait;
use firn_runtime::{Context, Service};

pub use api::openapi;
pub use api::qr::qr_code;
use compatible::Compatible;
pub use compatible::CompatibleSettings;
pub use dead_links::CheckSettings;
pub use firn_outbound::OutboundSettings;
pub use links::LinkSettings;
use operations::Operations;
pub use people::PeopleSettings;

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

/// How people sign in, which other shorteners' APIs are on, and which other hosts Firn calls.
#[derive(Clone, Default, clap::Args)]
#[non_exhaustive]
pub struct MoreSettings {
    #[command(flatten)]
    pub people: PeopleSettings,
    #[command(flatten)]
    pub compatible: CompatibleSettings,
    #[command(flatten)]
    pub outbound: OutboundSettings,
    #[command(flatten)]
    pub checks: CheckSettings,
}

struct IdGen {
    ids: Arc<ids::Ids>,
    operations: web::Data<Operations>,
    compatible: web::Data<Compatible>,
}

pub async fn start(context: &Context, settings: IdGenSettings) -> anyhow::Result<Arc<dyn Service>> {
    start_with(context, settings, MoreSettings::default()).await
}

/// [`start`], with every setting.
pub async fn start_with(
    context: &Context,
    settings: IdGenSettings,
    more: MoreSettings,
) -> anyhow::Result<Arc<dyn Service>> {
    let ids = ids::Ids::start(context, &settings.ids).await?;
    let codes = codes::Codes::start(context, &settings.codes).await?;
    context.tasks.spawn_until_stop("indexing the keys", keys::index_old_keys(context.store.registry.clone()));
    let operations =
        web::Data::new(Operations::new(context, ids.minter().clone(), codes, settings.links, more)?);
    context
        .tasks
        .spawn("sending webhooks", operations.webhooks.clone().dispatch(context.tasks.stop_signal()));
    context.tasks.spawn_until_stop("checking destinations", operations.dead_links.clone().sweep());
    Ok(Arc::new(IdGen { ids, compatible: Compatible::start(context, operations.clone()), operations }))
}

#[async_trait]
impl Service for IdGen {
    fn api(&self, routes: &mut ServiceConfig) {
        self.ids.api(routes);
        api::routes().mount(routes.app_data(self.operations.clone()));
    }

    fn open_routes(&self) -> Vec<(actix_web::http::Method, &'static str)> {
        api::routes().open_ones()
    }

    fn quick_paths(&self) -> &'static [&'static str] {
        &["/ids"]
    }

    fn pages(&self, routes: &mut ServiceConfig) {
        routes.configure(api::docs::routes).configure(firn_dashboard::routes);
        Compatible::pages(&self.compatible, routes);
    }

    async fn drain(&self) {
        self.ids.drain().await;
    }
}
