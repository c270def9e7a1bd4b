//! The analytics service.

use std::sync::Arc;

use firn_runtime::{Context, Service};

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Analytics")]
pub struct AnalyticsSettings {}

struct Analytics;

impl Service for Analytics {}

pub async fn start(_context: &Context, _settings: AnalyticsSettings) -> anyhow::Result<Arc<dyn Service>> {
    Ok(Arc::new(Analytics))
}

/// This service's part of the API description.
pub fn openapi() -> utoipa::openapi::OpenApi {
    utoipa::openapi::OpenApi::default()
}
