//! Takes a request's body into a file with no name, which the system removes however the process ends.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use actix_web::http::StatusCode;
use actix_web::{HttpMessage, HttpRequest, web};
use bytes::Bytes;
use firn_access::Turn;
use firn_api::admission::unless_abandoned;
use firn_api::{Problem, announced_length};
use firn_import::{LinkFile, Options};
use firn_runtime::Context;
use futures_util::StreamExt;
use tokio::io::AsyncWriteExt;

use super::problems::no_room;
use crate::import::ImportError;

const SILENCE: Duration = Duration::from_secs(120);
const MAX_BYTES: u64 = 4 << 30;
/// The journal and the store may be on this disk, so uploads leave them this much, or half of a smaller disk.
const SPARE_BYTES: u64 = 256 << 20;
/// Other uploads fill the disk too, so it is looked at again after this much.
const STRETCH: u64 = 4 << 20;

pub(super) struct Upload {
    file: tokio::fs::File,
    folder: PathBuf,
}

impl Upload {
    /// Refuses what the request's head shows to be hopeless. It writes nothing yet.
    pub(super) fn prepare(context: &Context, request: &HttpRequest) -> Result<Self, Problem> {
        refuse_form(request)?;
        // The data folder comes first, since the temporary one is often memory.
        let in_folder = |folder: PathBuf| tempfile::tempfile_in(&folder).map(|file| (file, folder));
        let (file, folder) = in_folder(context.settings.storage.data_dir.clone())
            .or_else(|_| in_folder(std::env::temp_dir()))
            .map_err(no_room)?;
        let upload = Self { file: file.into(), folder };
        upload.require_room(0, announced_length(request).unwrap_or(0)).map(|()| upload)
    }

    fn require_room(&self, written: u64, more: u64) -> Result<(), Problem> {
        let disk = rustix::fs::fstatvfs(&self.file).map_err(|error| no_room(error.into()))?;
        let [size, free] = [disk.f_blocks, disk.f_bavail].map(|blocks| blocks.saturating_mul(disk.f_frsize));
        check_room(written, more, free.saturating_sub(SPARE_BYTES.min(size / 2)))
    }

    pub(super) async fn receive(&mut self, mut body: web::Payload) -> Result<(), Problem> {
        let mut written = 0;
        while let Some(chunk) = next_chunk(&mut body).await? {
            let length = chunk.len() as u64;
            if written % STRETCH + length > STRETCH || written % STRETCH == 0 {
                self.require_room(written, length)?;
            }
            self.file.write_all(&chunk).await.map_err(no_room)?;
            written += length;
        }
        self.file.flush().await.map_err(no_room)
    }

    /// With the folder for working files.
    pub(super) async fn into_parts(self) -> (std::fs::File, PathBuf) {
        (self.file.into_std().await, self.folder)
    }

    /// If this is dropped, the reading stops at the next row, and keeps the turns until then.
    pub(super) async fn survey(
        self,
        options: Options,
        turns: [Turn; 2],
    ) -> Result<(LinkFile, [Turn; 2]), Problem> {
        let ((file, folder), waiting) = (self.into_parts().await, Arc::new(()));
        let caller = Arc::downgrade(&waiting);
        let surveyed = tokio::task::spawn_blocking(move || {
            LinkFile::open_while(file, options, &folder, &|| caller.strong_count() > 0)
                .map(|file| (file, turns))
        });
        // A damaged workbook can make its library panic.
        let surveyed =
            surveyed.await.map_err(|error| Problem::malformed("the file is damaged").logging(&error))?;
        Ok(surveyed.map_err(ImportError::File)?)
    }
}

/// For a file that is small enough not to need the disk.
pub(super) async fn into_memory(
    request: &HttpRequest,
    mut body: web::Payload,
    limit: usize,
) -> Result<Bytes, Problem> {
    refuse_form(request)?;
    let too_large = || {
        Problem::too_large(format!("the file holds at most {} MiB: send a smaller one", limit >> 20))
            .in_field("body")
    };
    if announced_length(request).is_some_and(|length| length > limit as u64) {
        return Err(too_large());
    }
    let mut file = Vec::new();
    while let Some(chunk) = unless_abandoned(request, next_chunk(&mut body)).await? {
        if file.len() + chunk.len() > limit {
            return Err(too_large());
        }
        file.extend_from_slice(&chunk);
    }
    Ok(file.into())
}

fn refuse_form(request: &HttpRequest) -> Result<(), Problem> {
    if !request.content_type().starts_with("multipart/") {
        return Ok(());
    }
    let detail = "send the file itself as the body, as `curl --data-binary @FILE` does, and not a form";
    Err(Problem::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "not_a_file", detail))
}

async fn next_chunk(body: &mut web::Payload) -> Result<Option<Bytes>, Problem> {
    let chunk = tokio::time::timeout(SILENCE, body.next()).await.map_err(|_| {
        let detail = format!("no more of the file arrived for {} seconds", SILENCE.as_secs());
        Problem::new(StatusCode::REQUEST_TIMEOUT, "slow_body", detail)
    })?;
    chunk.transpose().map_err(|error| Problem::malformed(format!("the body was cut short: {error}")))
}

fn check_room(written: u64, more: u64, room: u64) -> Result<(), Problem> {
    let cause = if written.saturating_add(more) > MAX_BYTES {
        format!("a file holds at most {} GiB: split it", MAX_BYTES >> 30)
    } else if more > room {
        format!(
            "the server's disk has room for a file of {} MiB: split it, or make room",
            (written + room) >> 20
        )
    } else {
        return Ok(());
    };
    Err(Problem::too_large(cause).in_field("body"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_must_fit_both_the_limit_and_the_disk() {
        let detail = |written, more, room| check_room(written, more, room).unwrap_err().report().detail;
        assert!(check_room(MAX_BYTES - 1, 1, 1).is_ok());
        assert!(detail(MAX_BYTES, 1, u64::MAX).contains("at most 4 GiB"));
        assert!(detail(1 << 20, 5 << 20, 2 << 20).contains("room for a file of 3 MiB"));
    }
}
