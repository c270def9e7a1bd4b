//! Where a new key's secret comes from. Firn makes it, unless it is brought from another shortener so that the clients
//! which hold it need no change.

use std::sync::LazyLock;
use std::time::Instant;

use firn_access::attempts::Attempts;
use firn_access::{Actor, hash_secret, new_secret};
use firn_core::key::OwnedKey;
use firn_store::registry::SigningSecret;

use super::{KeyError, Keys, NewKey};
use crate::error::Invalid;

/// A token of YOURLS has 10.
const MIN_CHARS: usize = 10;
const MAX_CHARS: usize = 500;
/// Each time-limited signature is tried against all of them.
const MAX_SIGNING_KEYS: usize = 20;
/// The answer tells whether another key has a secret, so importing is guessing too.
static IMPORTS: LazyLock<Attempts> = LazyLock::new(|| Attempts::per_minute(60));

pub(super) struct Secret {
    pub hash: String,
    /// Unknown if only the hash was brought.
    pub text: Option<String>,
    pub is_imported: bool,
}

impl Keys {
    pub(super) async fn secret_for(&self, actor: &Actor, new: &NewKey) -> Result<Secret, KeyError> {
        let secret = read(new)?;
        if (secret.is_imported || new.timed_signatures) && self.registry.upgrade_is_unfinished().await? {
            return Err(KeyError::UpgradeUnfinished);
        }
        if new.timed_signatures {
            let held = self.registry.all_with::<SigningSecret>(&format!("{}/", actor.workspace())).await?;
            if held.len() >= MAX_SIGNING_KEYS {
                let cause = format!("a workspace has at most {MAX_SIGNING_KEYS} such keys; revoke one first");
                return Err(Invalid::new("timed_signatures", cause).into());
            }
        }
        if secret.is_imported {
            IMPORTS.begin(actor.workspace().as_str(), Instant::now()).map_err(KeyError::TooManyImports)?;
            if self.registry.get::<OwnedKey>(&secret.hash).await?.is_some() {
                return Err(KeyError::SecretInUse);
            }
        }
        Ok(secret)
    }
}

fn read(new: &NewKey) -> Result<Secret, Invalid> {
    let of = |text: String, is_imported| Secret { hash: hash_secret(&text), text: Some(text), is_imported };
    match (new.secret.as_deref().map(str::trim), new.secret_sha256.as_deref().map(str::trim)) {
        (None, None) => Ok(of(new_secret(), false)),
        (Some(_), Some(_)) => Err(Invalid::new("secret_sha256", "send the secret or its hash, not both")),
        (Some(text), None)
            if (MIN_CHARS..=MAX_CHARS).contains(&text.len())
                && text.bytes().all(|byte| byte.is_ascii_graphic()) =>
        {
            Ok(of(text.into(), true))
        }
        (Some(_), None) => Err(Invalid::new(
            "secret",
            format!("expected from {MIN_CHARS} to {MAX_CHARS} ASCII characters, with no spaces"),
        )),
        (None, Some(_)) if new.timed_signatures => Err(Invalid::new(
            "timed_signatures",
            "these cannot be checked against a hash; send the secret itself",
        )),
        (None, Some(hash)) if hex::decode(hash).is_ok_and(|bytes| bytes.len() == 32) => {
            Ok(Secret { hash: hash.to_ascii_lowercase(), text: None, is_imported: true })
        }
        (None, Some(_)) => Err(Invalid::new("secret_sha256", "expected 64 hex digits")),
    }
}
