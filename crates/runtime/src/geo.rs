//! The settings that say where visitors are, and this process's copy of the database that they name.

use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::Arc;

use actix_web::http::header::HeaderName;
use anyhow::Result;
pub use firn_places::Place;
use firn_places::db_ip::{self, DbIp};
use url::Url;

use crate::Context;

#[derive(Clone, clap::Args)]
pub struct GeoSettings {
    /// A database in MaxMind's format, for countries and cities
    #[arg(long, value_name = "FILE")]
    pub geoip: Option<PathBuf>,

    /// Fetch DB-IP's free database of countries, or with =city of cities too, and keep it fresh
    #[arg(long, value_name = "KIND", num_args = 0..=1, default_missing_value = "country", value_parser = edition)]
    fetch_geoip: Option<Edition>,

    /// Where --fetch-geoip finds the files, such as a mirror of your own
    #[arg(long, value_name = "URL", default_value = "https://download.db-ip.com/free")]
    geoip_source: Url,

    /// The header in which a trusted proxy or CDN names the visitor's country, such as CF-IPCountry
    #[arg(long, value_name = "HEADER")]
    pub country_header: Option<HeaderName>,

    /// A city database takes some 60 MB, so the services of one process share a copy.
    #[arg(skip)]
    shared: Arc<tokio::sync::OnceCell<Arc<Places>>>,
}

/// `None` is off, which lets a variable or a file say `false`.
#[derive(Clone, Copy)]
struct Edition(Option<&'static str>);

fn edition(text: &str) -> Result<Edition, &'static str> {
    match text {
        "country" | "true" | "1" => Ok(Edition(Some("country"))),
        "city" => Ok(Edition(Some("city"))),
        "false" | "0" => Ok(Edition(None)),
        _ => Err("expected country or city"),
    }
}

impl GeoSettings {
    pub fn knows_countries(&self) -> bool {
        self.geoip.is_some() || self.country_header.is_some() || self.fetched().is_some()
    }

    /// The text and the URL that must stand beside places, if their source asks for that.
    pub fn credit(&self) -> Option<(&'static str, &'static str)> {
        self.fetched().map(|_| db_ip::CREDIT)
    }

    /// A file of the operator's own comes first.
    fn fetched(&self) -> Option<&'static str> {
        self.fetch_geoip?.0.filter(|_| self.geoip.is_none())
    }
}

/// With no database, every place is unknown.
#[derive(Default)]
pub struct Places(Arc<firn_places::Places>);

impl Places {
    /// Fails if `--geoip` names a file that cannot be used.
    pub async fn start(context: &Context) -> Result<Arc<Self>> {
        let settings = &context.settings.geo;
        let first = async || {
            if let Some(edition) = settings.fetched() {
                let (source, folder) =
                    (settings.geoip_source.clone(), context.settings.storage.data_dir.join("places"));
                let (places, fetching) = DbIp { edition, source, folder }.open().await;
                context.tasks.spawn_until_stop("fetching the database of places", fetching);
                return Ok(Arc::new(Self(places)));
            }
            let Some(path) = settings.geoip.clone() else { return Ok(Arc::default()) };
            let (places, following) = firn_places::Places::open(path).await?;
            context.tasks.spawn_until_stop("watching --geoip", following);
            Ok(Arc::new(Self(places)))
        };
        settings.shared.get_or_try_init(first).await.cloned()
    }

    pub fn locate(&self, address: IpAddr) -> Place {
        self.0.locate(address)
    }
}
