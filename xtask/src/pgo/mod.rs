//! `cargo xtask pgo`: the `dist` build, guided by a profile of Firn at work.

mod training;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use firn_testbed::servers::tools;
use firn_testbed::{cargo, workspace_root};

#[derive(clap::Args)]
pub struct Pgo {}

impl Pgo {
    pub fn run(self) -> Result<()> {
        let merger = Path::new(&rustc_says("target-libdir")?).with_file_name("bin").join("llvm-profdata");
        ensure!(
            merger.exists(),
            "this build needs LLVM's tools: get them with `rustup component add llvm-tools`"
        );
        let folder = workspace_root().canonicalize()?.join("target/pgo");
        let (counts, programs) = (folder.join("counts"), folder.join("bin"));
        for stale in [&counts, &programs].into_iter().filter(|stale| stale.exists()) {
            std::fs::remove_dir_all(stale)?;
        }
        // The counters are in each crate before the link, so the slow last pass can be left out.
        let counting =
            build(&folder, &format!("-Cprofile-generate={}", counts.display()), &["-Copt-level=0"])?;
        eprintln!("training…");
        tokio::runtime::Runtime::new()?.block_on(training::train(&counting))?;
        let profile = folder.join("firn.profdata");
        tools::run(Command::new(merger).arg("merge").arg("-o").arg(&profile).arg(&counts))?;
        // That crate, the command line, was counted unoptimised, so its counts do not fit.
        let quiet = ["-Cllvm-args=-no-pgo-warn-mismatch"];
        let guided = build(&folder, &format!("-Cprofile-use={}", profile.display()), &quiet)?;
        std::fs::create_dir(&programs)?;
        std::fs::copy(guided, programs.join("firn"))?;
        for service in ["id-gen", "redirect", "analytics"] {
            std::os::unix::fs::symlink("firn", programs.join(format!("firn-{service}")))?;
        }
        println!("the programs are in {}", programs.display());
        Ok(())
    }
}

/// Naming the target keeps `flag` from the build scripts.
fn build(folder: &Path, flag: &str, for_last_crate: &[&str]) -> Result<PathBuf> {
    let (target, builds) = (rustc_says("host-tuple")?, folder.join("build"));
    let mut command = cargo();
    command.args("rustc --locked --profile dist --package firn --bin firn --target".split(' ')).arg(&target);
    command.arg("--target-dir").arg(&builds).arg("--").args(for_last_crate);
    let built = command.env("CARGO_ENCODED_RUSTFLAGS", flag).current_dir(workspace_root()).status()?;
    ensure!(built.success(), "the build with {flag} failed");
    Ok(builds.join(target).join("dist/firn"))
}

fn rustc_says(what: &str) -> Result<String> {
    Ok(tools::run(Command::new("rustc").args(["--print", what])).context("cannot ask rustc")?.trim().into())
}
