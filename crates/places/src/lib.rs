//! Where a visitor is, from a database in MaxMind's format. It is read again when the file changes.

pub mod db_ip;

use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context as _, Result};
use arc_swap::ArcSwapOption;
use maxminddb::{PathElement, Reader, path};
use parking_lot::Mutex;

const LOOK_EVERY: Duration = Duration::from_secs(2);
/// How many decoded records are remembered. Decoding one costs many times more than finding it.
const REMEMBERED: usize = 1 << 14;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Place {
    /// An ISO 3166 code of two capital letters.
    pub country: Option<Arc<str>>,
    /// Its English name.
    pub city: Option<Arc<str>>,
}

/// With no database, every place is unknown.
#[derive(Default)]
pub struct Places(ArcSwapOption<Database>);

struct Database {
    reader: Reader<Vec<u8>>,
    /// By the record's offset, each in the one slot that its offset picks.
    decoded: Box<[Slot]>,
}

type Slot = Mutex<Option<(usize, Place)>>;

impl Places {
    /// Also answers with the task that reads the file again when it changes. If it goes bad, the last good copy stays.
    pub async fn open(path: PathBuf) -> Result<(Arc<Self>, impl Future<Output = Result<()>>)> {
        let (places, seen) = (Arc::new(Self::default()), version_of(&path));
        places.load(&path).await?;
        Ok((places.clone(), places.follow(path, seen)))
    }

    pub fn locate(&self, address: IpAddr) -> Place {
        self.0.load().as_ref().and_then(|database| database.locate(address)).unwrap_or_default()
    }

    async fn load(&self, path: &Path) -> Result<()> {
        let file = path.to_owned();
        let reader =
            tokio::task::spawn_blocking(|| Reader::open_readfile(file)).await?.with_context(|| {
                format!(
                    "--geoip: cannot read {} as a MaxMind database (an unpacked .mmdb file)",
                    path.display()
                )
            })?;
        self.set(reader);
        Ok(())
    }

    fn set(&self, reader: Reader<Vec<u8>>) {
        let decoded = (0..REMEMBERED).map(|_| Mutex::default()).collect();
        self.0.store(Some(Arc::new(Database { reader, decoded })));
    }

    async fn follow(self: Arc<Self>, path: PathBuf, mut seen: Option<(SystemTime, u64)>) -> Result<()> {
        loop {
            tokio::time::sleep(LOOK_EVERY).await;
            let found = version_of(&path);
            if std::mem::replace(&mut seen, found) == found {
                continue;
            }
            match self.load(&path).await {
                Ok(()) => tracing::info!(path = %path.display(), "read the changed database of places"),
                Err(error) => {
                    tracing::warn!(error = format!("{error:#}"), "keeping the last database of places")
                }
            }
        }
    }
}

impl Database {
    fn locate(&self, address: IpAddr) -> Option<Place> {
        let found = self.reader.lookup(address.to_canonical()).ok()?;
        let offset = found.offset()?;
        let mut slot = self.decoded[offset % REMEMBERED].lock();
        if let Some((_, place)) = slot.as_ref().filter(|(held, _)| *held == offset) {
            return Some(place.clone());
        }
        let text = |path: &[PathElement<'_>]| found.decode_path::<&str>(path).ok().flatten();
        // MaxMind and DB-IP nest their fields. IPinfo and others keep them flat.
        let country = text(&path!["country", "iso_code"])
            .or_else(|| text(&path!["country_code"]))
            .or_else(|| text(&path!["country"]));
        let city = text(&path!["city", "names", "en"]).or_else(|| text(&path!["city"]));
        let place = Place {
            country: country.filter(|code| code.len() == 2).map(|code| code.to_ascii_uppercase().into()),
            city: city.filter(|name| !name.is_empty()).map(Arc::from),
        };
        *slot = Some((offset, place.clone()));
        Some(place)
    }
}

fn version_of(path: &Path) -> Option<(SystemTime, u64)> {
    let file = std::fs::metadata(path).ok()?;
    Some((file.modified().ok()?, file.len()))
}
