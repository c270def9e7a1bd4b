//! The settings that all services share. A service adds its own beside them.

mod config;
mod parse;

use std::net::{SocketAddr, ToSocketAddrs};
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use firn_api::proxies::Proxies;
use firn_bus::BrokerUrl;
pub use firn_directory::PublicUrl;
use firn_store::scylla::StoreUrl;

pub use parse::{parse, with_variables};

use crate::geo::GeoSettings;
use crate::telemetry::TelemetrySettings;

#[derive(Clone, clap::Args)]
pub struct ServerSettings {
    /// Where to serve HTTP
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8080", value_parser = address)]
    pub listen: SocketAddr,

    /// Where to serve /metrics for Prometheus [default: off]
    #[arg(long, value_name = "ADDRESS", value_parser = address)]
    pub ops_listen: Option<SocketAddr>,

    /// The base URL of short links on the default domain [default: from --listen]
    #[arg(long, value_name = "URL")]
    pub public_url: Option<PublicUrl>,

    #[command(flatten)]
    pub storage: StorageSettings,

    /// RabbitMQ, as amqp://user:password@host:5672 or amqps://… [default: in process]
    #[arg(long, value_name = "URL")]
    pub broker: Option<BrokerUrl>,

    /// The key that may do everything [default: made at the first start, and saved as admin.key]
    #[arg(long, value_name = "KEY", value_parser = bearer_token)]
    pub admin_key: Option<String>,

    /// HTTP workers [default: the cores]
    #[arg(long, value_name = "N")]
    pub workers: Option<NonZeroUsize>,

    /// The addresses or CIDRs of the proxies whose X-Forwarded-For and country header count, with commas between
    #[arg(long, value_name = "CIDRS", default_value = "", hide_default_value = true)]
    pub trusted_proxies: Proxies,

    #[command(flatten)]
    pub geo: GeoSettings,

    /// The origins whose pages may call the API, with commas between, or * for all
    #[arg(long, value_name = "ORIGINS", value_delimiter = ',', value_parser = origin)]
    pub cors_origins: Vec<String>,

    /// API requests that one key may make of one process in a minute
    #[arg(long, value_name = "N", default_value = "600000")]
    pub rate_limit: NonZeroU32,

    /// Wrong keys that one address may try on one process in a minute, or all together if the admin key could be guessed
    #[arg(long, value_name = "N", default_value = "60")]
    pub sign_in_limit: NonZeroU32,

    /// How long an idle connection stays open. Keep it above the load balancer's own idle time
    #[arg(long, value_name = "DURATION", default_value = "75s", value_parser = duration)]
    pub keep_alive: Duration,

    /// How long to go on answering, unready, after SIGTERM, so that a load balancer can turn away first
    #[arg(long, value_name = "DURATION", default_value = "0s", value_parser = duration)]
    pub drain_delay: Duration,

    #[command(flatten)]
    pub telemetry: TelemetrySettings,
}

/// Where the data is. Commands that open the store themselves take these too.
#[derive(Clone, clap::Args)]
pub struct StorageSettings {
    /// The folder for the SQLite files, the click journal and admin.key
    #[arg(long, value_name = "FOLDER", default_value = "./firn-data")]
    pub data_dir: PathBuf,

    /// ScyllaDB, as scylla://[user:password@]host:9042[,host…]/keyspace [default: SQLite]
    #[arg(long, value_name = "URL")]
    pub store: Option<StoreUrl>,
}

impl ServerSettings {
    /// What is missing for a service that runs in a process of its own.
    pub fn missing_for_cluster(&self) -> Vec<String> {
        let needed =
            [("store", "STORE", self.storage.store.is_some()), ("broker", "BROKER", self.broker.is_some())];
        let missing = needed.into_iter().filter(|(_, _, given)| !given);
        missing
            .map(|(flag, variable, _)| {
                format!("--{flag} (FIRN_{variable}): a service on its own needs this; `firn serve` runs without it")
            })
            .collect()
    }
}

pub fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let found = text.to_socket_addrs().ok().and_then(|mut addresses| addresses.next());
    found.ok_or("expected an address and a port, such as 127.0.0.1:8080")
}

/// A day is 24 hours.
pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let days = jiff::SpanRelativeTo::days_are_24_hours();
    let signed = text.parse::<jiff::Span>().and_then(|span| span.to_duration(days));
    signed
        .ok()
        .and_then(|signed| signed.try_into().ok())
        .ok_or("expected a duration such as 500ms, 30s or 90d")
}

fn bearer_token(text: &str) -> Result<String, &'static str> {
    let fits = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_graphic());
    fits.then(|| text.into()).ok_or("a key is printable ASCII with no spaces")
}

fn origin(text: &str) -> Result<String, &'static str> {
    if text.trim() == "*" {
        return Ok("*".into());
    }
    let origin = url::Url::parse(text).ok().map(|url| url.origin()).filter(url::Origin::is_tuple);
    origin
        .map(|origin| origin.ascii_serialization())
        .ok_or("expected an origin such as https://app.example.com, or *")
}
