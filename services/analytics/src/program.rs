//! The analytics service in a process of its own.

use std::process::ExitCode;

use firn_runtime::region::RegionSettings;
use firn_runtime::settings::{self, ServerSettings};
use firn_runtime::{Program, StartSettings};

use crate::{AnalyticsSettings, ConversionSettings};

#[derive(clap::Parser)]
#[command(version, about)]
struct Flags {
    #[command(flatten)]
    server: ServerSettings,
    #[command(flatten)]
    region: RegionSettings,
    #[command(flatten)]
    start: StartSettings,
    #[command(flatten)]
    service: AnalyticsSettings,
    #[command(flatten)]
    conversions: ConversionSettings,
}

/// Reads the command line, and runs until it is told to stop.
// Inlined so that it is compiled with its caller, which a quick build does not spend time optimising.
#[inline]
pub fn main() -> ExitCode {
    let Flags { server, region, start, service, conversions } =
        settings::parse(|_| true, |flags: &Flags| flags.server.missing_for_cluster());
    let program =
        Program { name: "firn-analytics", settings: server, is_front_door: false, needs_backends: true };
    firn_runtime::exit_code(firn_runtime::run_with(program, start, async |context| {
        region.check(&context.store.registry);
        Ok(vec![crate::start_with(context, service, conversions).await?])
    }))
}
