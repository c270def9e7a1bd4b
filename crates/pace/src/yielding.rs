//! Long work offers the core to others as it goes.

use std::cell::Cell;
use std::time::{Duration, Instant};

const SHORTEST_TURN: Duration = Duration::from_micros(60);
/// Reached only when the whole process was paused.
const LONGEST_TURN: Duration = Duration::from_millis(50);
const STEPS_A_LOOK: u32 = 256;

thread_local! {
    static TURN_ENDS: Cell<Option<Instant>> = const { Cell::new(None) };
    static STEPS: Cell<u32> = const { Cell::new(0) };
}

/// Offers the core to other threads, if this one has had its turn.
pub fn give_way() {
    let began = Instant::now();
    if TURN_ENDS.get() <= Some(began) {
        std::thread::yield_now();
        let back = Instant::now();
        TURN_ENDS.set(Some(back + turn_after(back - began)));
    }
}

/// [`give_way`], for a step of work that is too small to be worth a look at the clock.
#[inline]
pub fn step() {
    if STEPS.replace(STEPS.get().wrapping_add(1)).is_multiple_of(STEPS_A_LOOK) {
        give_way();
    }
}

/// A [`step`] within an expression, such as a sort's key.
#[inline]
pub fn stepped<T>(value: T) -> T {
    step();
    value
}

/// The longer the others kept the core, the longer this thread may, so that it can always have a third of it.
fn turn_after(waited: Duration) -> Duration {
    (waited / 2).clamp(SHORTEST_TURN, LONGEST_TURN)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_keeps_a_third_of_a_saturated_core_and_a_pause_earns_it_no_more() {
        assert_eq!(turn_after(Duration::ZERO), SHORTEST_TURN);
        assert_eq!(turn_after(Duration::from_millis(8)), Duration::from_millis(4));
        assert_eq!(turn_after(Duration::from_secs(60)), LONGEST_TURN);
    }
}
