//! How commands reach a running server.

use std::path::PathBuf;
use std::sync::Once;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use firn_api::auth::WORKSPACE_HEADER;
use firn_api::{Limit, Page, ProblemBody};
use firn_core::Workspace;
use firn_runtime::admin_key::ADMIN_KEY_FILE;
use reqwest::{Method, RequestBuilder, Response};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use crate::failure::Refusal;
use crate::output::warn;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Server")]
pub struct Connection {
    /// The server's address
    #[arg(long, global = true, env = "FIRN_SERVER", value_name = "URL", default_value = "http://127.0.0.1:8080", value_parser = server_url)]
    server: Url,

    /// The API key [default: admin.key in the data folder]
    #[arg(long, global = true, env = "FIRN_API_KEY", value_name = "KEY")]
    api_key: Option<String>,

    /// The workspace that the admin key acts in [default: default. Any other key has its own]
    #[arg(long, global = true, env = "FIRN_WORKSPACE", value_name = "NAME")]
    workspace: Option<Workspace>,

    /// Where to look for admin.key
    #[arg(long, global = true, env = "FIRN_DATA_DIR", value_name = "FOLDER", default_value = "./firn-data")]
    data_dir: PathBuf,
}

#[derive(Clone)]
pub struct Client {
    /// It follows no redirect.
    pub http: reqwest::Client,
    /// With no final slash.
    pub server: String,
    key: String,
    workspace: Option<Workspace>,
}

pub fn server_url(text: &str) -> Result<Url, &'static str> {
    let url = if text.contains("://") { Url::parse(text) } else { Url::parse(&format!("http://{text}")) };
    url.ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or("expected a URL such as http://127.0.0.1:8080")
}

/// It follows no redirect.
pub fn http_for(server: &Url) -> reqwest::ClientBuilder {
    let http = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
    // Plain HTTP must work on a machine that has no certificates.
    if server.scheme() == "http" { http.tls_certs_only([]) } else { http }
}

impl Connection {
    pub fn admin_key_file(&self) -> PathBuf {
        self.data_dir.join(ADMIN_KEY_FILE)
    }

    pub fn with_key(&self, key: &str) -> Self {
        Self { api_key: Some(key.into()), ..self.clone() }
    }

    pub fn client(&self) -> Result<Client> {
        self.client_waiting(Duration::from_secs(300))
    }

    /// For an upload, since the wait for an answer begins with the request.
    pub fn patient_client(&self) -> Result<Client> {
        self.client_waiting(Duration::from_secs(24 * 3600))
    }

    fn client_waiting(&self, patience: Duration) -> Result<Client> {
        let path = self.admin_key_file();
        let key = match &self.api_key {
            Some(key) => key.clone(),
            None => std::fs::read_to_string(&path).with_context(|| {
                format!(
                    "no API key: set FIRN_API_KEY, or run this where `firn serve` keeps {}",
                    path.display()
                )
            })?,
        };
        let http = http_for(&self.server)
            .connect_timeout(Duration::from_secs(10))
            .read_timeout(patience)
            .user_agent(concat!("firn/", env!("CARGO_PKG_VERSION")));
        let key = key.trim_start_matches('\u{feff}').trim().into();
        Ok(Client {
            http: http.build()?,
            server: self.server.as_str().trim_end_matches('/').into(),
            key,
            workspace: self.workspace.clone(),
        })
    }
}

impl Client {
    /// `path` is below `/api/v1`, like `/links`.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request =
            self.http.request(method, format!("{}/api/v1{path}", self.server)).bearer_auth(&self.key);
        self.workspace.iter().fold(request, |request, name| request.header(WORKSPACE_HEADER, name.as_str()))
    }

    pub fn get(&self, path: &str) -> RequestBuilder {
        self.request(Method::GET, path)
    }

    pub fn post(&self, path: &str) -> RequestBuilder {
        self.request(Method::POST, path)
    }

    /// Anything but a success becomes an error that says what to do next.
    pub async fn send(&self, request: RequestBuilder) -> Result<Response> {
        let response = request.send().await.map_err(|error| {
            let advice = if error.is_connect() {
                format!("cannot reach Firn at {}: start it with `firn serve`, or set --server", self.server)
            } else {
                format!("the request to {} failed", self.server)
            };
            anyhow!("{advice} ({})", anyhow::Error::from(error).root_cause())
        })?;
        let status = response.status();
        if let Some(regions) = response.headers().get("Firn-Stale-Regions") {
            static WARNING: Once = Once::new();
            let regions = String::from_utf8_lossy(regions.as_bytes());
            WARNING.call_once(|| {
                warn(&format!("Clicks may be missing: {regions} cannot be reached. They will count later."))
            });
        }
        if status.is_success() {
            return Ok(response);
        }
        let Ok(problem) = response.json::<ProblemBody>().await else {
            bail!("{} answered {status}, and not as Firn does: check --server", self.server);
        };
        Err(Refusal(problem).into())
    }

    pub async fn json<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T> {
        let answer = self.send(request).await?.json().await;
        answer.with_context(|| format!("{} did not answer as Firn does: check --server", self.server))
    }

    /// Up to `most` items of a list, from as many pages as that takes.
    pub async fn list(&self, path: &str, filter: &impl Serialize, most: usize) -> Result<Page<Value>> {
        let mut all = Page { items: Vec::new(), next_cursor: None };
        loop {
            let limit = (most - all.items.len()).min(Limit::MAX);
            let paging = [("limit", Some(limit.to_string())), ("cursor", all.next_cursor)];
            let request = self.get(path).query(filter).query(&paging);
            let page: Page<Value> = self.json(request).await?;
            all.items.extend(page.items);
            all.next_cursor = page.next_cursor;
            if all.next_cursor.is_none() || all.items.len() >= most {
                return Ok(all);
            }
        }
    }

    pub async fn list_all(&self, path: &str) -> Result<Page<Value>> {
        self.list(path, &(), usize::MAX).await
    }
}

/// `name` as one segment of a path.
pub fn segment(name: &str) -> impl std::fmt::Display {
    percent_encoding::utf8_percent_encode(name, percent_encoding::NON_ALPHANUMERIC)
}
