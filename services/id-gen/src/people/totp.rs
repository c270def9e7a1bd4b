//! The second step of a sign-in: a code from an authenticator app, or a recovery code. Each works once.

use std::time::Duration;

use firn_access::{hash_secret, random_text};
use firn_core::UnixMillis;
use firn_core::person::{Person, Totp};
use totp_rs::{Builder, Secret};

use super::PeopleError;
use crate::error::Failure;

const RECOVERY_CODES: usize = 10;
/// After these, each wrong code doubles the wait. It is stored, so it holds across replicas.
const FREE_FAILURES: u32 = 5;
const FIRST_WAIT: Duration = Duration::from_secs(30);
const MAX_DOUBLINGS: u32 = 7;

/// Also answers with the URL that an app reads from a QR code.
pub(super) fn begin(server: &str, account: &str) -> Result<(Totp, String), Failure> {
    let secret = Secret::from(rand::random::<[u8; 20]>());
    let totp = Totp { secret: secret.to_base32(), ..Totp::default() };
    // A colon parts the two in the URL.
    let (issuer, account) = (format!("Firn ({})", server.replace(':', " ")), account.replace(':', " "));
    let app = Builder::new().with_secret(secret).with_issuer(Some(issuer)).with_account_name(account).build();
    Ok((totp, app.and_then(|app| app.to_url()).map_err(Failure::internal)?))
}

/// The codes, and their hashes.
pub(super) fn recovery_codes() -> (Vec<String>, Vec<String>) {
    let code = |_| [(); 4].map(|()| random_text(4).to_lowercase()).join("-");
    (0..RECOVERY_CODES).map(code).map(|code| (code.clone(), hash_secret(&plain(&code)))).unzip()
}

/// Says whether the code was right. Either way, the person must then be stored.
pub(super) fn spend(person: &mut Person, code: &str, now: UnixMillis) -> Result<bool, PeopleError> {
    let (Some(totp), code) = (&mut person.totp, plain(code)) else { return Ok(false) };
    if let Some(beyond) = totp.failures.checked_sub(FREE_FAILURES)
        && let Ok(wait @ 1..) =
            u64::try_from((totp.failed_at + FIRST_WAIT * (1 << beyond.min(MAX_DOUBLINGS))).0 - now.0)
    {
        return Err(PeopleError::TooMany(
            "too many wrong codes were tried for this account",
            Duration::from_millis(wait),
        ));
    }
    let secret = Secret::try_from_base32(&totp.secret).map_err(Failure::internal)?;
    let app = Builder::new().with_secret(secret).with_skew(1).build().map_err(Failure::internal)?;
    if let Some(step) = app.check(&code, now.0 as u64 / 1000).filter(|&step| step > totp.last_step) {
        totp.last_step = step;
    } else if let Some(place) = totp.recovery_hashes.iter().position(|hash| *hash == hash_secret(&code)) {
        totp.recovery_hashes.remove(place);
    } else {
        (totp.failures, totp.failed_at) = (totp.failures.saturating_add(1), now);
        return Ok(false);
    }
    totp.failures = 0;
    Ok(true)
}

/// Apps show a code with a space in it.
fn plain(code: &str) -> String {
    code.replace(|c: char| c.is_whitespace() || c == '-', "").to_lowercase()
}

#[cfg(test)]
mod tests {
    use firn_core::Id;

    use super::*;

    /// The secret and the code for this time are those of RFC 6238, appendix B.
    const AT: UnixMillis = UnixMillis(1_111_111_109_000);
    const CODE: &str = "081 804";

    fn person() -> Person {
        let totp = Totp { secret: "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ".into(), ..Totp::default() };
        Person { totp: Some(totp), ..Person::new(Id::from_bits(1), AT) }
    }

    #[test]
    fn a_code_works_once_and_only_near_its_time() {
        assert!(!spend(&mut person(), CODE, AT + Duration::from_secs(90)).unwrap());
        let mut person = person();
        assert_eq!([(); 2].map(|()| spend(&mut person, CODE, AT).unwrap()), [true, false]);
    }

    #[test]
    fn each_wrong_code_beyond_five_doubles_the_wait() {
        let (mut person, mut now, mut waits) = (person(), AT, Vec::new());
        for _ in 0..26 {
            if let Err(PeopleError::TooMany(_, wait)) = spend(&mut person, "wrong", now) {
                waits.push(wait.as_secs());
                now = now + wait;
            }
        }
        assert_eq!(waits[..9], [30, 60, 120, 240, 480, 960, 1920, 3840, 3840]);
    }
}
