//! The id-gen service in a process of its own.

use std::process::ExitCode;

use firn_id_gen::IdGenSettings;
use firn_runtime::Program;
use firn_runtime::settings::{self, ServerSettings};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(clap::Parser)]
#[command(version, about)]
struct Flags {
    #[command(flatten)]
    server: ServerSettings,
    #[command(flatten)]
    service: IdGenSettings,
}

fn main() -> ExitCode {
    let Flags { server, service } =
        settings::parse(|_| true, |flags: &Flags| flags.server.missing_for_cluster());
    let program =
        Program { name: "firn-id-gen", settings: server, is_front_door: true, needs_backends: true };
    firn_runtime::exit_code(firn_runtime::run(program, async |context| {
        Ok(vec![firn_id_gen::start(context, service).await?])
    }))
}
