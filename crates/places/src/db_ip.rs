//! DB-IP's free databases, which need no account. One is published each month, and named for it.

use std::io::{Read, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use jiff::civil::Date;
use jiff::tz::TimeZone;
use maxminddb::Reader;
use url::Url;

use crate::Places;

/// Their licence, CC BY 4.0, asks for this wherever results are shown.
pub const CREDIT: (&str, &str) = ("IP Geolocation by DB-IP", "https://db-ip.com");

const LOOK_EVERY: Duration = Duration::from_secs(6 * 3600);
/// While there is no database at all. It doubles.
const FIRST_PAUSE: Duration = Duration::from_secs(2);
const FETCH_WITHIN: Duration = Duration::from_secs(900);
/// The city database unpacks to about an eighth of this.
const MAX_BYTES: u64 = 1 << 30;

pub struct DbIp {
    /// `country` or `city`.
    pub edition: &'static str,
    /// The folder on the web that holds the files.
    pub source: Url,
    /// Where the last one is kept, for the next start.
    pub folder: PathBuf,
}

impl DbIp {
    /// Reads the copy on disk, if there is one, and waits for no download. The task keeps the database fresh.
    pub async fn open(self) -> (Arc<Places>, impl Future<Output = Result<()>>) {
        let (places, mut held) = (Arc::new(Places::default()), None);
        for (month, path) in self.saved().into_iter().rev() {
            if places.load(&path).await.is_ok() {
                held = Some(month);
                break;
            }
        }
        (places.clone(), self.keep_fresh(places, held))
    }

    async fn keep_fresh(self, places: Arc<Places>, mut held: Option<Date>) -> Result<()> {
        let (own, mut pause) = (Arc::new(self), FIRST_PAUSE);
        loop {
            let this_month = TimeZone::UTC.to_datetime(jiff::Timestamp::now()).date().first_of_month();
            // Early in a month, its file may not be out yet.
            for month in [this_month, this_month.yesterday()?.first_of_month()] {
                if held >= Some(month) {
                    break;
                }
                match own.fetch(month, &places).await {
                    Ok(()) => {
                        held = Some(month);
                        tracing::info!(file = own.name(month), "fetched the database of places");
                    }
                    Err(error) => tracing::warn!(
                        file = own.name(month),
                        error = format!("{error:#}"),
                        "cannot fetch the database of places"
                    ),
                }
            }
            tokio::time::sleep(if held.is_some() { LOOK_EVERY } else { pause }).await;
            pause = LOOK_EVERY.min(pause * 2);
        }
    }

    async fn fetch(self: &Arc<Self>, month: Date, places: &Places) -> Result<()> {
        let url = format!("{}/{}.gz", self.source.as_str().trim_end_matches('/'), self.name(month));
        let http = reqwest::Client::builder().timeout(FETCH_WITHIN).build()?;
        let (mut response, mut packed) = (http.get(url).send().await?.error_for_status()?, Vec::new());
        while let Some(chunk) = response.chunk().await? {
            packed.extend_from_slice(&chunk);
            ensure!(packed.len() as u64 <= MAX_BYTES, "it is larger than 1 GiB");
        }
        let own = self.clone();
        let unpack = move || {
            let mut bytes = Vec::new();
            let mut file = flate2::read::GzDecoder::new(&packed[..]).take(MAX_BYTES);
            file.read_to_end(&mut bytes).context("it is not a whole gzip file")?;
            Reader::from_source(&bytes[..]).context("it is not in MaxMind's format")?;
            if let Err(error) = own.save(month, &bytes) {
                tracing::warn!(%error, "cannot keep the database of places, so the next start fetches it again");
            }
            anyhow::Ok(Reader::from_source(bytes)?)
        };
        places.set(tokio::task::spawn_blocking(unpack).await??);
        Ok(())
    }

    /// Replicas may share the folder, so a file appears only when it is whole.
    fn save(&self, month: Date, bytes: &[u8]) -> std::io::Result<()> {
        std::fs::create_dir_all(&self.folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(&self.folder)?;
        draft.write_all(bytes)?;
        draft.as_file().sync_all()?;
        draft.persist(self.folder.join(self.name(month)))?;
        for (_, path) in self.saved().into_iter().filter(|(other, _)| *other < month) {
            // Another replica may have been quicker.
            let _ = std::fs::remove_file(path);
        }
        Ok(())
    }

    /// Oldest first.
    fn saved(&self) -> Vec<(Date, PathBuf)> {
        let with_month = |entry: std::fs::DirEntry| {
            let name = entry.file_name().into_string().ok()?;
            let month = name.strip_prefix(&format!("dbip-{}-lite-", self.edition))?.strip_suffix(".mmdb")?;
            Some((format!("{month}-01").parse().ok()?, entry.path()))
        };
        let entries = std::fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut saved: Vec<_> = entries.filter_map(with_month).collect();
        saved.sort();
        saved
    }

    fn name(&self, month: Date) -> String {
        format!("dbip-{}-lite-{}.mmdb", self.edition, month.strftime("%Y-%m"))
    }
}
