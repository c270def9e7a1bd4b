//! The data folder. Only one server at a time may use its SQLite files.

use std::fs::{DirBuilder, File, TryLockError};
use std::path::Path;

use anyhow::{Context, Result, bail};

/// Held for as long as it lives. The system lets go of it when the process dies, however that happens.
pub struct FolderLock(#[expect(dead_code, reason = "held for its lock")] File);

/// Creates the folder, for its owner alone, if it is not there.
pub fn create(folder: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).with_context(|| unwritable(folder))
}

pub fn lock(folder: &Path) -> Result<FolderLock> {
    create(folder)?;
    let file = File::create(folder.join("firn.lock")).with_context(|| unwritable(folder))?;
    match file.try_lock() {
        Ok(()) => Ok(FolderLock(file)),
        Err(TryLockError::WouldBlock) => bail!(
            "the data folder {} is in use by another Firn server: stop that one, or choose another --data-dir",
            folder.display()
        ),
        Err(TryLockError::Error(error)) => {
            Err(error).with_context(|| format!("cannot lock the data folder {}", folder.display()))
        }
    }
}

fn unwritable(folder: &Path) -> String {
    format!("cannot write to the data folder {} (--data-dir)", folder.display())
}
