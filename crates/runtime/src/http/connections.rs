//! How many connections a process holds.

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// An idle connection costs some kilobytes, so this bounds their memory.
const MAX_CONNECTIONS: u64 = 16_384;
/// Kept from connections, so that a flood of them cannot starve the journal and the store.
const RESERVED_FILES: u64 = 256;

/// Raises the limit on open files as far as it may: the usual 1,024 is there for programs that use `select`.
pub(super) fn limit(files_a_connection: u64) -> usize {
    let limit = getrlimit(Resource::Nofile);
    // Where that is refused, the present limit stands.
    let _ = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit });
    let files = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
    let connections =
        (files.saturating_sub(RESERVED_FILES).max(files / 2) / files_a_connection).min(MAX_CONNECTIONS);
    // Each port holds one place while it waits.
    connections.max(4) as usize
}
