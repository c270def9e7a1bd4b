//! The shipped compose file as a project of its own, on a loopback port, which leaves nothing behind but its image.

use std::process::Command;

use anyhow::{Result, ensure};
use firn_testbed::servers::{free_port, loopback, tools};

pub struct Project {
    name: String,
    port: u16,
    pub has_passed: bool,
}

impl Project {
    pub fn new() -> Self {
        Self { name: firn_testbed::unique("firn-test"), port: free_port(), has_passed: false }
    }

    pub fn url(&self) -> String {
        format!("http://{}", loopback(self.port))
    }

    /// Shows the command and its output, as a user would see them.
    pub fn run(&self, arguments: &str) -> Result<()> {
        println!("$ docker compose {arguments}");
        ensure!(self.command(arguments).status()?.success(), "`docker compose {arguments}` failed");
        Ok(())
    }

    pub fn read(&self, arguments: &str) -> Result<String> {
        Ok(tools::run(&mut self.command(arguments))?.trim().into())
    }

    /// The names of a service's running containers.
    pub fn containers(&self, service: &str) -> Result<Vec<String>> {
        Ok(self.read(&format!("ps --format {{{{.Name}}}} {service}"))?.lines().map(String::from).collect())
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut docker = Command::new("docker");
        docker
            .args(["compose", "--project-name", &self.name, "--file", "docker-compose.yml"])
            .args(arguments.split(' '))
            .current_dir(firn_testbed::workspace_root())
            .env("FIRN_IMAGE", "firn:test")
            .env("FIRN_PUBLISH", loopback(self.port).to_string())
            .env("FIRN_PUBLIC_URL", self.url())
            .envs([("FIRN_ADMIN_KEY", ""), ("OTEL_EXPORTER_OTLP_ENDPOINT", "")]);
        docker
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        // There is nothing more to try if these fail, and they say so themselves.
        if !self.has_passed {
            let _ = self.run("logs --tail 30");
        }
        let _ = self.run("down --volumes --timeout 1");
    }
}
