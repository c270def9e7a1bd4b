//! `firn backup`.

use std::io::Read;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use firn_runtime::backends::open_store;
use firn_runtime::settings::StorageSettings;
use firn_store::backup::{self, Contents, Saved};

use super::export::target::Target;
use crate::output::{Output, count, harmless};

#[derive(clap::Args)]
pub struct Backup {
    /// Where to write. - is standard output
    file: PathBuf,

    #[command(flatten)]
    storage: StorageSettings,

    #[command(flatten)]
    output: Output,
}

impl Backup {
    /// It takes no lock, so the server runs on.
    pub async fn run(self) -> Result<()> {
        let folder = &self.storage.data_dir;
        // Opening would create the files, and a backup of nothing would pass for a backup.
        ensure!(
            self.storage.store.is_some() || folder.join("firn.db").exists(),
            "{} holds no Firn data: name the server's folder with --data-dir, or its store with --store",
            folder.display()
        );
        let mut target = Target::create(&self.file)?;
        if let Target::File { path, .. } = &target
            && let Ok(mut old) = std::fs::File::open(path)
        {
            let is_empty = old.read(&mut [0])? == 0;
            ensure!(
                is_empty || backup::is_backup(old),
                "{} is not a backup, and was left alone",
                path.display()
            );
        }
        let Saved { contents, left_out } =
            backup::save_readable(&open_store(&self.storage).await?, &mut target).await?;
        let to_a_file = matches!(target, Target::File { .. });
        target.finish()?;
        if to_a_file {
            self.output.show(&contents, |contents| {
                format!("Saved {} to {}.", listed(contents), self.file.display())
            })?;
        }
        left_out.iter().for_each(|record| eprintln!("left out: {}", harmless(record)));
        ensure!(
            left_out.is_empty(),
            "the backup holds everything but the records above, which this version cannot read"
        );
        Ok(())
    }
}

pub(super) fn listed(contents: &Contents) -> String {
    let counted =
        |number: u64, thing: &str| format!("{} {thing}{}", count(number), if number == 1 { "" } else { "s" });
    let Contents { links, domains, keys, .. } = *contents;
    format!(
        "{}, {}, {} and the statistics",
        counted(links, "link"),
        counted(domains, "domain"),
        counted(keys, "key")
    )
}
