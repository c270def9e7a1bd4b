//! Which times intake believes. A process's own clock and retention can widen that span, and never narrow it.

use std::time::Duration;

use firn_core::UnixMillis;
use firn_store::retention::Terms;

use crate::DAY;

/// The start of 2020. A click from before Firn existed has a clock that was never set, and is not late.
const UNSET_CLOCKS_END: UnixMillis = UnixMillis(1_577_836_800_000);

#[derive(Clone, Copy)]
pub(super) struct Window {
    oldest: UnixMillis,
    newest: UnixMillis,
    /// Whether the replicas agree that what is older has expired.
    is_settled: bool,
    /// Until when every replica would take a copy of a batch that comes now.
    pub remember_until: UnixMillis,
}

impl Window {
    /// With no `terms`, this process is the only one that has a say.
    pub fn at(now: UnixMillis, retention: Duration, terms: Option<Terms>) -> Self {
        let own = now - retention;
        let keep_from = terms.map_or(Some(own), |terms| terms.keep_from);
        let newest = terms.map_or(now, |terms| terms.latest_clock.max(now));
        let longest = terms.map_or(retention, |terms| terms.longest_retention.max(retention));
        Self {
            oldest: keep_from.unwrap_or(own).min(own).max(UNSET_CLOCKS_END).min(newest),
            newest,
            is_settled: keep_from.is_some(),
            remember_until: newest + longest + DAY * 2,
        }
    }

    pub fn expired_before(&self) -> Option<UnixMillis> {
        self.is_settled.then_some(self.oldest)
    }

    pub fn has_expired(&self, at: UnixMillis) -> bool {
        self.is_settled && (UNSET_CLOCKS_END..self.oldest).contains(&at)
    }

    /// A wild clock must not hide a click in the future, or stretch all time back to 1970.
    pub fn place(&self, at: UnixMillis) -> UnixMillis {
        if at < UNSET_CLOCKS_END || self.has_expired(at) { self.oldest } else { at.min(self.newest) }
    }
}

#[cfg(test)]
mod tests {
    use firn_store::clicks::Expiry;

    use super::*;

    const NOW: UnixMillis = UnixMillis(1_800_000_000_000);

    fn terms(keep_from: Option<UnixMillis>) -> Option<Terms> {
        Some(Terms { keep_from, latest_clock: NOW, longest_retention: DAY * 90, expiry: Expiry::default() })
    }

    #[test]
    fn a_wrong_clock_or_retention_neither_refuses_a_click_nor_moves_it() {
        let wrong =
            [(NOW + DAY * 365, DAY * 90), (NOW - DAY * 365, DAY * 90), (UnixMillis(0), DAY * 90), (NOW, DAY)];
        for (now, retention) in wrong {
            for keep_from in [None, Some(NOW - DAY * 90)] {
                let window = Window::at(now, retention, terms(keep_from));
                for at in [NOW, NOW - DAY * 89] {
                    assert!(
                        !window.has_expired(at) && window.place(at) == at,
                        "{now} {retention:?} {keep_from:?}"
                    );
                }
                assert!(window.remember_until > NOW + DAY * 90);
            }
        }
    }

    #[test]
    fn a_click_expires_only_when_all_agree() {
        let has_expired =
            |retention, keep_from| Window::at(NOW, retention, terms(keep_from)).has_expired(NOW - DAY * 91);
        assert!(has_expired(DAY * 90, Some(NOW - DAY * 90)));
        assert!(!has_expired(DAY * 90, None));
        assert!(!has_expired(DAY * 92, Some(NOW - DAY * 90)));
    }
}
