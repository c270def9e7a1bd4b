//! `firn health`: a health check for an image that has no curl.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use firn_runtime::settings::address;
use serde_json::Value;

use crate::output::Output;

#[derive(clap::Args)]
pub struct Health {
    /// Where the server listens
    #[arg(long, env = "FIRN_LISTEN", value_name = "ADDRESS", default_value = "127.0.0.1:8080", value_parser = address)]
    listen: SocketAddr,

    #[command(flatten)]
    output: Output,
}

impl Health {
    pub async fn run(self) -> Result<()> {
        let mut server = self.listen;
        if server.ip().is_unspecified() {
            server.set_ip(if server.is_ipv4() {
                Ipv4Addr::LOCALHOST.into()
            } else {
                Ipv6Addr::LOCALHOST.into()
            });
        }
        let http = reqwest::Client::builder()
            .no_proxy()
            .tls_certs_only([])
            .redirect(reqwest::redirect::Policy::none())
            .timeout(Duration::from_secs(4))
            .build()?;
        let asking = async {
            let response = http.get(format!("http://{server}/readyz")).send().await?;
            reqwest::Result::Ok((response.status(), response.json::<Value>().await?))
        };
        let (status, answer) = asking.await.with_context(|| format!("Firn does not answer at {server}"))?;
        ensure!(status.is_success(), "{server} is not ready: {}", answer["reasons"]);
        self.output.show(&answer, |_| "ready".into())
    }
}
