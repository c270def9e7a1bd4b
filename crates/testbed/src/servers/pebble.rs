//! Pebble, the test authority of Let's Encrypt, with a DNS server in which every name is 127.0.0.1.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::json;
use tempfile::TempDir;

use super::{Certificate, await_port, free_port, loopback, tools};
use crate::Process;

pub struct Pebble {
    pub process: Process,
    /// Where it looks for the proof of a name, in place of ports 80 and 443.
    pub http_port: u16,
    pub tls_port: u16,
    /// The root of the certificates that it issues, as PEM.
    pub root: String,
    port: u16,
    dns_control: u16,
    own: Certificate,
    _dns: Process,
    _folder: TempDir,
}

impl Pebble {
    /// Its certificates last for `lifetime`.
    pub async fn start(lifetime: Duration) -> Result<Self> {
        let (folder, own) = (tempfile::tempdir()?, Certificate::new()?);
        let [port, control, dns, dns_control, http_port, tls_port] = [(); 6].map(|()| free_port());
        let mut names = tools::command("pebble-challtestsrv")?;
        names.args([
            format!("-dnsserver={}", loopback(dns)),
            format!("-management={}", loopback(dns_control)),
        ]);
        let mut names =
            Process::spawn(names.args(["-defaultIPv6=", "-http01=", "-https01=", "-tlsalpn01=", "-doh="]))?;
        await_port(&mut names, loopback(dns_control)).and_then(|()| await_port(&mut names, loopback(dns)))?;

        let settings = json!({ "pebble": {
            "listenAddress": loopback(port),
            "managementListenAddress": loopback(control),
            "certificate": own.server(),
            "privateKey": own.server(),
            "httpPort": http_port,
            "tlsPort": tls_port,
            "retryAfter": { "authz": 1, "order": 1 },
            "profiles": { "default": { "description": "The only one", "validityPeriod": lifetime.as_secs() } },
        }});
        std::fs::write(folder.path().join("pebble.json"), settings.to_string())?;
        let mut pebble = tools::command("pebble")?;
        pebble
            .args(["-config", "pebble.json", "-dnsserver", &loopback(dns).to_string()])
            .current_dir(&folder);
        let mut process =
            Process::spawn(pebble.envs([("PEBBLE_VA_NOSLEEP", "1"), ("PEBBLE_AUTHZREUSE", "0")]))?;
        for port in [port, control] {
            await_port(&mut process, loopback(port)).context("Pebble did not start")?;
        }
        let trusted = reqwest::Certificate::from_pem(&std::fs::read(own.authority())?)?;
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([trusted]).build()?;
        let root = http.get(format!("https://{}/roots/0", loopback(control))).send().await?.text().await?;
        Ok(Self { process, http_port, tls_port, root, port, dns_control, own, _dns: names, _folder: folder })
    }

    pub fn directory(&self) -> String {
        format!("https://{}/dir", loopback(self.port))
    }

    /// What a client of its directory trusts.
    pub fn authority(&self) -> PathBuf {
        self.own.authority()
    }

    /// How many orders it has taken.
    pub fn orders(&self) -> usize {
        self.process.output().matches("Added order ").count()
    }

    /// The URL at which its DNS server is told what to answer.
    pub fn dns_control(&self) -> String {
        format!("http://{}", loopback(self.dns_control))
    }

    /// Makes `name` lead to a loopback address at which nothing listens, or to 127.0.0.1 again.
    pub async fn misdirect(&self, name: &str, is_wrong: bool) -> Result<()> {
        let url = format!("{}/{}-a", self.dns_control(), if is_wrong { "add" } else { "clear" });
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build()?;
        http.post(url)
            .json(&json!({ "host": name, "addresses": ["127.0.0.99"] }))
            .send()
            .await?
            .error_for_status()?;
        Ok(())
    }
}
