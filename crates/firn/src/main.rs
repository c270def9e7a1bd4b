//! The `firn` program: all three services in one process, and the command line.

mod client;
mod commands;
mod input;
mod output;

use std::process::ExitCode;

use commands::Cli;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let outcome = firn_runtime::settings::parse(Cli::takes_settings, Cli::problems).run();
    firn_runtime::exit_code(output::forgive_closed_pipe(outcome))
}
