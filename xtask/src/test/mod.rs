//! Runs the tests, with whichever real servers this machine can start. A test says what it needs by a marker in its
//! path, and one whose needs cannot be met is left out aloud.

mod needs;

use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use firn_testbed::servers::{Cassandra, Etcd, RabbitMq, tools};
use tokio::signal::unix::{SignalKind, signal};

use needs::{IN_CLUSTER, MARKERS, Need, is_given};

#[derive(clap::Args)]
pub struct Test {
    /// Only the tests with one of these in their path
    filters: Vec<String>,

    /// Fail if any test has to be left out
    #[arg(long)]
    all: bool,

    /// Cassandra nodes to start, each with a copy of every row, unless FIRN_TEST_CQL names a server
    #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u8).range(1..=3))]
    cql_nodes: u8,
}

impl Test {
    pub fn run(self) -> Result<()> {
        // Ctrl-C ends cargo. This process outlives it, to stop the servers.
        let runtime = tokio::runtime::Runtime::new()?;
        let _interrupts = runtime.block_on(async { signal(SignalKind::interrupt()) })?;

        // Tests run programs of other packages, which `cargo test` alone would not build.
        build()?;
        let mut tests = self.list()?;
        let left_out = leave_out(&mut tests);
        ensure!(!self.all || left_out.is_empty(), "--all leaves nothing out, but:\n{left_out}");

        let is_needed = |need| {
            let is_used = |marker| tests.iter().any(|test| test.contains(marker));
            MARKERS.iter().any(|&(marker, needs)| needs.contains(&need) && is_used(marker))
        };
        let must_start = |need, variable, name| {
            let must = is_needed(need) && !is_given(variable);
            must.then(|| eprintln!("Starting {name}"))
        };
        let cassandra =
            must_start(Need::Cql, "FIRN_TEST_CQL", "Cassandra").map(|()| Cassandra::start(self.cql_nodes));
        let cassandra = cassandra.transpose()?;
        let rabbitmq =
            must_start(Need::Amqp, "FIRN_TEST_AMQP", "RabbitMQ").map(|()| RabbitMq::start()).transpose()?;
        let etcd = must_start(Need::Etcd, "FIRN_TEST_ETCD", "etcd").map(|()| Etcd::start()).transpose()?;
        let variables = [
            ("FIRN_TEST_CQL", cassandra.as_ref().map(Cassandra::hosts)),
            ("FIRN_TEST_CQL_REPLICATION", cassandra.as_ref().map(|_| self.cql_nodes.to_string())),
            ("FIRN_TEST_AMQP", rabbitmq.as_ref().map(RabbitMq::url)),
            ("FIRN_TEST_ETCD", etcd.as_ref().map(Etcd::url)),
        ];

        // A cluster is up to eight processes and is held to a deadline, so each has the machine to itself.
        let (alone, together): (Vec<_>, Vec<_>) = tests.iter().partition(|test| test.contains(IN_CLUSTER));
        let mut have_passed = true;
        for (names, flags) in [(together, &[][..]), (alone, &["--test-threads=1"])] {
            if names.is_empty() {
                continue;
            }
            let status = cargo("test")
                .args(["--no-fail-fast", "--", "--include-ignored", "--exact"])
                .args(flags)
                .args(names)
                .envs(variables.iter().filter_map(|(name, value)| Some((name, value.as_ref()?))))
                .env("PATH", std::env::join_paths(search_path())?)
                .status()?;
            ensure!(status.code().is_some(), "the tests were interrupted");
            have_passed &= status.success();
        }
        if !left_out.is_empty() {
            eprintln!("\nLeft out (.ci/install gets all that they need):\n{left_out}");
        }
        ensure!(have_passed, "some tests failed");
        eprintln!("{} tests passed.", tests.len());
        Ok(())
    }

    fn list(&self) -> Result<Vec<String>> {
        let mut list = cargo("test");
        list.args(["--quiet", "--", "--list", "--format=terse"]).args(&self.filters).stderr(Stdio::inherit());
        let listed = tools::run(&mut list)?;
        let tests: Vec<_> =
            listed.lines().filter_map(|line| line.strip_suffix(": test")).map(String::from).collect();
        ensure!(!tests.is_empty(), "no test has any of {:?} in its path", self.filters);
        Ok(tests)
    }
}

/// Removes the tests that cannot run here, and says why, a line for each marker.
fn leave_out(tests: &mut Vec<String>) -> String {
    let mut reasons = Vec::new();
    for (marker, needs) in MARKERS {
        let count = tests.iter().filter(|test| test.contains(marker)).count();
        let lacks: Vec<_> =
            needs.iter().filter_map(|need| need.check().err()).map(|lack| lack.to_string()).collect();
        if count > 0 && !lacks.is_empty() {
            tests.retain(|test| !test.contains(marker));
            reasons.push(format!("  {count} {marker}:\n    {}", lacks.join("\n    ")));
        }
    }
    reasons.join("\n")
}

/// `PATH`, and then what `.ci/install` has installed.
fn search_path() -> Vec<std::path::PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path)
        .chain(["tools/bin", "python/bin"].map(|folder| tools::cache().join(folder)))
        .collect()
}

/// With the tests, even for a task that runs only the programs: else dependencies whose features differ are built twice.
pub fn build() -> Result<()> {
    ensure!(cargo("build").arg("--all-targets").status()?.success(), "the build failed");
    Ok(())
}

fn cargo(action: &str) -> Command {
    let mut cargo = firn_testbed::cargo();
    cargo.args([action, "--workspace"]).current_dir(firn_testbed::workspace_root());
    cargo
}
