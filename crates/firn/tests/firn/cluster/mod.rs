//! The cluster, its commands, and the files that deploy it.

mod commands;
mod deploy;
mod in_cluster;
mod logs;
mod proxies;
mod schema;
pub mod upstream;
mod with_helm;
mod with_nginx;

use std::process::Command;

/// Runs a command that must fail, and answers with its complaint.
#[track_caller]
fn complaint(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(!output.status.success(), "it succeeded: {}", String::from_utf8_lossy(&output.stdout));
    String::from_utf8(output.stderr).unwrap()
}
