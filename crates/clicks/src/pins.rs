//! A backup pins what it is reading, so that none of it is deleted. A pin holds only what counted when its backup
//! began, so even backups that overlap without end let everything go in time.

use std::time::Duration;

use firn_core::UnixMillis;
use serde::{Deserialize, Serialize};

use crate::manifest::Manifest;

/// Unless it is renewed.
pub(crate) const PIN_LASTS: Duration = Duration::from_secs(600);

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Pin {
    pub backup: i64,
    pub since: UnixMillis,
    pub until: UnixMillis,
    /// The manifest's, when the backup began.
    pub first_day: u32,
}

impl Manifest {
    /// Adds or renews it, and clears away those that have lapsed.
    pub fn pin(&mut self, pin: Pin, now: UnixMillis) {
        self.pins.retain(|other| other.backup != pin.backup && is_live(other.until, now));
        self.pins.push(pin);
        if !is_live(self.pinned_until, now) || self.pinned_until < pin.until {
            self.pinned_until = pin.until;
        }
    }

    pub fn unpin(&mut self, pin: &Pin) {
        self.pins.retain(|other| other.backup != pin.backup);
        if self.pinned_until == pin.until {
            self.pinned_until = self.pins.iter().map(|other| other.until).max().unwrap_or_default();
        }
    }

    /// Whether a backup may still read the raw clicks of this day.
    pub fn pins_day(&self, day: u32, now: UnixMillis) -> bool {
        self.is_pinned(now, |pin| pin.first_day <= day)
    }

    /// Whether a backup may still read a run that counted until `time`.
    pub fn pins_run_of(&self, time: UnixMillis, now: UnixMillis) -> bool {
        self.is_pinned(now, |pin| pin.since <= time)
    }

    fn is_pinned(&self, now: UnixMillis, holds: impl Fn(&Pin) -> bool) -> bool {
        // An older program's backup does not say what it reads.
        let is_unexplained = self.pins.iter().all(|pin| pin.until != self.pinned_until);
        (is_unexplained && is_live(self.pinned_until, now))
            || self.pins.iter().any(|pin| is_live(pin.until, now) && holds(pin))
    }
}

/// A pin from far ahead was made by a wild clock.
fn is_live(until: UnixMillis, now: UnixMillis) -> bool {
    now < until && until < now + PIN_LASTS * 6
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: UnixMillis = UnixMillis(1_800_000_000_000);

    fn pin(backup: i64, since: UnixMillis, first_day: u32) -> Pin {
        Pin { backup, since, until: since + PIN_LASTS, first_day }
    }

    #[test]
    fn overlapping_backups_hold_only_what_each_began_with() {
        let (mut manifest, later) = (Manifest::default(), NOW + PIN_LASTS / 2);
        let (first, second) = (pin(1, NOW, 10), pin(2, later, 11));
        manifest.pin(first, NOW);
        manifest.pin(second, later);
        assert!(manifest.pins_day(10, later) && manifest.pins_run_of(NOW, later));
        manifest.unpin(&first);
        assert!(!manifest.pins_day(10, later) && !manifest.pins_run_of(NOW, later));
        assert!(manifest.pins_day(11, later) && manifest.pins_run_of(later, later));
        manifest.unpin(&second);
        assert!(!manifest.pins_day(11, later));
    }

    #[test]
    fn an_older_programs_pin_holds_everything_and_a_wild_clocks_nothing() {
        assert!(Manifest { pinned_until: NOW + PIN_LASTS, ..Manifest::default() }.pins_day(0, NOW));
        let (mut manifest, wild) = (Manifest::default(), NOW + PIN_LASTS * 1000);
        manifest.pin(pin(1, wild, 0), wild);
        assert!(!manifest.pins_day(0, NOW));
    }
}
