//! The shortest codes: numbers of one central counter, reserved a range at a time and permuted.

use std::ops::Range;
use std::time::Duration;

use firn_core::Code;
use firn_core::snowflake::Permutation;
use firn_store::StoreError;
use firn_store::codes::Counter;
use firn_store::registry::Registry;
use tokio::sync::Mutex;

const RANGE: u64 = 10_000;
/// Callers queue behind the one that reserves, so a silent store must not hold each of them up in turn.
const DEADLINE: Duration = Duration::from_secs(25);

pub(super) struct Counted {
    registry: Registry,
    reserved: Mutex<Option<(Permutation, Range<u64>)>>,
}

impl Counted {
    pub fn new(registry: Registry) -> Self {
        Self { registry, reserved: Mutex::default() }
    }

    pub async fn next(&self) -> Result<Code, StoreError> {
        let timed_out = |_| StoreError::NotSent("no range of the counter was reserved in time".into());
        tokio::time::timeout(DEADLINE, self.next_in_turn()).await.map_err(timed_out)?
    }

    async fn next_in_turn(&self) -> Result<Code, StoreError> {
        let mut reserved = self.reserved.lock().await;
        loop {
            if let Some((permutation, numbers)) = &mut *reserved
                // This passes over the server's own paths.
                && let Some(code) = numbers.find_map(|number| permutation.text(number).parse().ok())
            {
                return Ok(code);
            }
            // Whatever became of the range, the caller's link was not written.
            let (key, numbers) =
                Counter::reserve(&self.registry, RANGE).await.map_err(|error| match error {
                    StoreError::Unknown(cause) => StoreError::NotSent(cause),
                    other => other,
                })?;
            *reserved = Some((Permutation::new(&key), numbers));
        }
    }
}
