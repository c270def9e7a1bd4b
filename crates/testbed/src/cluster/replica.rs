//! One process of one service.

use std::ops::Deref;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use super::Plan;
use crate::servers::{free_port, loopback};
use crate::{Answer, Api, Process, Signal};

/// It derefs to an [`Api`] that goes past the gateway, straight to this process.
pub struct Replica {
    api: Api,
    pub name: &'static str,
    pub process: Process,
    command: Command,
    port: u16,
    ops_port: u16,
}

impl Replica {
    pub(super) fn spawn(name: &'static str, plan: &Plan, data: &Path) -> Result<Self> {
        let (mut command, port, ops_port) = ((plan.program)(name)?, free_port(), free_port());
        command
            .env("FIRN_LISTEN", loopback(port).to_string())
            .env("FIRN_OPS_LISTEN", loopback(ops_port).to_string())
            .env("FIRN_PUBLIC_URL", plan.public_url())
            .env("FIRN_DATA_DIR", data)
            .envs([
                ("FIRN_STORE", &plan.store),
                ("FIRN_BROKER", &plan.broker),
                ("FIRN_ADMIN_KEY", &plan.admin_key),
            ])
            .envs([("FIRN_TRUSTED_PROXIES", "127.0.0.1"), ("FIRN_WORKERS", "1")])
            .envs((name == "firn-redirect").then_some(("FIRN_DRAIN_DELAY", "500ms")))
            .envs(plan.variables.iter().cloned());
        let api = Api::new(&format!("http://{}", loopback(port)), &plan.admin_key);
        Ok(Self { api, name, process: Process::spawn(&mut command)?, command, port, ops_port })
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    pub fn await_ready(&mut self) -> Result<()> {
        self.process.await_ready().map(drop)
    }

    /// SIGTERM, and waits for a clean end.
    pub fn stop(&mut self) -> Result<()> {
        self.process.signal(Signal::TERM);
        let status = self.process.await_exit()?;
        ensure!(status.success(), "{} ended with {status}:\n{}", self.name, self.process.output());
        Ok(())
    }

    /// Kills the process if it still runs, and starts another. It does not wait for it to be ready.
    pub fn respawn(&mut self) -> Result<()> {
        self.process.kill();
        self.process = Process::spawn(&mut self.command)?;
        Ok(())
    }

    pub fn metrics_url(&self) -> String {
        format!("http://{}/metrics", loopback(self.ops_port))
    }

    /// In Prometheus's text format.
    pub async fn metrics(&self) -> String {
        Answer::to(self.http.get(self.metrics_url())).await.expect(200).text
    }

    /// The sum of the series whose lines start with `series`.
    pub async fn metric(&self, series: &str) -> f64 {
        let text = self.metrics().await;
        let lines = text.lines().filter(|line| line.starts_with(series));
        lines.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).sum()
    }
}

impl Deref for Replica {
    type Target = Api;
    fn deref(&self) -> &Api {
        &self.api
    }
}
