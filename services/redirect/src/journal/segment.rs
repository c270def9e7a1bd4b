//! A segment that is being written: a locked, preallocated file, mapped into memory.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use memmap2::MmapMut;
use rustix::fs::FallocateFlags;
use rustix::io::Errno;

use super::{Click, format};

/// Small, because mapped pages count as memory and a segment travels as one message.
pub const SEGMENT_BYTES: u64 = 1 << 20;
const PIECE_BYTES: usize = 128 << 10;

pub struct Segment {
    map: MmapMut,
    file: File,
    path: PathBuf,
    used: usize,
}

impl Segment {
    /// `file` is new and locked, and is to be found at `path`.
    pub fn prepare(mut file: File, path: PathBuf) -> io::Result<Self> {
        // With its blocks reserved, a full disk is an error here rather than a SIGBUS in a worker.
        match rustix::fs::fallocate(&file, FallocateFlags::empty(), 0, SEGMENT_BYTES) {
            Ok(()) | Err(Errno::OPNOTSUPP) => {}
            Err(error) => return Err(error.into()),
        }
        // This puts its pages in memory. In pieces, since ext4 keeps a write's pages together and walks all of them at
        // each fault.
        let zeros = [0; PIECE_BYTES];
        (0..SEGMENT_BYTES).step_by(PIECE_BYTES).try_for_each(|_| file.write_all(&zeros))?;
        #[expect(unsafe_code, reason = "a mapping is what spares each click a system call")]
        // SAFETY: a mapping is sound while nothing else changes or shortens the file. This process has just made the
        // file and holds its lock, no Firn process touches a segment that it has not locked, and `seal` unmaps it
        // before cutting it.
        let mut map = unsafe { MmapMut::map_mut(&file) }?;
        // Spares the worker a fault every twenty clicks, on Linux 5.14 or later.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::PopulateWrite);
        map[..format::HEADER_BYTES].copy_from_slice(&format::header());
        Ok(Self { map, file, path, used: format::HEADER_BYTES })
    }

    /// The last byte is never used, so a file of the full size is one that has not been sealed.
    pub fn has_room(&self) -> bool {
        self.used + format::MAX_RECORD_BYTES < self.map.len()
    }

    pub fn append(&mut self, click: &Click<'_>) {
        self.used += format::write_record(&mut self.map[self.used..], click);
    }

    /// Cuts the file to its content, makes it read-only and lets go of its lock. Answers with its size.
    pub fn seal(self) -> io::Result<u64> {
        let Self { map, file, path, used } = self;
        drop(map);
        if used == format::HEADER_BYTES {
            return std::fs::remove_file(path).map(|()| 0);
        }
        file.set_len(used as u64)?;
        let mut permissions = file.metadata()?.permissions();
        permissions.set_readonly(true);
        // Some volumes have no modes, and nothing depends on this one.
        let _ = file.set_permissions(permissions);
        Ok(used as u64)
    }
}
