//! How much of a link's click limit is used. Usage belongs to the link's ID.

use async_trait::async_trait;
use firn_core::Id;

use crate::Result;

#[async_trait]
pub trait UsageStore: Send + Sync {
    async fn used(&self, id: Id) -> Result<u64>;

    /// Uses up to `wanted` clicks without passing `limit`, and says how many were granted.
    async fn take(&self, id: Id, wanted: u64, limit: u64) -> Result<u64>;

    /// For a link that is purged.
    async fn forget(&self, id: Id) -> Result<()>;
}
