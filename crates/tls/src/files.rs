//! One certificate that the operator keeps in files. They are read again when they change.

use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::Certificates;
use crate::certificate::Certificate;

const LOOK_EVERY: Duration = Duration::from_secs(1);

pub struct CertificateFiles {
    chain: PathBuf,
    key: PathBuf,
    certificates: Arc<Certificates>,
    /// Contents are compared, since tools that renew often swap a link or keep a file's time.
    seen: [Vec<u8>; 2],
}

impl CertificateFiles {
    pub async fn open(chain: PathBuf, key: PathBuf, certificates: Arc<Certificates>) -> Result<Self> {
        let mut files = Self { chain, key, certificates, seen: [vec![0], vec![0]] };
        files.load().await.map(|_| files)
    }

    /// While the files are missing or do not match, as in the middle of a renewal, the last good pair stays.
    pub async fn follow(mut self) -> Infallible {
        let mut complaint = None;
        loop {
            tokio::time::sleep(LOOK_EVERY).await;
            match self.load().await.map_err(|error| format!("{error:#}")) {
                Ok(false) => {}
                Ok(true) => {
                    complaint = None;
                    tracing::info!("read the changed certificate");
                }
                Err(error) if complaint.as_ref() == Some(&error) => {}
                Err(error) => tracing::warn!(error = complaint.insert(error), "keeping the last certificate"),
            }
        }
    }

    /// Answers whether they had changed.
    async fn load(&mut self) -> Result<bool> {
        let found = [read("--tls-cert", &self.chain).await?, read("--tls-key", &self.key).await?];
        if found == self.seen {
            return Ok(false);
        }
        let certificate = Certificate::from_pem(&found[0], &found[1]).with_context(|| {
            format!("cannot use --tls-cert {} with --tls-key {}", self.chain.display(), self.key.display())
        })?;
        self.certificates.held.write().for_all = Some(certificate);
        self.seen = found;
        Ok(true)
    }
}

async fn read(flag: &str, path: &Path) -> Result<Vec<u8>> {
    tokio::fs::read(path).await.with_context(|| format!("{flag}: cannot read {}", path.display()))
}
