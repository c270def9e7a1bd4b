//! The journal's files. Each is named for its batch, and its ending says what it is.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use bytes::Bytes;
use firn_core::stats::Shard;
use parking_lot::Mutex;

use super::format::BatchId;
use super::segment::{SEGMENT_BYTES, Segment};

/// Not yet locked and prepared, so nobody ships it.
const NEW: &str = "new";
const CLICKS: &str = "clicks";
const REJECTED: &str = "rejected";
/// By then its maker has died.
const NEW_KEPT_FOR: Duration = Duration::from_secs(3600);
/// It holds visitors' addresses, so it cannot stay for good.
const REJECTED_KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);
/// Until a process has run for this long it deletes no clicks, so that one start with a wrong clock costs none.
const CLOCK_TRUSTED_AFTER: Duration = Duration::from_secs(24 * 3600);

pub struct Folder {
    path: PathBuf,
    /// Counted afresh at each listing, since other replicas may share the folder, and adjusted in between.
    backlog: AtomicU64,
    opened_at: Instant,
    /// The buffer of the last segment that was shipped. A new one costs a page fault for every twenty clicks.
    buffer: Mutex<Vec<u8>>,
}

/// A segment that this process has locked for shipping.
pub struct Claimed {
    _lock: File,
    path: PathBuf,
    size: u64,
}

impl Folder {
    pub fn open(path: PathBuf) -> io::Result<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(&path)?;
        let folder =
            Self { path, backlog: AtomicU64::new(0), opened_at: Instant::now(), buffer: Mutex::default() };
        folder.list()?;
        match folder.new_segment(Shard::FIRST).and_then(Segment::seal) {
            // Shipping what is there may be what frees the space.
            Err(error) if !matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded) => {
                Err(error)
            }
            _ => Ok(folder),
        }
    }

    pub fn backlog(&self) -> u64 {
        self.backlog.load(Relaxed)
    }

    pub fn new_segment(&self, shard: Shard) -> io::Result<Segment> {
        let id = shard.batch_id(rand::random()).to_be_bytes();
        let (hidden, visible) = (self.path_of(id, NEW), self.path_of(id, CLICKS));
        let file = File::options().read(true).write(true).create_new(true).mode(0o600).open(&hidden)?;
        let prepare = || {
            file.lock()?;
            let segment = Segment::prepare(file, visible.clone())?;
            fs::rename(&hidden, &visible)?;
            Ok(segment)
        };
        prepare().inspect_err(|_| drop(fs::remove_file(&hidden)))
    }

    pub fn seal(&self, segment: Segment) -> io::Result<()> {
        self.backlog.fetch_add(segment.seal()?, Relaxed);
        Ok(())
    }

    /// The segments that nobody is writing, oldest first. Clears away what has been kept long enough.
    pub fn list(&self) -> io::Result<Vec<BatchId>> {
        self.list_after(self.opened_at.elapsed())
    }

    fn list_after(&self, uptime: Duration) -> io::Result<Vec<BatchId>> {
        let (mut segments, mut backlog) = (Vec::new(), 0);
        for entry in fs::read_dir(&self.path)? {
            let (entry, mut id) = (entry?, BatchId::default());
            let name = entry.file_name();
            let Some((stem, ending)) = name.to_str().and_then(|name| name.split_once('.')) else { continue };
            // Another replica may have shipped it meanwhile.
            let (Ok(()), Ok(facts)) = (hex::decode_to_slice(stem, &mut id), entry.metadata()) else {
                continue;
            };
            let written = facts.modified()?;
            let age = written.elapsed().unwrap_or_default();
            match ending {
                CLICKS if facts.len() == SEGMENT_BYTES && matches!(locked(&entry.path()), Ok(None)) => {}
                CLICKS => segments.push((written, id)),
                NEW if age > NEW_KEPT_FOR => drop(fs::remove_file(entry.path())),
                REJECTED if age > REJECTED_KEPT_FOR && uptime >= CLOCK_TRUSTED_AFTER => {
                    drop(fs::remove_file(entry.path()))
                }
                _ => {}
            }
            backlog += sealed_bytes(facts.len());
        }
        self.backlog.store(backlog, Relaxed);
        segments.sort_unstable();
        Ok(segments.into_iter().map(|(_, id)| id).collect())
    }

    /// With its bytes. `None` if a live process holds the segment, or has shipped it.
    pub fn claim(&self, id: BatchId) -> io::Result<Option<(Claimed, Vec<u8>)>> {
        let path = self.path_of(id, CLICKS);
        let Some(mut file) = locked(&path)? else { return Ok(None) };
        let mut bytes = std::mem::take(&mut *self.buffer.lock());
        bytes.clear();
        bytes.reserve(SEGMENT_BYTES as usize);
        file.read_to_end(&mut bytes)?;
        Ok(Some((Claimed { _lock: file, path, size: bytes.len() as u64 }, bytes)))
    }

    /// Takes back what [`Folder::claim`] read, unless the bus still holds it.
    pub fn reuse(&self, bytes: Bytes) {
        if bytes.is_unique() {
            *self.buffer.lock() = bytes.into();
        }
    }

    pub fn delete(&self, segment: Claimed) -> io::Result<()> {
        unless_gone(fs::remove_file(&segment.path))?;
        let less = |backlog: u64| Some(backlog.saturating_sub(sealed_bytes(segment.size)));
        let _ = self.backlog.try_update(Relaxed, Relaxed, less);
        Ok(())
    }

    fn path_of(&self, id: BatchId, ending: &str) -> PathBuf {
        self.path.join(hex::encode(id)).with_extension(ending)
    }
}

impl Claimed {
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// It stays in the backlog, so that somebody notices.
    pub fn set_aside(self) -> io::Result<()> {
        unless_gone(fs::rename(&self.path, self.path.with_extension(REJECTED))).map(drop)
    }
}

/// `None` if it is held or gone.
fn locked(path: &Path) -> io::Result<Option<File>> {
    let Some(file) = unless_gone(File::open(path))? else { return Ok(None) };
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

fn sealed_bytes(size: u64) -> u64 {
    if size == SEGMENT_BYTES { 0 } else { size }
}

fn unless_gone<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn an_old_rejected_segment_is_deleted_only_by_a_process_that_has_run_for_a_day() {
        let place = tempfile::tempdir().unwrap();
        let segment = place.path().join("a".repeat(32)).with_extension(REJECTED);
        File::create(&segment).unwrap().set_modified(SystemTime::now() - REJECTED_KEPT_FOR * 12).unwrap();
        let folder = Folder::open(place.path().into()).unwrap();
        assert!(segment.exists());
        folder.list_after(CLOCK_TRUSTED_AFTER).unwrap();
        assert!(!segment.exists());
    }
}
