//! Keeps what a process holds close to what it uses.

use libmimalloc_sys::{mi_option_set_default, mi_option_t};

/// For how many milliseconds mimalloc holds what was freed. The bindings have no name for it.
const PURGE_DELAY: mi_option_t = 15;

/// Call it before there is a second thread.
pub(crate) fn hold_little() {
    // The allocator asks for huge pages, which hold half as much memory again as is in use.
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(true);
    // With any delay, the buffers of a flush of clicks are still held when the next one makes its own.
    #[expect(unsafe_code, reason = "mimalloc has no safe way to set an option")]
    // SAFETY: it stores a number, which no other thread reads yet.
    unsafe {
        mi_option_set_default(PURGE_DELAY, 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[expect(unsafe_code, reason = "mimalloc has no safe way to read an option")]
    fn the_option_with_this_number_is_the_delay_of_a_second() {
        // SAFETY: no test sets an option.
        assert_eq!(unsafe { libmimalloc_sys::mi_option_get(PURGE_DELAY) }, 1000);
    }
}
