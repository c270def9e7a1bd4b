//! What the store holds for a name, and when the name may next be ordered. Servers on one store share it, and it
//! outlives restarts, so neither more replicas nor a crash loop can spend the authority's limits.

use std::time::Duration;

use firn_core::UnixMillis;
use firn_store::registry::Record;
use serde::{Deserialize, Serialize};

const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(3600);
/// After each refusal in a row. The first hour holds four tries, and Let's Encrypt allows five.
const MINUTES_AFTER_REFUSAL: [u32; 6] = [1, 5, 15, 45, 120, 360];
const REFUSALS_AN_HOUR: usize = 5;
const FIRST_PAUSE_IN_OUTAGE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE_IN_OUTAGE: Duration = Duration::from_secs(600);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Stored {
    pub name: String,
    pub issued: Option<Issued>,
    /// While a server is ordering: when the others may take it for dead.
    pub ordering_until: Option<UnixMillis>,
    /// What any server answers to the authority's visit, which begins with its token.
    pub proof: Option<String>,
    pub trouble: Trouble,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Issued {
    /// The URL of its directory.
    pub authority: String,
    pub chain: String,
    pub key: String,
    pub at: UnixMillis,
}

/// The failures since the last success.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Trouble {
    pub authority: String,
    pub detail: Option<String>,
    pub retry_at: UnixMillis,
    /// The authority asked not to be called before this.
    barred_until: UnixMillis,
    /// The last few.
    refusals: Vec<UnixMillis>,
    outages: u32,
}

#[derive(Clone)]
pub(super) enum Failure {
    /// The authority did not answer, or not well. That spends none of its limits.
    Outage {
        detail: String,
        wait: Option<Duration>,
    },
    Refusal {
        detail: String,
    },
    RateLimit {
        detail: String,
        wait: Option<Duration>,
    },
}

impl Record for Stored {
    const KIND: &'static str = "certificate";
    const PAGE: usize = 100;
    fn name(&self) -> String {
        self.name.clone()
    }
}

impl Failure {
    pub fn detail(&self) -> &str {
        let (Self::Outage { detail, .. } | Self::Refusal { detail } | Self::RateLimit { detail, .. }) = self;
        detail
    }
}

impl Trouble {
    /// None yet.
    pub fn with(authority: String) -> Self {
        Self { authority, ..Self::default() }
    }

    pub fn note(&mut self, failure: Failure, now: UnixMillis) {
        let (detail, pause) = match failure {
            Failure::Outage { detail, wait } => {
                let pause = FIRST_PAUSE_IN_OUTAGE.saturating_mul(1 << self.outages.min(16));
                self.outages = self.outages.saturating_add(1);
                self.barred_until = now + wait.unwrap_or_default();
                (detail, pause.min(LONGEST_PAUSE_IN_OUTAGE))
            }
            Failure::RateLimit { detail, wait } => {
                self.barred_until = now + wait.unwrap_or(HOUR);
                (detail, FIRST_PAUSE_IN_OUTAGE)
            }
            Failure::Refusal { detail } => {
                self.refusals.push(now);
                self.refusals.drain(..self.refusals.len().saturating_sub(MINUTES_AFTER_REFUSAL.len()));
                (detail, MINUTE * MINUTES_AFTER_REFUSAL[self.refusals.len() - 1])
            }
        };
        self.retry_at = (now + pause).max(self.allowed_from());
        self.detail = Some(detail);
    }

    /// The earliest that the authority's limits allow another try, even if a person asks for one.
    pub fn allowed_from(&self) -> UnixMillis {
        let oldest_that_counts = self.refusals.iter().rev().nth(REFUSALS_AN_HOUR - 1);
        oldest_that_counts.map_or(self.barred_until, |&at| self.barred_until.max(at + HOUR))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn minutes_of_tries(next: fn(&Trouble, UnixMillis) -> UnixMillis) -> Vec<i64> {
        let (mut trouble, mut now) = (Trouble::default(), UnixMillis(0));
        let one_try = |_| {
            let at = now;
            trouble.note(Failure::Refusal { detail: String::new() }, now);
            now = next(&trouble, now);
            at.0 / 60_000
        };
        (0..8).map(one_try).collect()
    }

    #[test]
    fn no_hour_holds_more_than_five_refusals_however_often_a_person_asks() {
        assert_eq!(minutes_of_tries(|trouble, _| trouble.retry_at), [0, 1, 6, 21, 66, 186, 546, 906]);
        let impatient = minutes_of_tries(|trouble, now| trouble.allowed_from().max(now + MINUTE));
        assert_eq!(impatient, [0, 1, 2, 3, 4, 60, 61, 62]);
    }

    #[test]
    fn an_outage_is_retried_soon_and_a_rate_limit_when_it_says() {
        let (mut trouble, now) = (Trouble::default(), UnixMillis(0));
        let mut pause_after = |failure| {
            trouble.note(failure, now);
            (trouble.retry_at.0 / 1000, trouble.allowed_from().0 / 1000)
        };
        let pauses: Vec<_> =
            (0..40).map(|_| pause_after(Failure::Outage { detail: String::new(), wait: None })).collect();
        assert_eq!([pauses[0], pauses[1], pauses[39]], [(2, 0), (4, 0), (600, 0)]);
        assert_eq!(pause_after(Failure::RateLimit { detail: String::new(), wait: None }), (3600, 3600));
        let wait = Some(30 * HOUR);
        assert_eq!(pause_after(Failure::RateLimit { detail: String::new(), wait }), (108_000, 108_000));
    }
}
