//! The redirect service in a process of its own.

use std::process::ExitCode;
use std::time::Duration;

use firn_runtime::region::RegionSettings;
use firn_runtime::settings::{self, ServerSettings};
use firn_runtime::{Program, StartSettings};

use crate::{RedirectSettings, VisitorSettings};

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
    service: RedirectSettings,
    #[command(flatten)]
    visitors: VisitorSettings,
    /// How long to try to ship the last clicks after SIGTERM, to the broker or else straight to the store [default: 8s]
    #[arg(long, value_name = "DURATION", value_parser = settings::duration)]
    ship_timeout: Option<Duration>,
}

/// Reads the command line, and runs until it is told to stop.
// Inlined so that it is compiled with its caller, which a quick build does not spend time optimising.
#[inline]
pub fn main() -> ExitCode {
    let Flags { server, region, mut start, service, visitors, ship_timeout } =
        settings::parse(|_| true, |flags: &Flags| flags.server.missing_for_cluster());
    start.can_do_without_broker = true;
    let program =
        Program { name: "firn-redirect", settings: server, is_front_door: false, needs_backends: true };
    firn_runtime::exit_code(firn_runtime::run_with(program, start, async |context| {
        region.check(&context.store.registry);
        Ok(vec![
            crate::launch(context, service, visitors, ship_timeout.unwrap_or(crate::SHIP_TIMEOUT)).await?,
        ])
    }))
}
