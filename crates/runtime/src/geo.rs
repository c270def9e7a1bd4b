//! The settings that say where visitors are, and this process's copy of the database that they name.

use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::Arc;

use actix_web::http::header::HeaderName;
use anyhow::Result;
pub use firn_places::Place;

use crate::Context;

#[derive(Clone, clap::Args)]
pub struct GeoSettings {
    /// A database in MaxMind's format, for countries and cities
    #[arg(long, value_name = "FILE")]
    pub geoip: Option<PathBuf>,

    /// The header in which a trusted proxy or CDN names the visitor's country, such as CF-IPCountry
    #[arg(long, value_name = "HEADER")]
    pub country_header: Option<HeaderName>,

    /// A city database takes some 60 MB, so the services of one process share a copy.
    #[arg(skip)]
    shared: Arc<tokio::sync::OnceCell<Arc<Places>>>,
}

/// With no database, every place is unknown.
#[derive(Default)]
pub struct Places(Arc<firn_places::Places>);

impl Places {
    /// Fails if `--geoip` names a file that cannot be used.
    pub async fn start(context: &Context) -> Result<Arc<Self>> {
        let settings = &context.settings.geo;
        let first = async || {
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
