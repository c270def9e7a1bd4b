//! Takes a request's body into a file with no name, which the system removes however the process ends.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use actix_web::http::StatusCode;
use actix_web::{HttpMessage, HttpRequest, web};
use firn_import::{FileError, LinkFile, Options};
use firn_runtime::{Context, Problem};
use futures_util::StreamExt;
use tokio::io::AsyncWriteExt;

const SILENCE: Duration = Duration::from_secs(120);

pub(super) struct Upload {
    file: File,
    folder: PathBuf,
}

pub(super) async fn receive(
    context: &Context,
    request: &HttpRequest,
    mut body: web::Payload,
) -> Result<Upload, Problem> {
    if request.content_type().starts_with("multipart/") {
        let detail = "send the file itself as the body, as `curl --data-binary @FILE` does, and not a form";
        return Err(Problem::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "not_a_file", detail));
    }
    // The data folder comes first, since the temporary one is often memory.
    let in_folder = |folder: PathBuf| tempfile::tempfile_in(&folder).map(|file| (file, folder));
    let (file, folder) = in_folder(context.settings.storage.data_dir.clone())
        .or_else(|_| in_folder(std::env::temp_dir()))
        .map_err(no_room)?;
    let mut file = tokio::fs::File::from_std(file);
    while let Some(chunk) = tokio::time::timeout(SILENCE, body.next()).await.map_err(|_| {
        let detail = format!("no more of the file arrived for {} seconds", SILENCE.as_secs());
        Problem::new(StatusCode::REQUEST_TIMEOUT, "slow_body", detail)
    })? {
        let chunk = chunk.map_err(|error| Problem::malformed(format!("the body was cut short: {error}")))?;
        file.write_all(&chunk).await.map_err(no_room)?;
    }
    file.flush().await.map_err(no_room)?;
    Ok(Upload { file: file.into_std().await, folder })
}

impl Upload {
    pub(super) async fn survey(self, options: Options) -> Result<LinkFile, Problem> {
        let surveyed = tokio::task::spawn_blocking(move || LinkFile::open(self.file, options, &self.folder));
        // A damaged workbook can make its library panic.
        let surveyed =
            surveyed.await.map_err(|error| Problem::malformed("the file is damaged").logging(&error))?;
        surveyed.map_err(unreadable)
    }
}

pub(super) fn unreadable(error: FileError) -> Problem {
    match error {
        FileError::Malformed(cause) => Problem::malformed(cause).in_field("body"),
        FileError::Unclear { option, cause } => Problem::invalid(option, cause).with_code("unclear_file"),
        FileError::RowTooLong(_) => Problem::too_large(error.to_string()).in_field("body"),
        FileError::Io(error) => no_room(error),
        FileError::Stopped => Problem::internal(&error),
    }
}

fn no_room(error: io::Error) -> Problem {
    let detail = format!("the server cannot keep the file on its disk while it reads it ({})", error.kind());
    Problem::unavailable("no_room", detail).logging(&error)
}
