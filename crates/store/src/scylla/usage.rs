//! The use of click limits, on CQL.

use async_trait::async_trait;
use firn_core::Id;
use parking_lot::Mutex;

use super::Cql;
use crate::usage::UsageStore;
use crate::{Result, StoreError};

/// How many of the latest writers a row remembers.
const REMEMBERED: usize = 64;

type Token = [u8; 8];

pub(super) struct CqlUsage(pub Cql);

/// A write that was sent, and may have been applied even if it was not acknowledged.
#[derive(Clone, Copy)]
struct Sent {
    token: Token,
    from: u64,
    granted: u64,
}

async fn read(cql: &Cql, id: Id) -> Result<Option<(u64, Vec<u8>)>> {
    let select = "SELECT used, writers FROM link_usage WHERE link = ?";
    let row: Option<(i64, Vec<u8>)> = cql.row("SELECT link_usage", select, (id.signed(),)).await?;
    Ok(row.map(|(used, writers)| (used as u64, writers)))
}

#[async_trait]
impl UsageStore for CqlUsage {
    async fn used(&self, id: Id) -> Result<u64> {
        Ok(read(&self.0, id).await?.map_or(0, |(used, _)| used))
    }

    async fn take(&self, id: Id, wanted: u64, limit: u64) -> Result<u64> {
        let last_sent = Mutex::new(None::<Sent>);
        let in_doubt = Mutex::new(false);
        let attempt = || async {
            let row = read(&self.0.majority(), id).await?;
            let exists = row.is_some();
            let (used, writers) = row.unwrap_or_default();
            let sent = *last_sent.lock();
            if let Some(sent) = sent {
                if writers.chunks(size_of::<Token>()).any(|token| token == sent.token) {
                    return Ok(Some(Ok(sent.granted)));
                }
                // Every write uses a click, so within this distance its token would still be there.
                if *in_doubt.lock() && used.saturating_sub(sent.from) > REMEMBERED as u64 {
                    return Ok(Some(Err(StoreError::Unknown("the click limit was too busy to tell".into()))));
                }
            }
            let granted = wanted.min(limit.saturating_sub(used));
            if granted == 0 {
                return Ok(Some(Ok(0)));
            }
            // From the same count it is the same write, of which only one copy can be applied.
            let token = sent.filter(|sent| sent.from == used).map_or_else(rand::random, |sent| sent.token);
            *last_sent.lock() = Some(Sent { token, from: used, granted });
            let writers: Vec<u8> =
                token.into_iter().chain(writers).take(REMEMBERED * size_of::<Token>()).collect();
            let total = (used + granted) as i64;
            let applied = if exists {
                let update = "UPDATE link_usage SET used = ?, writers = ? WHERE link = ? IF used = ?";
                self.0.write_if("UPDATE link_usage", update, (total, writers, id.signed(), used as i64)).await
            } else {
                let insert = "INSERT INTO link_usage (used, writers, link) VALUES (?, ?, ?) IF NOT EXISTS";
                self.0.write_if("INSERT link_usage", insert, (total, writers, id.signed())).await
            };
            *in_doubt.lock() = applied.is_err();
            Ok(applied?.then_some(Ok(granted)))
        };
        self.0.until_decided(("link_usage", id), attempt).await?
    }

    async fn forget(&self, id: Id) -> Result<()> {
        let attempt = || async {
            if read(&self.0.majority(), id).await?.is_some() {
                self.0
                    .write_if(
                        "DELETE link_usage",
                        "DELETE FROM link_usage WHERE link = ? IF EXISTS",
                        (id.signed(),),
                    )
                    .await?;
            }
            Ok(Some(()))
        };
        self.0.until_decided(("link_usage", id), attempt).await
    }
}
