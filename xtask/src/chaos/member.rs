//! One of Firn's processes. It keeps its ports and its clock when it is started again.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use firn_testbed::servers::{free_port, loopback};
use firn_testbed::{Api, Process, Signal};

pub struct Member {
    pub name: &'static str,
    pub port: u16,
    pub process: Process,
    /// What its earlier lives wrote.
    earlier_output: String,
    command: Command,
    ops_port: u16,
    clock: PathBuf,
}

/// The library that gives one process a wall clock of its own.
pub fn faketime() -> Option<PathBuf> {
    let folders =
        [format!("/usr/lib/{}-linux-gnu", std::env::consts::ARCH), "/usr/lib64".into(), "/usr/lib".into()];
    folders
        .iter()
        .map(|folder| Path::new(folder).join("faketime/libfaketimeMT.so.1"))
        .find(|path| path.is_file())
}

impl Member {
    pub fn spawn(
        name: &'static str,
        mut command: Command,
        port: u16,
        scratch: &Path,
        has_own_clock: bool,
    ) -> Result<Self> {
        let (ops_port, clock) = (free_port(), scratch.join(format!("clock-{port}")));
        fs::write(&clock, "+0")?;
        command
            .env("FIRN_LISTEN", loopback(port).to_string())
            .env("FIRN_OPS_LISTEN", loopback(ops_port).to_string())
            .envs(faketime().filter(|_| has_own_clock).map(|library| ("LD_PRELOAD", library)))
            .env("FAKETIME_TIMESTAMP_FILE", &clock)
            .envs([
                ("FAKETIME_CACHE_DURATION", "1"),
                ("FAKETIME_DONT_FAKE_MONOTONIC", "1"),
                ("NO_FAKE_STAT", "1"),
            ])
            // Otherwise it leaves shared memory behind at every kill.
            .env("FAKETIME_DISABLE_SHM", "1");
        let process = Process::spawn(&mut command)?;
        Ok(Self { name, port, process, earlier_output: String::new(), command, ops_port, clock })
    }

    pub fn redirects(&self) -> bool {
        matches!(self.name, "firn" | "firn-redirect")
    }

    /// Kills the process if it still runs. The new one is not awaited, since it may have to wait for a server.
    pub fn respawn(&mut self) -> Result<()> {
        self.process.kill();
        self.earlier_output = self.output();
        self.process = Process::spawn(&mut self.command)?;
        Ok(())
    }

    /// Ends the process with SIGTERM, and starts `program` in its place, with the same settings.
    pub fn replace_with(&mut self, mut program: Command) -> Result<()> {
        self.process.signal(Signal::TERM);
        self.process.await_exit()?;
        let variables = self.command.get_envs().filter_map(|(name, value)| Some((name, value?)));
        program.args(self.command.get_args()).envs(variables);
        self.command = program;
        self.respawn()
    }

    pub fn output(&self) -> String {
        format!("{}--- process {}\n{}", self.earlier_output, self.process.id(), self.process.output())
    }

    /// It takes effect within two seconds.
    pub fn set_clock(&self, seconds_ahead: i32) -> Result<()> {
        let draft = self.clock.with_extension("new");
        fs::write(&draft, format!("{seconds_ahead:+}"))?;
        Ok(fs::rename(draft, &self.clock)?)
    }

    /// Straight to this process, past the gateway.
    pub fn direct(&self, api: &Api) -> Api {
        Api { base: format!("http://{}", loopback(self.port)), ..api.clone() }
    }

    pub async fn dropped_clicks(&self, api: &Api) -> Result<u64> {
        let metrics =
            api.http.get(format!("http://{}/metrics", loopback(self.ops_port))).send().await?.text().await?;
        let line = metrics.lines().find(|line| line.starts_with("firn_clicks_dropped_total"));
        Ok(line
            .and_then(|line| line.rsplit(' ').next())
            .context("there is no count of dropped clicks")?
            .parse()?)
    }
}

pub fn save_logs(members: &[Member]) -> Result<PathBuf> {
    let folder = tempfile::Builder::new().prefix("firn-chaos-").tempdir()?.keep();
    for member in members {
        fs::write(folder.join(format!("{}-{}.log", member.name, member.port)), member.output())?;
    }
    Ok(folder)
}
