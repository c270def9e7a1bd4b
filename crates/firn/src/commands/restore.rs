//! `firn restore`.

use std::fs::File;
use std::io;
use std::path::PathBuf;

use anyhow::{Context, Result};
use firn_core::UnixMillis;
use firn_runtime::backends::open_store;
use firn_runtime::data_folder;
use firn_runtime::settings::StorageSettings;
use firn_store::backup::Verified;

use crate::output::Output;

#[derive(clap::Args)]
pub struct Restore {
    /// What `firn backup` wrote. - is standard input
    file: PathBuf,

    /// Only check that the backup is whole
    #[arg(long)]
    check: bool,

    #[command(flatten)]
    storage: StorageSettings,

    #[command(flatten)]
    output: Output,
}

impl Restore {
    pub async fn run(self) -> Result<()> {
        let file = self.open().with_context(|| format!("cannot read {}", self.file.display()))?;
        let backup = Verified::read(file).context("nothing was changed")?;
        let contents = backup.contents();
        if !self.check {
            let _lock = self
                .storage
                .store
                .is_none()
                .then(|| data_folder::lock(&self.storage.data_dir))
                .transpose()?;
            backup.restore(&open_store(&self.storage).await?, UnixMillis::now()).await?;
        }
        let done = if self.check { "The backup is whole, with" } else { "Restored" };
        self.output.show(&contents, |contents| {
            format!("{done} {} of {}.", super::backup::listed(contents), contents.created_at)
        })
    }

    /// A backup is read twice, so what comes through a pipe is copied first.
    fn open(&self) -> io::Result<File> {
        let mut pipe: Box<dyn io::Read> = if self.file.as_os_str() == "-" {
            Box::new(io::stdin())
        } else if self.file.metadata()?.is_file() {
            return File::open(&self.file);
        } else {
            Box::new(File::open(&self.file)?)
        };
        let mut copy = tempfile::tempfile()?;
        io::copy(&mut pipe, &mut copy).map(|_| copy)
    }
}
