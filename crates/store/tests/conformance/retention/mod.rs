//! No one replica's clock or flag erases clicks, and yet they do expire.

use std::time::Duration;

use firn_core::UnixMillis;
use firn_store::retention::{Agreement, Report, Reporter, Terms};
use firn_testbed::{Backend, TestStore, on_both_stores};

on_both_stores!(replicas_that_report_at_once_all_hear_of_the_longest_retention);

const HOUR: Duration = Duration::from_secs(3600);
const DAY: Duration = Duration::from_secs(24 * 3600);
const MIDNIGHT: UnixMillis = UnixMillis(20_000 * 86_400_000);

/// An installation with clicks on every day since `oldest_day`, which erases what it is told to.
struct Installation {
    agreement: Agreement,
    uptime: Duration,
    oldest_day: UnixMillis,
}

impl Installation {
    fn holding(days: u32) -> Self {
        Self { agreement: Agreement::default(), uptime: Duration::ZERO, oldest_day: MIDNIGHT - DAY * days }
    }

    /// Each replica is how many days its clock is ahead, and its retention in days.
    fn run(&mut self, hours: u32, replicas: &[(u32, u32)]) -> Terms {
        let mut terms = None;
        for _ in 0..hours {
            self.uptime += HOUR;
            for &(ahead, retention) in replicas {
                let report = Report { now: MIDNIGHT + self.uptime + DAY * ahead, retention: DAY * retention };
                let heard = self.agreement.hear(report, self.uptime, Some(self.oldest_day));
                self.oldest_day = self.oldest_day.max(terms.insert(heard).expiry.erase_before);
            }
        }
        terms.unwrap()
    }

    fn days_held(&self) -> i64 {
        ((MIDNIGHT + self.uptime).0 - self.oldest_day.0) / 86_400_000
    }
}

#[test]
fn clicks_expire_within_a_day_of_their_time() {
    let mut firn = Installation::holding(85);
    for _ in 0..24 * 30 {
        firn.run(1, &[(0, 90), (0, 90)]);
        assert!(firn.days_held() <= 91);
    }
    assert_eq!(firn.days_held(), 90);
}

#[test]
fn nothing_is_erased_or_forgotten_in_the_first_day() {
    let mut firn = Installation::holding(80);
    let terms = firn.run(23, &[(365, 1)]);
    assert_eq!((terms.keep_from, terms.expiry, firn.days_held()), (None, Default::default(), 80));
}

#[test]
fn a_wrong_replica_erases_nothing_for_as_long_as_a_right_one_has_been_heard() {
    for wrong in [(365, 90), (0, 1), (365, 1)] {
        let mut firn = Installation::holding(50);
        firn.run(48, &[(0, 90)]);
        firn.run(23, &[wrong]);
        let terms = firn.run(24 * 10, &[(0, 90), wrong]);
        assert_eq!(firn.oldest_day, MIDNIGHT - DAY * 50, "{wrong:?}");
        assert!(terms.expiry.forget_until <= MIDNIGHT + firn.uptime);
    }
}

#[test]
fn a_clock_that_stays_wrong_everywhere_erases_little_faster_than_time_passes() {
    let mut firn = Installation::holding(80);
    firn.run(48, &[(0, 90)]);
    firn.run(24 * 6, &[(365, 90)]);
    assert!((MIDNIGHT - DAY * 76..=MIDNIGHT - DAY * 73).contains(&firn.oldest_day), "{}", firn.oldest_day);
}

#[test]
fn a_shorter_retention_takes_effect_after_a_day() {
    let mut firn = Installation::holding(80);
    firn.run(48, &[(0, 90)]);
    firn.run(23, &[(0, 7)]);
    assert_eq!(firn.days_held(), 82);
    firn.run(3, &[(0, 7)]);
    assert_eq!(firn.days_held(), 7);
}

async fn replicas_that_report_at_once_all_hear_of_the_longest_retention(backend: Backend) {
    let place = TestStore::private(backend).await;
    let [mut short, mut long] = [place.open().await, place.open().await].map(Reporter::new);
    tokio::try_join!(short.report(DAY), long.report(DAY * 90)).unwrap();
    let terms = short.report(DAY).await.unwrap();
    assert_eq!((terms.longest_retention, terms.keep_from), (DAY * 90, None));
}
