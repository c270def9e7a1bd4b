//! nginx with `deploy/gateway/nginx.conf`, in which only the addresses and the folder are changed.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::servers::{await_port, free_port, loopback, tools};
use crate::{Process, Signal};

pub struct Gateway {
    pub process: Process,
    _folder: TempDir,
}

/// The ports of each service's replicas.
#[derive(Default)]
pub struct Upstreams {
    pub id_gen: Vec<u16>,
    pub redirect: Vec<u16>,
    pub analytics: Vec<u16>,
}

impl Gateway {
    pub fn start(port: u16, upstreams: &Upstreams) -> Result<Self> {
        let mut config = fs::read_to_string(crate::workspace_root().join("deploy/gateway/nginx.conf"))?;
        let mut replace = |shipped: &str, local: &str| {
            ensure!(config.contains(shipped), "the gateway's configuration no longer holds {shipped:?}");
            config = config.replace(shipped, local);
            Ok(())
        };
        replace("listen 8080", &format!("listen {}", loopback(port)))?;
        replace("worker_processes auto", "worker_processes 1")?;
        let Upstreams { id_gen, redirect, analytics } = upstreams;
        for (service, ports) in [("id-gen", id_gen), ("redirect", redirect), ("analytics", analytics)] {
            // nginx refuses an empty upstream.
            let ports = if ports.is_empty() { &vec![free_port()] } else { ports };
            let servers: String =
                ports.iter().map(|&port| format!("server {} fail_timeout=1s;", loopback(port))).collect();
            replace(&format!("server {service}:8080 resolve fail_timeout=1s;"), &servers)?;
        }
        Self::with_config(port, &config)
    }

    /// `config` listens on `port`, and keeps its files under `/tmp/`, for which it gets a folder of its own.
    pub fn with_config(port: u16, config: &str) -> Result<Self> {
        std::net::TcpListener::bind(loopback(port))
            .with_context(|| format!("cannot listen on port {port}"))?;
        let folder = tempfile::tempdir()?;
        // Under root the workers run as another user, and some builds default to one that does not exist.
        let user = if rustix::process::geteuid().is_root() { "user daemon;" } else { "" };
        fs::set_permissions(&folder, Permissions::from_mode(0o755))?;
        let config = config.replace("/tmp/", &format!("{}/", folder.path().display()));
        let path = folder.path().join("nginx.conf");
        fs::write(&path, format!("{user}\n{config}"))?;
        let mut process = Process::spawn(
            tools::command("nginx")?.args(["-e", "stderr", "-g", "daemon off;", "-c"]).arg(path),
        )?;
        await_port(&mut process, loopback(port)).context("nginx did not start")?;
        Ok(Self { process, _folder: folder })
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        // Its workers would outlive a `kill -9`.
        self.process.signal(Signal::TERM);
        let _ = self.process.await_exit();
    }
}
