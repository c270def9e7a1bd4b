//! The address at which visitors reach the default domain.

use std::fmt;
use std::net::{Ipv4Addr, SocketAddr};
use std::str::FromStr;

use url::{Position, Url};

/// Shown with no final slash.
#[derive(Debug, Clone)]
pub struct PublicUrl {
    base: String,
    authority: String,
    host: String,
    path: String,
}

impl PublicUrl {
    /// The host, and the port unless it is the scheme's own.
    pub fn authority(&self) -> &str {
        &self.authority
    }

    /// As a browser names it in `Origin`.
    pub fn origin(&self) -> &str {
        &self.base[..self.base.len() - self.path.len()]
    }

    pub fn host(&self) -> &str {
        &self.host
    }

    /// What a proxy strips before it passes a request on. Usually empty.
    pub fn path(&self) -> &str {
        &self.path
    }
}

impl From<SocketAddr> for PublicUrl {
    fn from(mut address: SocketAddr) -> Self {
        if address.ip().is_unspecified() {
            address.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        let whole = address.to_string();
        let host = whole.rsplit_once(':').map_or(&*whole, |(host, _)| host).to_owned();
        let authority = if address.port() == 80 { host.clone() } else { whole };
        Self { base: format!("http://{authority}"), authority, host, path: String::new() }
    }
}

impl FromStr for PublicUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const SHAPE: &str =
            "expected a URL such as https://go.example.com, with no user name, query or fragment";
        let url = Url::parse(text).map_err(|_| SHAPE)?;
        let plain =
            url.username().is_empty() && url.password().is_none() && url[Position::AfterPath..].is_empty();
        let host =
            url.host_str().filter(|_| plain && matches!(url.scheme(), "http" | "https")).ok_or(SHAPE)?;
        Ok(Self {
            base: url.as_str().trim_end_matches('/').into(),
            authority: url[Position::BeforeHost..Position::AfterPort].into(),
            host: host.trim_end_matches('.').into(),
            path: url.path().trim_end_matches('/').into(),
        })
    }
}

impl fmt::Display for PublicUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.base)
    }
}
