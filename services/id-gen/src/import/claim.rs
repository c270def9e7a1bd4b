//! Claims the codes of a batch. A dry run only looks at who holds them.

use firn_core::Link;
use firn_store::links::Claim;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::ImportError;
use super::job::Job;
use super::row::Candidate;

/// Reads that are in flight together.
pub(super) const READS: usize = 8;

impl Job {
    /// Stores the links whose codes are free. Each of the others learns of its twin or its rival.
    pub(super) async fn claim(
        &self,
        candidates: &mut [&mut Candidate],
        is_twin: fn(&Link, &Link) -> bool,
    ) -> Result<(), ImportError> {
        let holders =
            if self.dry_run { self.holders(candidates).await? } else { self.insert(candidates).await? };
        for (candidate, holder) in candidates.iter_mut().zip(holders) {
            let holder = self.links().store.links.follow(holder).await?;
            (candidate.twin, candidate.rival) = match holder.map(Box::new) {
                Some(holder)
                    if self.sees(&holder) && !holder.deleted && is_twin(&candidate.link, &holder) =>
                {
                    (Some(holder), None)
                }
                rival => (None, rival),
            };
        }
        Ok(())
    }

    async fn holders(&self, candidates: &[&mut Candidate]) -> Result<Vec<Option<Link>>, ImportError> {
        let keys: Vec<_> = candidates.iter().map(|candidate| candidate.link.key()).collect();
        let store = &self.links().store.links;
        Ok(stream::iter(keys)
            .map(|key| async move { store.get(&key).await })
            .buffered(READS)
            .try_collect()
            .await?)
    }

    async fn insert(&self, candidates: &[&mut Candidate]) -> Result<Vec<Option<Link>>, ImportError> {
        if candidates.is_empty() {
            return Ok(Vec::new());
        }
        let store = &self.links().store;
        // Usage first: a crash between the two must not revive a spent link.
        for candidate in candidates.iter().filter(|candidate| candidate.used_clicks > 0) {
            store.usage.take(candidate.link.id, candidate.used_clicks, candidate.used_clicks).await?;
        }
        let links: Vec<_> = candidates.iter().map(|candidate| candidate.link.clone()).collect();
        let claims = self.links().insert_all(&self.actor, links).await?;
        let mut holders = Vec::with_capacity(candidates.len());
        for (candidate, claim) in candidates.iter().zip(claims) {
            if claim != Claim::Won && candidate.used_clicks > 0 {
                store.usage.forget(candidate.link.id).await?;
            }
            holders.push(match claim {
                Claim::Won => None,
                Claim::Taken(holder) => Some(*holder),
            });
        }
        Ok(holders)
    }
}
