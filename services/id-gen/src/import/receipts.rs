//! Which links a batch of rows without codes became. A rerun finds them by this, whatever they have been changed to.

use firn_core::{Id, Link};
use firn_store::registry::Record;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};

use super::ImportError;
use super::claim::READS;
use super::job::Job;
use super::row::Candidate;

#[derive(Serialize, Deserialize)]
struct Receipt {
    /// A digest of the rows.
    batch: String,
    links: Vec<Id>,
}

impl Record for Receipt {
    const KIND: &'static str = "import_receipt";

    fn name(&self) -> String {
        self.batch.clone()
    }
}

impl Job {
    /// Gives each candidate the link that an earlier run made of it, unless that was deleted.
    pub(super) async fn recall(&self, batch: &str, group: &mut [&mut Candidate]) -> Result<(), ImportError> {
        let store = &self.links().store;
        let Some(receipt) = store.registry.get_readable::<Receipt>(batch).await? else { return Ok(()) };
        let links = stream::iter(receipt.links).map(|id| store.links.get_by_id(id)).buffered(READS);
        for (candidate, link) in group.iter_mut().zip(links.try_collect::<Vec<Option<Link>>>().await?) {
            candidate.twin = link.filter(|link| !link.deleted && self.sees(link)).map(Box::new);
        }
        Ok(())
    }

    pub(super) async fn remember(&self, batch: String, group: &[&mut Candidate]) -> Result<(), ImportError> {
        let links = group.iter().map(|new| new.twin.as_deref().unwrap_or(&new.link).id).collect();
        self.links().store.registry.set(&Receipt { batch, links }).await?;
        Ok(())
    }
}
