//! The tokens of shared reports. Nothing about them is cached, so a report ends the moment that it is withdrawn.
//!
//! A report with a password is read with a *pass*: its token, a time, and a signature that the password earned.

use std::time::Duration;

use firn_core::share::Share;
use firn_core::{Id, UnixMillis, Workspace};
use firn_store::StoreError;
use firn_store::registry::Registry;
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use crate::{Lapsed, Token};

pub(crate) const PREFIX: &str = "firn_share_";
const PASS_LASTS: Duration = Duration::from_secs(12 * 3600);

/// Its text, and its hash.
pub fn new_token(workspace: &Workspace, id: Id) -> (String, String) {
    let (token, text) = Token::new(format!("{PREFIX}{workspace}_{id}"));
    (text, token.hash)
}

/// The report that a token or a pass is for, unless it has expired.
pub(crate) async fn find(registry: &Registry, text: &str) -> Result<Option<Share>, StoreError> {
    let Some(token) = Token::<String>::read(split(text).0) else { return Ok(None) };
    let place = token.place.strip_prefix(PREFIX).and_then(|place| place.rsplit_once('_'));
    let Some((Ok(workspace), Ok(id))) = place.map(|(workspace, id)| (workspace.parse(), id.parse())) else {
        return Ok(None);
    };
    let share = registry.get_readable::<Share>(&Share::name_of(&workspace, id)).await?;
    Ok(share.filter(|share| {
        share.hash == token.hash && share.expires_at.is_none_or(|end| UnixMillis::now() < end)
    }))
}

/// For whoever has given the password.
pub fn pass(share: &Share, text: &str) -> String {
    let until = (UnixMillis::now() + PASS_LASTS).0;
    let signature = signer(share, until).map(|signer| hex::encode(signer.finalize().into_bytes()));
    format!("{}~{until}~{}", split(text).0, signature.unwrap_or_default())
}

/// Whether `text`, which [`find`] has taken, is enough to read the report.
pub fn unlock(share: &Share, text: &str) -> Result<(), Lapsed> {
    let is_pass = || {
        let (until, signature) = split(text).1.split_once('~')?;
        let until = until.parse().ok().filter(|&until| UnixMillis::now().0 < until)?;
        signer(share, until)?.verify_slice(&hex::decode(signature).ok()?).ok()
    };
    (share.password_hash.is_none() || is_pass().is_some()).then_some(()).ok_or(Lapsed::Locked)
}

fn split(text: &str) -> (&str, &str) {
    text.split_once('~').unwrap_or((text, ""))
}

/// The hash holds a random salt that no caller ever sees, so it serves as the key.
fn signer(share: &Share, until: i64) -> Option<Hmac<Sha256>> {
    let signer = Hmac::new_from_slice(share.password_hash.as_ref()?.as_bytes()).ok()?;
    Some(Mac::chain_update(signer, until.to_le_bytes()))
}
