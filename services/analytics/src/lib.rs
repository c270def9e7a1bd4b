//! The analytics service: click batches in, statistics out.

mod api;
pub mod program;

use std::sync::Arc;

use actix_web::web::{self, ServiceConfig};
use firn_runtime::geo::Places;
use firn_runtime::{Context, Service};
use utoipa::OpenApi;

pub use api::{Breakdowns, LinkClicks, Miss, Misses, Stats};
pub use firn_intake::{AnalyticsSettings, Intake};

struct Analytics(web::Data<api::Reports>);

impl Service for Analytics {
    fn api(&self, routes: &mut ServiceConfig) {
        api::routes().mount(routes.app_data(self.0.clone()));
    }
}

pub async fn start(context: &Context, settings: AnalyticsSettings) -> anyhow::Result<Arc<dyn Service>> {
    let (clicks, retention) = (context.store.clicks.clone(), settings.click_retention);
    Intake::new(clicks, Places::start(context).await?, &settings).start(context);
    Ok(Arc::new(Analytics(web::Data::new(api::Reports { context: context.clone(), retention }))))
}

/// This service's part of the API description.
pub fn openapi() -> utoipa::openapi::OpenApi {
    api::Description::openapi()
}
