//! Starting and stopping `firn serve`, and what it says about itself.

mod admin_key;
mod config;
mod connections;
mod description;
mod fairness;
mod lifetime;
mod refusals;
mod systemd;
mod with_nginx;

use std::path::Path;
use std::process::Command;

/// With no admin key, and on any free port.
fn serve(folder: &Path) -> Command {
    let mut command = firn_testbed::program("firn");
    command.arg("serve").env("FIRN_DATA_DIR", folder).env("FIRN_LISTEN", "127.0.0.1:0");
    command
}
