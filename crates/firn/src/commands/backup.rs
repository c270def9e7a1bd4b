//! `firn backup`.

use std::io::Read;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use firn_runtime::backends::open_store;
use firn_runtime::settings::StorageSettings;
use firn_store::backup::{self, Contents, Saved};

use super::export::target::Target;
use crate::output::{Output, count, harmless};

/// In UTC, so the names sort by age.
const NAME_IN_FOLDER: &str = "firn-%Y%m%dT%H%M%SZ.backup";

#[derive(clap::Args)]
pub struct Backup {
    /// Where to write. - is standard output. In a folder, the file is named for the time
    file: PathBuf,

    /// In a folder: how many backups to keep. Older ones are deleted once the new one is whole [default: all]
    #[arg(long, value_name = "N")]
    keep: Option<NonZeroUsize>,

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
        let is_folder = self.file.is_dir();
        ensure!(
            is_folder || self.keep.is_none(),
            "--keep needs a folder, and {} is none",
            self.file.display()
        );
        let name = jiff::Timestamp::now().strftime(NAME_IN_FOLDER).to_string();
        let file = if is_folder { self.file.join(name) } else { self.file.clone() };
        let mut target = Target::create(&file)?;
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
            self.output
                .show(&contents, |contents| format!("Saved {} to {}.", listed(contents), file.display()))?;
        }
        left_out.iter().for_each(|record| eprintln!("left out: {}", harmless(record)));
        ensure!(
            left_out.is_empty(),
            "the backup holds everything but the records above, which this version cannot read"
        );
        self.keep.map_or(Ok(()), |keep| delete_older(&self.file, &file, keep.get()))
    }
}

/// It touches only files that are named as its own, and never the new one, whatever the clock says.
fn delete_older(folder: &Path, new: &Path, keep: usize) -> Result<()> {
    let mut others = Vec::new();
    for entry in std::fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))? {
        let entry = entry?;
        let is_own =
            jiff::civil::DateTime::strptime(NAME_IN_FOLDER, entry.file_name().as_encoded_bytes()).is_ok();
        others.extend((is_own && entry.path() != new).then(|| entry.path()));
    }
    others.sort();
    let delete = |path: &PathBuf| {
        std::fs::remove_file(path).with_context(|| format!("cannot delete {}", path.display()))
    };
    others.iter().rev().skip(keep - 1).try_for_each(delete)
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
