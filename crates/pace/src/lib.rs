//! Lets long work share a core with an HTTP worker.
//!
//! Long work runs [`in_background`], on threads of lower priority, so a worker that wakes mostly takes the core at
//! once. When it does not, the kernel looks again only at its next tick, up to 4 ms later. So the work that every click
//! causes also calls [`give_way`] every few hundred microseconds.

mod yielding;

use std::sync::LazyLock;

use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinHandle;

pub use yielding::{give_way, step, stepped};

/// Beside a saturated worker, a background thread still gets a fifth of the core. With less, a busy server would fall
/// behind in storing its own clicks.
#[cfg(target_os = "linux")]
const NICENESS: i32 = 6;

/// Only its pool of blocking threads is used.
static BACKGROUND: LazyLock<Runtime> = LazyLock::new(|| {
    let mut builder = Builder::new_current_thread();
    // Elsewhere a priority belongs to the whole process.
    #[cfg(target_os = "linux")]
    if let Ok(usual) = rustix::process::getpriority_process(Some(rustix::process::getpid())) {
        // Where this is refused, the thread keeps the usual priority.
        builder.on_thread_start(move || _ = rustix::process::setpriority_process(None, usual + NICENESS));
    }
    builder.thread_name("firn-background").build().expect("a runtime with no drivers needs no resources")
});

/// Like `tokio::task::spawn_blocking`, at a lower priority. A thread that `work` starts inherits that priority.
pub fn in_background<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> JoinHandle<T> {
    BACKGROUND.spawn_blocking(|| (work(), release_freed_memory()).0)
}

/// What a job allocates is often freed on another thread, and mimalloc keeps it for this one until it is asked.
fn release_freed_memory() {
    #[expect(unsafe_code, reason = "mimalloc has no safe way to ask")]
    // SAFETY: it touches only blocks that are already free, and may be called on any thread.
    unsafe {
        libmimalloc_sys::mi_collect(false);
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[tokio::test]
    async fn background_work_has_a_lower_priority_however_deep_it_nests() {
        let priority = || rustix::process::getpriority_process(None).unwrap();
        let usual = priority();
        let (outer, nested) = in_background(move || (priority(), in_background(priority))).await.unwrap();
        assert_eq!([outer, nested.await.unwrap()], [(usual + NICENESS).min(19); 2]);
        assert_eq!(priority(), usual);
    }
}
