//! Which domain and which link a command means.

use anyhow::{Context, Result};
use firn_core::visit::decoded;
use serde_json::Value;
use url::Url;

use crate::client::{Client, segment};

pub struct Place {
    pub code: String,
    /// `None` is the default one.
    pub domain: Option<String>,
}

impl Client {
    /// The one that is named, or else the only one that the key reaches.
    pub async fn domain(&self, named: Option<String>) -> Result<Option<String>> {
        if named.is_some() {
            return Ok(named);
        }
        let me: Value = self.json(self.get("/me")).await?;
        Ok(match me["domains"].as_array().map(Vec::as_slice) {
            Some([only]) => only.as_str().map(Into::into),
            _ => None,
        })
    }

    /// `link` is a code, or a whole short URL.
    pub async fn place(&self, link: String, domain: Option<String>) -> Result<Place> {
        if !link.contains("://") {
            return Ok(Place { code: link, domain: self.domain(domain).await? });
        }
        let url = Url::parse(link.trim())
            .ok()
            .filter(Url::has_host)
            .with_context(|| format!("{link:?} is neither a code nor a short URL"))?;
        let host = url.host_str().unwrap_or_default();
        // If the domain is not listed, the request for the link says why.
        let about: Value =
            self.json(self.get(&format!("/domains/{}", segment(host)))).await.unwrap_or_default();
        let base = about["base_url"].as_str().and_then(|base| Url::parse(base).ok());
        let base = base.as_ref().map_or("", |base| base.path().trim_end_matches('/'));
        let path = url.path().strip_prefix(base).filter(|rest| rest.starts_with('/')).unwrap_or(url.path());
        Ok(Place { code: decoded(path.trim_matches('/')).into(), domain: domain.or(Some(host.into())) })
    }
}
