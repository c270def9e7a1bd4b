//! Bugs that the referee must catch. They are written into a copy of the source, so Firn's own holds no switch for them.

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use firn_testbed::servers::tools;
use firn_testbed::{cargo, workspace_root};

use super::schedule::{
    ANALYTICS_DIES_HOLDING_BATCHES, CONFIRMATIONS_ARE_LOST, REDIRECT_DIES_HOLDING_SEGMENTS, Round,
};
use super::verdict;
use super::world::Programs;

/// One build holds every bug, and this variable says which one is awake.
const AWAKE: &str = "PLANTED_BUG";

#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum Bug {
    /// Analytics acknowledges a batch, and then stores it
    AckBeforeStore,
    /// Redirect deletes a segment, and then waits for its confirmation
    DeleteBeforeConfirm,
    /// Analytics takes a batch that is delivered again for a new one
    CountRedelivered,
}

impl Bug {
    /// The file, the text that the bug goes in front of, and the bug.
    fn patch(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::AckBeforeStore => (
                "crates/bus/src/rabbit/consumer.rs",
                "let was_heard = loop {",
                "if IS_AWAKE {
                     acker.ack(BasicAckOptions::default()).await?;
                     while self.consumer.consume(batch.clone()).await.is_err() { pauses.wait().await; }
                     return Ok(());
                 }",
            ),
            Self::DeleteBeforeConfirm => (
                "services/redirect/src/journal/shipping.rs",
                "let published = ",
                "if IS_AWAKE { let _ = std::fs::remove_file(segment.path()); }",
            ),
            Self::CountRedelivered => (
                "crates/intake/src/lib.rs",
                "let batch = Batch { id,",
                "let id = if IS_AWAKE { id ^ now.0 as u128 } else { id };",
            ),
        }
    }

    /// The rounds of an ordinary run that are there for this kind of bug.
    pub fn rounds(self) -> Vec<Round> {
        match self {
            Self::CountRedelivered => vec![CONFIRMATIONS_ARE_LOST],
            _ => vec![ANALYTICS_DIES_HOLDING_BATCHES, REDIRECT_DIES_HOLDING_SEGMENTS],
        }
    }

    /// What the referee must say.
    pub fn symptom(self) -> &'static str {
        match self {
            Self::CountRedelivered => verdict::DOUBLED,
            _ => verdict::LOST,
        }
    }

    pub fn build(self) -> Result<Programs> {
        let root = workspace_root();
        let (copy, built) = (root.join("target/planted/source"), root.join("target/planted/build"));
        for name in tools::run(Command::new("git").arg("ls-files").current_dir(root))?.lines() {
            let mut bytes = fs::read(root.join(name))?;
            for bug in Self::value_variants().iter().filter(|bug| bug.patch().0 == name) {
                bytes = bug.plant_in(&String::from_utf8(bytes)?)?.into();
            }
            // An untouched file keeps its date, and is not compiled again.
            let path = copy.join(name);
            if fs::read(&path).ok().as_ref() != Some(&bytes) {
                fs::create_dir_all(path.parent().unwrap_or(&copy))?;
                fs::write(path, bytes)?;
            }
        }
        compile(&copy, &built)?;
        Ok(Box::new(move |name| {
            let mut command = Command::new(built.join("debug/firn"));
            command.arg0(name).env(AWAKE, format!("{self:?}"));
            Ok(command)
        }))
    }

    fn plant_in(self, text: &str) -> Result<String> {
        let (file, anchor, bug) = self.patch();
        ensure!(text.matches(anchor).count() == 1, "{file} no longer holds {anchor:?} once");
        let bug = bug
            .replace("IS_AWAKE", &format!("std::env::var({AWAKE:?}).is_ok_and(|bug| bug == \"{self:?}\")"));
        Ok(text.replace(anchor, &format!("{bug}\n{anchor}")))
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
    build
        .args(["build", "--workspace", "--examples", "--bin=firn"])
        .current_dir(source)
        .env("CARGO_TARGET_DIR", target);
    ensure!(build.status()?.success(), "the programs did not build");
    Ok(())
}
