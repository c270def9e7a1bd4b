//! Where a visitor is.

use std::path::PathBuf;

use actix_web::http::header::HeaderName;

#[derive(Clone, clap::Args)]
pub struct GeoSettings {
    /// A database in MaxMind's format, for countries and cities
    #[arg(long, value_name = "FILE")]
    pub geoip: Option<PathBuf>,

    /// The header in which a trusted proxy or CDN names the visitor's country, such as CF-IPCountry
    #[arg(long, value_name = "HEADER")]
    pub country_header: Option<HeaderName>,
}
