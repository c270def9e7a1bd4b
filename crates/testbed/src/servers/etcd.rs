//! A single etcd member.

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::{await_port, free_port, loopback, tools};
use crate::Process;

pub struct Etcd {
    _server: Process,
    port: u16,
    _folder: TempDir,
}

impl Etcd {
    pub fn start() -> Result<Self> {
        let (folder, port) = (tempfile::tempdir()?, free_port());
        let [clients, peers] = [port, free_port()].map(|port| format!("http://127.0.0.1:{port}"));
        let mut etcd = tools::command("etcd")?;
        etcd.arg("--data-dir")
            .arg(folder.path().join("data"))
            .args(["--listen-client-urls", &clients, "--advertise-client-urls", &clients])
            .args(["--listen-peer-urls", &peers, "--initial-advertise-peer-urls", &peers])
            .args(["--initial-cluster", &format!("default={peers}")]);
        let mut server = Process::spawn(&mut etcd)?;
        await_port(&mut server, loopback(port)).context("etcd did not start")?;
        server.await_line("ready to serve client requests")?;
        Ok(Self { _server: server, port, _folder: folder })
    }

    /// The value of `FIRN_TEST_ETCD`, or of `--worker-id`.
    pub fn url(&self) -> String {
        format!("etcd://127.0.0.1:{}", self.port)
    }
}
