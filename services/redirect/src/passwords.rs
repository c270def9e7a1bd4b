//! Checks a visitor's password for a link, and limits guessing.

use std::net::IpAddr;
use std::num::NonZeroU32;
use std::time::{Duration, Instant};

use firn_access::attempts::{Attempts, network_of};
use firn_access::password;
use firn_api::Problem;
use firn_core::Id;

/// A link takes the wrong guesses of this many addresses at their limit, so that having many does not help.
const ADDRESSES_PER_LINK: u32 = 30;

impl Refusal {
    /// For an app.
    pub fn problem(self) -> Problem {
        match self {
            Self::Wrong => Problem::forbidden("wrong_password", "that password is not right"),
            Self::TooMany { wait } => Problem::rate_limited("too many wrong passwords", wait),
            Self::Busy => Problem::unavailable("busy", "too many passwords are being checked"),
        }
    }
}

pub struct Passwords {
    by_address: Attempts,
    by_link: Attempts,
}

pub enum Refusal {
    Wrong,
    TooMany { wait: Duration },
    Busy,
}

impl Passwords {
    pub fn new(limit: NonZeroU32) -> Self {
        Self {
            by_address: Attempts::per_minute(limit.get()),
            by_link: Attempts::per_minute(limit.get().saturating_mul(ADDRESSES_PER_LINK)),
        }
    }

    pub async fn check(
        &self,
        link: Id,
        hash: &str,
        from: Option<IpAddr>,
        guess: String,
    ) -> Result<(), Refusal> {
        let (guesser, now) = ((link, from.map(network_of)), Instant::now());
        let begun = self.by_address.begin(guesser, now).and_then(|()| self.by_link.begin(link, now));
        begun.map_err(|wait| Refusal::TooMany { wait })?;
        let verdict = password::verify(guess, hash.into()).await;
        if matches!(verdict, Ok(false)) {
            return Err(Refusal::Wrong);
        }
        // A guess that was never judged is given back too.
        self.by_address.succeeded(guesser);
        self.by_link.succeeded(link);
        verdict.map(drop).map_err(|password::Busy| Refusal::Busy)
    }
}
