//! `firn health`: a health check for an image that has no curl.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use firn_runtime::settings::address;
use serde_json::Value;
use url::Url;

use crate::client::{http_for, server_url};
use crate::output::Output;

#[derive(clap::Args)]
pub struct Health {
    /// Where the server listens [default: FIRN_SERVER, or else 127.0.0.1:8080]
    #[arg(long, env = "FIRN_LISTEN", value_name = "ADDRESS", value_parser = address)]
    listen: Option<SocketAddr>,

    /// The server's address. The flag comes before --listen, and the variable FIRN_SERVER after it
    #[arg(long, value_name = "URL", value_parser = server_url)]
    server: Option<Url>,

    #[command(flatten)]
    output: Output,
}

impl Health {
    pub async fn run(self) -> Result<()> {
        let url = self.url()?;
        let server = url.as_str().trim_end_matches('/');
        let http = http_for(&url).no_proxy().timeout(Duration::from_secs(4)).build()?;
        let asking = async {
            let response = http.get(format!("{server}/readyz")).send().await?;
            reqwest::Result::Ok((response.status(), response.json::<Value>().await?))
        };
        let (status, answer) = asking.await.with_context(|| format!("Firn does not answer at {server}"))?;
        ensure!(status.is_success(), "{server} is not ready: {}", answer["reasons"]);
        self.output.show(&answer, |_| "ready".into())
    }

    /// A container may have both variables, and its check is about itself.
    fn url(&self) -> Result<Url> {
        let variable = std::env::var("FIRN_SERVER").ok().filter(|text| !text.is_empty());
        let text = match (&self.server, self.listen, variable) {
            (Some(url), ..) => return Ok(url.clone()),
            (None, Some(mut address), _) => {
                if address.ip().is_unspecified() {
                    address.set_ip(if address.is_ipv4() {
                        Ipv4Addr::LOCALHOST.into()
                    } else {
                        Ipv6Addr::LOCALHOST.into()
                    });
                }
                address.to_string()
            }
            (None, None, variable) => variable.unwrap_or_else(|| "127.0.0.1:8080".into()),
        };
        server_url(&text).map_err(|cause| anyhow!("FIRN_SERVER: {cause}"))
    }
}
