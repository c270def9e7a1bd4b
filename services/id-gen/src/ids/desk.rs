//! The operations on IDs, for callers over HTTP and gRPC.

use std::sync::Arc;

use firn_access::{Action, Actor, Denied, Resource};
use firn_core::Id;
use firn_core::snowflake::{Layout, Parts, WorkerRow};
use firn_store::workers::WorkerStore;

use super::minter::Minter;
use crate::error::{Failure, Invalid, from_failures};

/// The most IDs that one call may ask for.
pub const MAX_BATCH: usize = 10_000;

#[derive(Clone)]
pub(crate) struct Desk {
    pub minter: Arc<Minter>,
    pub layout: Layout,
    pub rows: Arc<dyn WorkerStore>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum IdsError {
    #[error(transparent)]
    Denied(#[from] Denied),
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error(transparent)]
    Failed(Failure),
}

from_failures!(IdsError);

impl Desk {
    /// In rising order.
    pub async fn mint(&self, actor: &Actor, count: i64) -> Result<Vec<Id>, IdsError> {
        actor.may(Action::MintIds, Resource::Any)?;
        let count = usize::try_from(count).ok().filter(|count| (1..=MAX_BATCH).contains(count));
        let count = count.ok_or_else(|| Invalid::new("count", "a call mints from 1 to 10,000 IDs"))?;
        Ok(self.minter.mint_many(count).await?)
    }

    pub fn decode(&self, actor: &Actor, id: Id) -> Result<Parts, Denied> {
        actor.may(Action::DecodeIds, Resource::Any).map(|()| self.layout.decode(id))
    }

    /// By region and number.
    pub async fn workers(&self, actor: &Actor) -> Result<Vec<WorkerRow>, IdsError> {
        actor.may(Action::ReadWorkers, Resource::Server)?;
        Ok(self.rows.all().await?)
    }
}
