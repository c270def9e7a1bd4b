//! Backups. They go through the store's traits alone, so what either store saved, either can restore.

mod check;
mod format;
mod restore;
mod save;

use std::io;

pub use format::{Contents, is_backup};
pub use restore::Verified;
pub use save::{Saved, save, save_readable};

use crate::StoreError;
use crate::workers::OtherLayout;

#[derive(Debug, thiserror::Error)]
pub enum BackupError {
    #[error("cannot write the backup")]
    Write(#[source] io::Error),
    #[error("this is not a Firn backup (an export of links goes in with `firn import`)")]
    NotABackup,
    #[error("the backup has format version {0}, which this Firn does not know: upgrade Firn")]
    TooNew(u32),
    #[error("the backup is cut short or damaged ({0})")]
    Damaged(String),
    #[error(
        "the store is not empty, as it holds links, or deleted ones: restore into a new data folder or keyspace. Nothing was changed"
    )]
    NotEmpty,
    #[error(
        "the link {0} was created during the restore, and the backup has that code too: purge it, and run the \
         restore again"
    )]
    CodeTaken(String),
    #[error(transparent)]
    Layout(#[from] OtherLayout),
    #[error("the store failed; run the same command again")]
    Store(#[from] StoreError),
}
