//! The load: wrk, with one thread.

use std::net::SocketAddr;

use anyhow::{Context, Result, ensure};
use firn_testbed::servers::tools;
use firn_testbed::{Process, Signal};

use super::machine::{self, Cores};
use super::workload::{CODE_BYTES, Workload};

pub const CONNECTIONS: u64 = 64;

pub struct Wrk(pub Process);

/// A server's HTTPS port, and whether a connection outlasts its first request.
#[derive(Clone, Copy)]
pub struct Tls {
    pub address: SocketAddr,
    pub keeps_alive: bool,
}

impl Wrk {
    /// It runs until it is finished, or for ten minutes.
    pub fn start(server: SocketAddr, workload: &Workload) -> Result<Self> {
        Self::launch(&format!("http://{server}"), true, workload)
    }

    pub fn start_secure(tls: Tls, workload: &Workload) -> Result<Self> {
        Self::launch(&format!("https://{}", tls.address), tls.keeps_alive, workload)
    }

    fn launch(url: &str, keeps_alive: bool, workload: &Workload) -> Result<Self> {
        let mut command = tools::command("wrk")?;
        command
            .args(["--threads", "1", "--duration", "10m", "--timeout", "10s"])
            .args(["--connections", &CONNECTIONS.to_string(), "--script"])
            .arg(workload.file("requests.lua"))
            .args([url, "--"])
            .args([workload.file("codes"), workload.file("visitors"), CODE_BYTES.to_string().into()])
            .args((!keeps_alive).then_some("close"));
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
