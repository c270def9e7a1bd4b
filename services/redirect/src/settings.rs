//! The redirect service's own settings.

use std::num::NonZeroU32;

use bytes::Bytes;
use bytesize::ByteSize;
use firn_api::proxies::Networks;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Redirect")]
pub struct RedirectSettings {
    /// The memory for cached links
    #[arg(long, value_name = "SIZE", default_value = "128MiB", value_parser = size)]
    pub cache_size: u64,

    /// The disk space for clicks that wait to be shipped. Beyond it, redirects go on and are not counted
    #[arg(long, value_name = "SIZE", default_value = "1GiB", value_parser = size)]
    pub journal_size: u64,

    /// Wrong passwords that one address may try on one link, on one process, in a minute
    #[arg(long, value_name = "N", default_value = "10")]
    pub password_limit: NonZeroU32,

    /// A file to serve as /robots.txt [default: crawlers may follow short links]
    #[arg(long, value_name = "FILE", value_parser = contents)]
    pub robots_txt: Option<Bytes>,

    /// The share of redirects that are traced, from 0 to 1
    #[arg(long, value_name = "SHARE", default_value = "0.001", value_parser = share)]
    pub trace_redirects: f64,
}

/// Who counts as a person.
#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Redirect")]
#[non_exhaustive]
pub struct VisitorSettings {
    /// Addresses or CIDRs whose visits count as bots, such as the office or a mail scanner, with commas between
    #[arg(long, value_name = "CIDRS")]
    pub bot_networks: Option<Networks>,
}

fn size(text: &str) -> Result<u64, &'static str> {
    text.trim()
        .parse()
        .map(|ByteSize(bytes)| bytes)
        .map_err(|_| "expected a size such as 512KiB, 64MiB or 2GiB")
}

fn contents(path: &str) -> Result<Bytes, String> {
    std::fs::read(path).map(Bytes::from).map_err(|error| format!("cannot read the file: {error}"))
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|share| (0.0..=1.0).contains(share)).ok_or("expected a number from 0 to 1")
}

#[cfg(test)]
mod tests {
    use super::size;

    #[test]
    fn sizes_are_read_as_people_and_kubernetes_write_them() {
        let written = ["4096", "64MiB", "64Mi", "64 mb", "1.5GiB", "2k"].map(|text| size(text).unwrap());
        assert_eq!(written, [4096, 64 << 20, 64 << 20, 64_000_000, 3 << 29, 2000]);
        assert!(["", "MiB", "-1", "12 parsecs", "NaN"].iter().all(|text| size(text).is_err()));
    }
}
