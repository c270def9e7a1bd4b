//! Spreads one report over a few threads.

use std::panic::resume_unwind;

use crate::Result;

/// While one waits for its pages, another adds its own up.
const MAX_THREADS: usize = 4;

/// Deals `items` out, `at_once` at a time. Each thread adds to a sum of its own, and few items get no further thread.
pub(crate) fn sum_in_parallel<T: Sync, S: Default + Send>(
    items: &[T],
    at_once: usize,
    add: impl Fn(&mut S, &[T]) -> Result<()> + Sync,
) -> Result<Vec<S>> {
    let threads = (items.len() / at_once).clamp(1, MAX_THREADS);
    // In a fixed order, so that the same report gives the same answer even where rare values are dropped.
    let share = |thread| {
        let mut sum = S::default();
        items.chunks(at_once).skip(thread).step_by(threads).try_for_each(|some| add(&mut sum, some))?;
        Ok(sum)
    };
    std::thread::scope(|scope| {
        let others: Vec<_> = (1..threads).map(|thread| scope.spawn(move || share(thread))).collect();
        let own = share(0);
        let others =
            others.into_iter().map(|other| other.join().unwrap_or_else(|panic| resume_unwind(panic)));
        [own].into_iter().chain(others).collect()
    })
}
