//! A file that a command writes. It gets its name only once it is whole, so a failure leaves the old one in place.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

pub enum Target {
    /// Only its owner can read it.
    File { draft: NamedTempFile, path: PathBuf },
    /// Standard output, a pipe or a device.
    Stream(Box<dyn Write + Send>),
}

impl Target {
    /// `-` is standard output.
    pub fn create(path: &Path) -> Result<Self> {
        if path.as_os_str() == "-" {
            return Ok(Self::Stream(Box::new(crate::output::stdout())));
        }
        let unwritable = || format!("cannot write {}", path.display());
        if path.metadata().is_ok_and(|about| !about.is_file()) {
            return Ok(Self::Stream(Box::new(File::create(path).with_context(unwritable)?)));
        }
        // A symbolic link is written through, and not replaced.
        let whole = path.canonicalize().or_else(|_| std::path::absolute(path)).with_context(unwritable)?;
        let draft = tempfile::Builder::new().prefix(".firn-").tempfile_in(whole.parent().unwrap_or(&whole));
        Ok(Self::File { draft: draft.with_context(unwritable)?, path: whole })
    }

    pub fn finish(mut self) -> Result<()> {
        self.flush()?;
        let Self::File { draft, path } = self else { return Ok(()) };
        let unwritable = || format!("cannot write {}", path.display());
        draft.as_file().sync_all().with_context(unwritable)?;
        draft.persist(&path).map(drop).with_context(unwritable)
    }

    fn writer(&mut self) -> &mut dyn Write {
        match self {
            Self::File { draft, .. } => draft,
            Self::Stream(stream) => stream,
        }
    }
}

impl Write for Target {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush()
    }
}
