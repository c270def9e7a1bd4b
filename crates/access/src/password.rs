//! Passwords. A hash takes 19 MiB and tens of milliseconds, so few run at once, off the request threads.

use std::time::Duration;

use argon2::Argon2;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use tokio::sync::Semaphore;
use tokio::task::JoinHandle;

const TURN_WAIT: Duration = Duration::from_secs(10);

static OF_LINKS: Hasher = Hasher { turns: Semaphore::const_new(2), is_urgent: true };
/// Apart from those of links and at a lower priority, so that guessing at accounts delays no visitor.
pub static OF_PEOPLE: Hasher = Hasher { turns: Semaphore::const_new(1), is_urgent: false };

#[derive(Debug, thiserror::Error)]
#[error("too many passwords are being checked at once; try again shortly")]
pub struct Busy;

pub struct Hasher {
    turns: Semaphore,
    is_urgent: bool,
}

/// [`Hasher::hash`] for a link.
pub async fn hash(password: String) -> Result<String, Busy> {
    OF_LINKS.hash(password).await
}

/// [`Hasher::verify`] for a link.
pub async fn verify(password: String, hash: String) -> Result<bool, Busy> {
    OF_LINKS.verify(password, hash).await
}

impl Hasher {
    /// An argon2 hash in PHC form.
    pub async fn hash(&'static self, password: String) -> Result<String, Busy> {
        let hashing =
            move || Argon2::default().hash_password(password.as_bytes()).map(|hash| hash.to_string());
        self.in_turn(hashing).await?.map_err(|_| Busy)
    }

    pub async fn verify(&'static self, password: String, hash: String) -> Result<bool, Busy> {
        self.in_turn(move || Argon2::default().verify_password(password.as_bytes(), hash.as_str()).is_ok())
            .await
    }

    async fn in_turn<T: Send + 'static>(
        &'static self,
        job: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Busy> {
        let turn = tokio::time::timeout(TURN_WAIT, self.turns.acquire()).await.map_err(|_| Busy)?;
        // The turn goes with the job, which runs on even if the caller gives up.
        let job = move || (job(), drop(turn)).0;
        let running: JoinHandle<T> =
            if self.is_urgent { tokio::task::spawn_blocking(job) } else { firn_pace::in_background(job) };
        running.await.map_err(|_| Busy)
    }
}
