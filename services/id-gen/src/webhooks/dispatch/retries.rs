//! When a failed delivery is tried again. Attempts are counted rather than timed, so a wrong clock turns nothing off.

use std::time::Duration;

use firn_core::UnixMillis;
use firn_store::webhooks::Failing;

use crate::webhooks::courier::Attempt;

/// In seconds. The last one repeats.
const PAUSES: [u64; 9] = [5, 10, 30, 60, 120, 300, 600, 1800, 3600];
const LONGEST_PAUSE: Duration = Duration::from_secs(PAUSES[PAUSES.len() - 1]);
/// About three days.
pub(super) const MAX_ATTEMPTS: u32 = 80;

pub(super) fn after(before: Option<&Failing>, Attempt { delivery, retry_after }: &Attempt) -> Failing {
    let attempts = before.map_or(0, |before| before.attempts) + 1;
    let pause =
        pause_after(attempts).mul_f64(rand::random_range(0.9..1.0)).max(retry_after.unwrap_or_default());
    Failing {
        attempts,
        since: before.map_or(delivery.at, |before| before.since),
        retry_at: UnixMillis::now() + pause.min(LONGEST_PAUSE),
        cause: delivery
            .status
            .map_or_else(|| delivery.detail.clone(), |status| format!("it answered {status}")),
    }
}

fn pause_after(attempts: u32) -> Duration {
    Duration::from_secs(PAUSES[(attempts as usize).clamp(1, PAUSES.len()) - 1])
}

/// A time from far ahead was written by a wild clock.
pub(super) fn time_left(failing: Option<&Failing>) -> Duration {
    let left = failing.and_then(|failing| u64::try_from(failing.retry_at.0 - UnixMillis::now().0).ok());
    left.map(Duration::from_millis).filter(|left| *left <= LONGEST_PAUSE * 2).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn attempts_go_on_for_about_three_days() {
        let hours = (1..MAX_ATTEMPTS).map(pause_after).sum::<Duration>().as_secs() / 3600;
        assert_eq!(hours, 71);
    }
}
