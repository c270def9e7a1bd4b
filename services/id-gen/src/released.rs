//! The first release's public calls that answer with a `Problem`. Firn itself calls the typed ones.

use firn_api::Problem;
use firn_core::{Code, Id};

use crate::codes::{CodeKind, Codes};
use crate::error::Failure;
use crate::ids::{Ids, Minter};

impl Minter {
    pub async fn next(&self) -> Result<Id, Problem> {
        Ok(self.mint().await.map_err(Failure::from)?)
    }

    /// In rising order.
    pub async fn batch(&self, count: usize) -> Result<Vec<Id>, Problem> {
        Ok(self.mint_many(count).await.map_err(Failure::from)?)
    }
}

impl Ids {
    pub async fn next(&self) -> Result<Id, Problem> {
        self.minter().next().await
    }

    /// In rising order.
    pub async fn batch(&self, count: usize) -> Result<Vec<Id>, Problem> {
        self.minter().batch(count).await
    }
}

impl Codes {
    /// A code for the link `id`, after that link has met `collisions` codes that were taken.
    pub async fn propose(&self, kind: CodeKind, id: Id, collisions: u32) -> Result<Code, Problem> {
        Ok(self.generate(kind, id, collisions).await?)
    }
}
