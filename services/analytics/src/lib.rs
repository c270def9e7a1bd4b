//! The analytics service: click batches in, statistics out.

mod api;
mod intake;
pub mod program;
mod upkeep;

use std::sync::Arc;
use std::time::Duration;

use actix_web::web::{self, ServiceConfig};
use firn_runtime::geo::Places;
use firn_runtime::{Context, Service};
use firn_store::retention::Reporter;
use tokio::sync::Notify;
use utoipa::OpenApi;

pub use api::{Breakdowns, LinkClicks, Miss, Misses, Stats};
pub use intake::Intake;

const DAY: Duration = Duration::from_secs(24 * 3600);

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Analytics")]
pub struct AnalyticsSettings {
    /// How long single clicks are kept, and how late a batch may arrive. Rollups are kept for ever
    #[arg(long, value_name = "DURATION", default_value = "90d", value_parser = retention)]
    pub click_retention: Duration,

    /// For made-up clicks only: today's salt also serves the days whose own is gone, so that they have visitors.
    #[arg(skip)]
    pub keep_salts: bool,
}

fn retention(text: &str) -> Result<Duration, &'static str> {
    let retention = firn_runtime::settings::duration(text)?;
    (retention >= DAY).then_some(retention).ok_or("it is at least 1d, so that an outage loses no clicks")
}

struct Analytics(web::Data<api::Reports>);

impl Service for Analytics {
    fn api(&self, routes: &mut ServiceConfig) {
        api::routes().mount(routes.app_data(self.0.clone()));
    }
}

pub async fn start(context: &Context, settings: AnalyticsSettings) -> anyhow::Result<Arc<dyn Service>> {
    let (clicks, retention) = (context.store.clicks.clone(), settings.click_retention);
    let intake = Arc::new(Intake::new(clicks, Places::start(context).await?, &settings));
    let (bus, stop, consumer) = (context.bus.clone(), context.tasks.stop_signal(), intake.clone());
    let (reporter, agreed) = (Reporter::new(context.store.clone()), Arc::new(Notify::new()));
    let has_terms = agreed.clone();
    context.tasks.spawn("taking in clicks", async move {
        if stop.run_until_cancelled(has_terms.notified()).await.is_some() {
            bus.consume(consumer, stop).await;
        }
        Ok(())
    });
    context.tasks.spawn_until_stop("keeping up the statistics", async move {
        match upkeep::keep_up(&intake, reporter, &agreed).await {}
    });
    Ok(Arc::new(Analytics(web::Data::new(api::Reports { context: context.clone(), retention }))))
}

/// This service's part of the API description.
pub fn openapi() -> utoipa::openapi::OpenApi {
    api::Description::openapi()
}
