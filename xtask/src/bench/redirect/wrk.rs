//! The load: wrk, with one thread.

use std::net::SocketAddr;

use anyhow::{Context, Result, ensure};
use firn_testbed::servers::tools;
use firn_testbed::{Process, Signal};

use super::machine::{self, Cores};
use super::workload::{CODE_BYTES, Workload};

pub const CONNECTIONS: u64 = 64;

pub struct Wrk(pub Process);

/// How the visitors connect.
#[derive(Clone, Copy, Default)]
pub struct Connections {
    /// The server's HTTPS port, if they use that.
    pub secure: Option<SocketAddr>,
    /// Each serves one visit.
    pub are_new: bool,
}

impl Wrk {
    /// It runs until it is finished, or for ten minutes.
    pub fn start(server: SocketAddr, workload: &Workload) -> Result<Self> {
        Self::start_over(Connections::default(), server, workload)
    }

    pub fn start_over(connections: Connections, server: SocketAddr, workload: &Workload) -> Result<Self> {
        let url = connections.secure.map_or(format!("http://{server}"), |port| format!("https://{port}"));
        let mut command = tools::command("wrk")?;
        command
            .args(["--threads", "1", "--duration", "10m", "--timeout", "10s"])
            .args(["--connections", &CONNECTIONS.to_string(), "--script"])
            .arg(workload.file("requests.lua"))
            .args([&url, "--"])
            .args([workload.file("codes"), workload.file("visitors"), CODE_BYTES.to_string().into()])
            .args(connections.are_new.then_some("close"));
        let mut process = machine::on(Cores::Client, || Process::spawn(&mut command))?;
        process.await_line("requests are ready")?;
        Ok(Self(process))
    }

    /// How many redirects it was answered.
    pub fn finish(mut self) -> Result<u64> {
        // Only its main thread ends the run, and a signal that waits for a stopped process may go to the other.
        self.0.signal(Signal::CONT);
        std::thread::sleep(std::time::Duration::from_millis(100));
        self.0.signal(Signal::INT);
        let summary = self.0.await_line("answered and failed: ")?;
        let (answered, failed) = summary.split_once(' ').context("wrk's summary is not two numbers")?;
        ensure!(failed == "0", "{failed} of {answered} requests failed");
        Ok(answered.parse()?)
    }
}
