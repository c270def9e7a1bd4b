//! Why a file cannot be read at all.

use std::io;

#[derive(Debug, thiserror::Error)]
pub enum FileError {
    /// Or beyond a limit, which the text names.
    #[error("{0}")]
    Malformed(String),
    /// The file can be read once `option`, a field of [`crate::Options`], says how.
    #[error("{cause}")]
    Unclear { option: &'static str, cause: String },
    #[error("line {0} begins a row that is longer than the limit of 1 MiB")]
    RowTooLong(u64),
    #[error("cannot use a working file")]
    Io(#[from] io::Error),
    /// Unwinds a reader whose caller has seen enough. Only [`crate::LinkFile::open_while`] answers with it.
    #[error("the reading was stopped")]
    Stopped,
}

impl FileError {
    pub(crate) fn unclear(option: &'static str, cause: impl Into<String>) -> Self {
        Self::Unclear { option, cause: cause.into() }
    }
}

pub(crate) fn unless_stopped(outcome: Result<(), FileError>) -> Result<(), FileError> {
    match outcome {
        Err(FileError::Stopped) => Ok(()),
        other => other,
    }
}

/// The start of a cell, which can be a megabyte long.
pub(crate) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("\"{}…\"", &text[..end]),
        None => format!("\"{text}\""),
    }
}
