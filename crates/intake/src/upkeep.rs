//! Background work on the click store. Every replica offers to do it for each of its region's shards, and the store
//! lets one at a time work on a shard.

use std::convert::Infallible;
use std::time::Duration;

use firn_core::UnixMillis;
use firn_core::error::causes;
use firn_store::StoreError;
use firn_store::clicks::Enough;
use firn_store::retention::{Reporter, Terms};
use tokio::sync::Notify;
use tokio::time::sleep;

use crate::{DAY, Intake};

const LOOK_EVERY: Duration = Duration::from_secs(1);
/// An inbox that does not fill is flushed at every so many looks.
const LOOKS_A_FLUSH: u64 = 15;
const COMPACT_EVERY: Duration = Duration::from_secs(2);
const REPORT_EVERY: Duration = Duration::from_secs(30);
const RETRY_AFTER: Duration = Duration::from_secs(5);

/// Flushing and compaction go on side by side, so that a long merge never holds up the inbox.
/// `agreed` is told when the intake has its terms.
pub(crate) async fn keep_up(intake: &Intake, mut reporter: Reporter, agreed: &Notify) -> Infallible {
    let reporting = async {
        let mut doubt = None;
        loop {
            let terms = match reporter.report(intake.retention).await {
                Ok(terms) => terms,
                Err(error) => {
                    tracing::warn!(
                        error = causes(&error),
                        "cannot agree on the retention; nothing more expires"
                    );
                    // A region that is cut off cannot report, and must go on counting.
                    if let Ok(terms) = reporter.without_reporting(intake.retention).await {
                        *intake.terms.lock() = Some(terms);
                        agreed.notify_one();
                    }
                    sleep(LOOK_EVERY).await;
                    continue;
                }
            };
            *intake.terms.lock() = Some(terms);
            agreed.notify_one();
            let before = std::mem::replace(&mut doubt, disagreement(intake.retention, &terms));
            if let Some(doubt) = doubt.filter(|_| doubt != before) {
                tracing::warn!(latest_clock = %terms.latest_clock, longest_retention = ?terms.longest_retention, "{doubt}");
            }
            sleep(REPORT_EVERY).await;
        }
    };
    let flushing = async {
        let mut looks = 0;
        loop {
            looks += 1;
            let enough = if looks % LOOKS_A_FLUSH == 0 { Enough::Anything } else { Enough::AFullInbox };
            rest(intake.clicks.flush(UnixMillis::now(), enough).await, LOOK_EVERY).await;
        }
    };
    let compacting = async {
        loop {
            let now = UnixMillis::now();
            intake.salts.forget(now);
            let expiry = intake.terms.lock().map(|terms| terms.expiry).unwrap_or_default();
            rest(intake.clicks.compact(now, expiry).await, COMPACT_EVERY).await;
        }
    };
    tokio::select! { never = flushing => never, never = compacting => never, never = reporting => never }
}

fn disagreement(retention: Duration, terms: &Terms) -> Option<&'static str> {
    let earliest_clock = terms.keep_from.map_or_else(UnixMillis::now, |from| from + terms.longest_retention);
    if terms.latest_clock > earliest_clock + DAY {
        Some("the clocks of the last day's replicas are days apart; clicks expire by the earliest")
    } else if retention < terms.longest_retention {
        Some(
            "--click-retention is shorter than before: older clicks are hidden, and erased once it has stood for a day",
        )
    } else {
        None
    }
}

async fn rest(outcome: Result<(), StoreError>, pause: Duration) {
    if let Err(error) = outcome {
        tracing::warn!(error = causes(&error), "cannot keep up the statistics; no click is lost");
        sleep(RETRY_AFTER).await;
    }
    sleep(pause).await;
}
