//! The analytics service: click batches in, statistics out.

mod api;
mod conversions;
pub mod program;

use std::sync::Arc;

use actix_web::web::{self, ServiceConfig};
use firn_runtime::geo::Places;
use firn_runtime::{Context, Service};
use utoipa::OpenApi;

pub use api::{Breakdowns, LinkClicks, Miss, Misses, Stats};
pub use conversions::ConversionSettings;
use conversions::Conversions;
pub use firn_intake::{AnalyticsSettings, Intake};

struct Analytics(web::Data<api::Reports>);

impl Service for Analytics {
    fn api(&self, routes: &mut ServiceConfig) {
        api::routes().mount(routes.app_data(self.0.clone()));
    }

    fn open_routes(&self) -> Vec<(actix_web::http::Method, &'static str)> {
        api::routes().open_ones()
    }
}

pub async fn start(context: &Context, settings: AnalyticsSettings) -> anyhow::Result<Arc<dyn Service>> {
    start_with(context, settings, ConversionSettings::default()).await
}

/// [`start`], with every setting.
pub async fn start_with(
    context: &Context,
    settings: AnalyticsSettings,
    conversions: ConversionSettings,
) -> anyhow::Result<Arc<dyn Service>> {
    let (clicks, retention) = (context.store.clicks.clone(), settings.click_retention);
    Intake::new(clicks, Places::start(context).await?, &settings).start(context);
    let (codes, conversions) =
        (firn_feed::Codes::new(context.store.links.clone()), Conversions::new(context, &conversions));
    Ok(Arc::new(Analytics(web::Data::new(api::Reports {
        context: context.clone(),
        retention,
        codes,
        conversions,
    }))))
}

/// This service's part of the API description.
pub fn openapi() -> utoipa::openapi::OpenApi {
    api::Description::openapi()
}
