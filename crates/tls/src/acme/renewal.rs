//! When a certificate is renewed: in the window that its authority advises, or else after two thirds of its life.

use std::collections::HashMap;
use std::ops::Range;
use std::time::Duration;

use firn_core::UnixMillis;
use parking_lot::Mutex;

use super::authority::Authority;
use crate::certificate::Certificate;

const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(3600);

/// The last advice for each name.
#[derive(Default)]
pub(super) struct Renewals(Mutex<HashMap<String, Advice>>);

#[derive(Clone, Copy)]
struct Advice {
    issued_at: UnixMillis,
    renew_at: Option<UnixMillis>,
    good_until: UnixMillis,
}

impl Renewals {
    /// `None` if the certificate is due. Otherwise, when to ask this again.
    pub async fn not_before(
        &self,
        authority: &Authority,
        name: &str,
        certificate: &Certificate,
        issued_at: UnixMillis,
    ) -> Option<UnixMillis> {
        let known = self.0.lock().get(name).copied().filter(|advice| advice.issued_at == issued_at);
        let advice = match known.filter(|advice| UnixMillis::now() < advice.good_until) {
            Some(advice) => advice,
            None => {
                let (renew_at, good_for) = match authority.renewal_window(certificate).await {
                    Ok((window, good_for)) => (Some(somewhere_in(window)), good_for.clamp(MINUTE, 24 * HOUR)),
                    Err(_) => (known.and_then(|advice| advice.renew_at), HOUR),
                };
                let advice = Advice { issued_at, renew_at, good_until: UnixMillis::now() + good_for };
                self.0.lock().insert(name.into(), advice);
                advice
            }
        };
        let due = due_at(certificate.starts_at, certificate.lifetime(), issued_at, advice.renew_at);
        (UnixMillis::now() < due).then(|| due.min(advice.good_until))
    }
}

/// At random, which spreads the authority's load.
fn somewhere_in(window: Range<UnixMillis>) -> UnixMillis {
    UnixMillis(rand::random_range(window.start.0..=window.end.0.max(window.start.0)))
}

/// Advice is followed within bounds: never so late that an outage would be fatal, nor so soon that renewals loop.
fn due_at(
    start: UnixMillis,
    life: Duration,
    issued_at: UnixMillis,
    advised: Option<UnixMillis>,
) -> UnixMillis {
    advised.unwrap_or(start + life * 2 / 3).min(start + life * 5 / 6).max(issued_at + HOUR.min(life / 3))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn advice_is_followed_but_cannot_make_renewals_loop_or_come_too_late() {
        let day = |days: u32| UnixMillis(0) + 24 * HOUR * days;
        let due = |advised| due_at(day(0), 90 * 24 * HOUR, day(0), advised);
        assert_eq!([due(None), due(Some(day(20))), due(Some(day(89)))], [day(60), day(20), day(75)]);
        assert_eq!(due(Some(day(0))), day(0) + HOUR);
    }
}
