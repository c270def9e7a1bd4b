//! The passwords of links. A hash takes 19 MiB and tens of milliseconds, so few run at once, off the request threads.

use std::time::Duration;

use argon2::Argon2;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use tokio::sync::Semaphore;

static TURNS: Semaphore = Semaphore::const_new(2);
const TURN_WAIT: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
#[error("too many passwords are being checked at once; try again shortly")]
pub struct Busy;

/// An argon2 hash in PHC form.
pub async fn hash(password: String) -> Result<String, Busy> {
    in_turn(move || Argon2::default().hash_password(password.as_bytes()).map(|hash| hash.to_string()))
        .await?
        .map_err(|_| Busy)
}

pub async fn verify(password: String, hash: String) -> Result<bool, Busy> {
    in_turn(move || Argon2::default().verify_password(password.as_bytes(), hash.as_str()).is_ok()).await
}

async fn in_turn<T: Send + 'static>(job: impl FnOnce() -> T + Send + 'static) -> Result<T, Busy> {
    let turn = tokio::time::timeout(TURN_WAIT, TURNS.acquire()).await.map_err(|_| Busy)?;
    // The turn goes with the job, which runs on even if the caller gives up.
    tokio::task::spawn_blocking(move || (job(), drop(turn)).0).await.map_err(|_| Busy)
}
