//! The settings of the analytics service.

use std::time::Duration;

use crate::DAY;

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
