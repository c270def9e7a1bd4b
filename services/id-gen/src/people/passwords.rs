//! Checking people's passwords, and limiting guesses at them.

use std::net::IpAddr;
use std::num::NonZeroU32;
use std::time::Instant;

use firn_access::attempts::{Attempts, network_of};
use firn_access::password::OF_PEOPLE;
use firn_core::person::Person;

use super::{People, PeopleError};
use crate::error::Invalid;

const PASSWORD_CHARS: std::ops::RangeInclusive<usize> = 8..=1000;
const MAX_EMAIL_BYTES: usize = 254;
const GUESSES_A_MINUTE: u32 = 10;

pub(super) struct Guesses {
    by_account: Attempts,
    by_address: Attempts,
}

impl Guesses {
    pub fn new(for_an_address: NonZeroU32) -> Self {
        Self {
            by_account: Attempts::per_minute(GUESSES_A_MINUTE),
            by_address: Attempts::per_minute(for_an_address.get()),
        }
    }

    /// An address with no account is counted too, so the limit does not show which have one.
    fn begin(&self, login: &str, network: Option<IpAddr>) -> Result<(), PeopleError> {
        let now = Instant::now();
        let too_many = |cause| move |wait| PeopleError::TooMany(cause, wait);
        self.by_address
            .begin(network, now)
            .map_err(too_many("too many wrong passwords came from this address"))?;
        self.by_account
            .begin(login, now)
            .map_err(too_many("too many wrong passwords were tried for this account"))
    }

    fn succeeded(&self, login: &str, network: Option<IpAddr>) {
        self.by_address.succeeded(network);
        self.by_account.succeeded(login);
    }
}

impl People {
    /// The account of this e-mail address, if it has one, and whether the password is its own.
    pub(super) async fn check_password(
        &self,
        email: &str,
        password: String,
        address: Option<IpAddr>,
    ) -> Result<(Option<Person>, bool), PeopleError> {
        self.require_passwords()?;
        let (login, network) = (login_of(email), address.map(network_of));
        self.guesses.begin(&login, network)?;
        let person = if email.len() > MAX_EMAIL_BYTES { None } else { self.person_with(&login).await? };
        let is_right = match person.as_ref().and_then(|person| person.password_hash.clone()) {
            Some(hash) => OF_PEOPLE.verify(password, hash).await?,
            // It takes as long as a real check.
            None => OF_PEOPLE.hash(password).await.map(|_| false)?,
        };
        if is_right {
            self.guesses.succeeded(&login, network);
        }
        Ok((person, is_right))
    }

    pub(super) fn require_passwords(&self) -> Result<(), PeopleError> {
        if self.settings.no_passwords { Err(PeopleError::PasswordsAreOff) } else { Ok(()) }
    }
}

pub(super) async fn hash_new(field: &str, password: String) -> Result<String, PeopleError> {
    if !PASSWORD_CHARS.contains(&password.chars().count()) {
        let (least, most) = PASSWORD_CHARS.into_inner();
        return Err(Invalid::new(field, format!("a password holds from {least} to {most} characters")).into());
    }
    Ok(OF_PEOPLE.hash(password).await?)
}

pub(super) fn login_of(email: &str) -> String {
    format!("password:{}", email.trim().to_lowercase())
}

/// In lower case.
pub(super) fn email(text: &str) -> Result<String, Invalid> {
    let text = text.trim().to_lowercase();
    let is_part = |part: &str| {
        !part.is_empty()
            && !part.contains(|c: char| c.is_whitespace() || c.is_control() || "@<>,;".contains(c))
    };
    let is_address = text.len() <= MAX_EMAIL_BYTES
        && text.split_once('@').is_some_and(|(own, host)| is_part(own) && is_part(host));
    is_address
        .then_some(text)
        .ok_or_else(|| Invalid::new("email", "expected one e-mail address, such as name@example.com"))
}
