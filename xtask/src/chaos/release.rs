//! The programs of an earlier release, built from its own source.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use firn_testbed::servers::tools;
use firn_testbed::{cargo, workspace_root};

use super::world::Programs;

/// `release` is as git names it. It is not built if `folder` already holds its four programs.
pub fn programs(release: &str, folder: Option<PathBuf>) -> Result<Programs> {
    let folder = folder.map_or_else(|| build(release), Ok)?;
    Ok(Box::new(move |name| Ok(Command::new(folder.join(name)))))
}

fn build(release: &str) -> Result<PathBuf> {
    let source = workspace_root().join("target/released").join(release);
    fs::create_dir_all(&source)?;
    let archive = source.join("source.tar");
    let mut git = Command::new("git");
    tools::run(git.args(["archive", release, "--output"]).arg(&archive).current_dir(workspace_root()))?;
    tools::run(Command::new("tar").arg("-xf").arg(&archive).current_dir(&source))?;
    let mut build = cargo();
    build.args(["build", "--locked", "--workspace", "--bins", "--target-dir=target"]).current_dir(&source);
    ensure!(build.status()?.success(), "{release} did not build");
    Ok(source.join("target/debug"))
}
