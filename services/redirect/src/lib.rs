//! The redirect service.

use std::sync::Arc;

use firn_runtime::{Context, Service};

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Redirect")]
pub struct RedirectSettings {}

struct Redirect;

impl Service for Redirect {}

pub async fn start(_context: &Context, _settings: RedirectSettings) -> anyhow::Result<Arc<dyn Service>> {
    Ok(Arc::new(Redirect))
}
