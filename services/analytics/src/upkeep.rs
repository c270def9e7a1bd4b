//! Background work on the click store. Every replica offers to do it, and the store lets one at a time.

use std::convert::Infallible;
use std::time::Duration;

use firn_core::UnixMillis;
use firn_runtime::api::problem::causes;
use firn_store::StoreError;
use firn_store::clicks::Enough;
use tokio::time::sleep;

use crate::Intake;

const LOOK_EVERY: Duration = Duration::from_secs(1);
/// An inbox that does not fill is folded at every so many looks.
const LOOKS_A_FOLD: u64 = 15;
const TIDY_EVERY: Duration = Duration::from_secs(2);
const RETRY_AFTER: Duration = Duration::from_secs(5);

/// Folding and tidying go on side by side, so that a long merge never holds up the inbox.
pub(crate) async fn keep_up(intake: &Intake) -> Infallible {
    let folding = async {
        let mut looks = 0;
        loop {
            looks += 1;
            let enough = if looks % LOOKS_A_FOLD == 0 { Enough::Anything } else { Enough::AFullInbox };
            rest(intake.clicks.fold(UnixMillis::now(), enough).await, LOOK_EVERY).await;
        }
    };
    let tidying = async {
        loop {
            let now = UnixMillis::now();
            intake.salts.forget(now);
            rest(intake.clicks.tidy(now, now - intake.retention).await, TIDY_EVERY).await;
        }
    };
    tokio::select! { never = folding => never, never = tidying => never }
}

async fn rest(outcome: Result<(), StoreError>, pause: Duration) {
    if let Err(error) = outcome {
        tracing::warn!(error = causes(&error), "cannot keep up the statistics; no click is lost");
        sleep(RETRY_AFTER).await;
    }
    sleep(pause).await;
}
