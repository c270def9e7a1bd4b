//! The `firn` program: all three services in one process, and the command line.

mod client;
mod commands;
mod failure;
mod input;
mod output;
mod place;

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::ExitCode;

use commands::Cli;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // Links with these names make one program serve as all four, so the image and the releases hold only one.
    let called = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    match called.file_name().and_then(OsStr::to_str) {
        Some("firn-id-gen") => return firn_id_gen::program::main(),
        Some("firn-redirect") => return firn_redirect::program::main(),
        Some("firn-analytics") => return firn_analytics::program::main(),
        _ => {}
    }
    let outcome = firn_runtime::settings::parse(Cli::takes_settings, Cli::problems).run();
    let wants_json =
        std::env::args_os().take_while(|argument| argument != "--").any(|argument| argument == "--json");
    match output::forgive_closed_pipe(outcome) {
        Err(error) if wants_json => failure::report_as_json(error),
        outcome => firn_runtime::exit_code(outcome),
    }
}
