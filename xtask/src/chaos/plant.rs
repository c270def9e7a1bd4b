//! Bugs that the referee must catch. One is written into a copy of the source, so Firn's own holds no switch for it.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use firn_testbed::servers::tools;
use firn_testbed::{cargo, workspace_root};

use super::schedule::{ANALYTICS_DIES_HOLDING_BATCHES, REDIRECT_DIES_HOLDING_SEGMENTS, Round};
use super::world::{Programs, Topology};

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub enum Bug {
    /// Analytics acknowledges a batch, and then stores it
    AckBeforeStore,
    /// Redirect deletes a segment, and then waits for its confirmation
    DeleteBeforeConfirm,
}

impl Bug {
    /// The file, the text that the bug goes in front of, and the bug.
    fn patch(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::AckBeforeStore => (
                "crates/bus/src/rabbit/consumer.rs",
                "let was_heard = loop {",
                "acker.ack(BasicAckOptions::default()).await?;
                 while self.consumer.consume(batch.clone()).await.is_err() { pauses.wait().await; }
                 if !batch.is_empty() { return Ok(()); }",
            ),
            Self::DeleteBeforeConfirm => (
                "services/redirect/src/journal/shipping.rs",
                "let published = ",
                "let _ = std::fs::remove_file(segment.path());",
            ),
        }
    }

    /// The rounds of an ordinary run that are there for this kind of bug.
    pub fn rounds(self) -> Vec<Round> {
        vec![ANALYTICS_DIES_HOLDING_BATCHES, REDIRECT_DIES_HOLDING_SEGMENTS]
    }

    pub fn build(self) -> Result<Programs> {
        let (root, (target, anchor, bug)) = (workspace_root(), self.patch());
        let (copy, built) = (root.join("target/planted/source"), root.join("target/planted/build"));
        for name in tools::run(Command::new("git").arg("ls-files").current_dir(root))?.lines() {
            let mut bytes = fs::read(root.join(name))?;
            if name == target {
                let text = String::from_utf8(bytes)?;
                ensure!(text.matches(anchor).count() == 1, "{target} no longer holds {anchor:?} once");
                bytes = text.replace(anchor, &format!("{bug}\n{anchor}")).into();
            }
            // An untouched file keeps its date, and is not compiled again.
            let path = copy.join(name);
            if fs::read(&path).ok().as_ref() != Some(&bytes) {
                fs::create_dir_all(path.parent().unwrap_or(&copy))?;
                fs::write(path, bytes)?;
            }
        }
        compile(&copy, &built)?;
        Ok(Box::new(move |name| Ok(Command::new(built.join("debug").join(name)))))
    }
}

/// Starts from a copy of the tests' build, so that no dependency is compiled twice.
fn compile(source: &Path, target: &Path) -> Result<()> {
    if !target.exists() {
        fs::create_dir_all(target.join("debug"))?;
        let usual = fs::read_dir(std::env::current_exe()?.with_file_name(""))?.flatten();
        let wanted =
            usual.map(|entry| entry.path()).filter(|path| path.is_dir() && !path.ends_with("incremental"));
        tools::run(Command::new("cp").arg("-a").args(wanted).arg(target.join("debug")))?;
    }
    let mut build = cargo();
    // Asking for the examples gives the dependencies the features that they have in the tests.
    build.args(["build", "--workspace", "--examples"]).current_dir(source).env("CARGO_TARGET_DIR", target);
    build.args(Topology::Cluster.programs().iter().map(|(name, _)| format!("--bin={name}")));
    ensure!(build.status()?.success(), "the programs did not build");
    Ok(())
}
