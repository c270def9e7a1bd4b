//! Rows without a code. Nothing in such a row is a key, so a rerun finds its link by its batch's receipt, or else
//! by destination.

use firn_core::link::Origin;
use firn_core::{Code, Link, Workspace};
use firn_store::links::{LinkQuery, Reservation};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::ImportError;
use super::claim::READS;
use super::job::Job;
use super::row::Candidate;
use crate::codes::CodeKind;
use crate::error::Failure;
use crate::links::MAX_COLLISIONS;

/// The parser marks a row as repeated by the same fields.
fn is_twin(link: &Link, holder: &Link) -> bool {
    (holder.origin, &holder.password_hash) == (Origin::Generated, &None)
        && (&link.url, &link.title, &link.tags, link.max_clicks)
            == (&holder.url, &holder.title, &holder.tags, holder.max_clicks)
}

fn digest(workspace: &Workspace, group: &[&mut Candidate]) -> String {
    let mut digest = Sha256::new_with_prefix(if workspace.is_default() { "" } else { workspace.as_str() });
    for Candidate { link, .. } in group.iter().map(|candidate| &**candidate) {
        digest.update(json!([link.domain, link.url, link.title, link.tags, link.max_clicks]).to_string());
    }
    hex::encode(digest.finalize())
}

impl Job {
    pub(super) async fn store_uncoded(&self, candidates: Vec<&mut Candidate>) -> Result<(), ImportError> {
        // A repeated row comes second, to find the link that its first copy made.
        let (repeats, firsts): (Vec<_>, Vec<_>) =
            candidates.into_iter().partition(|candidate| candidate.repeated);
        for mut group in [firsts, repeats].into_iter().filter(|group| !group.is_empty()) {
            let batch = digest(self.actor.workspace(), &group);
            self.recall(&batch, &mut group).await?;
            let mut sought: Vec<_> = group.iter_mut().filter(|candidate| candidate.twin.is_none()).collect();
            let links: Vec<_> = sought.iter().map(|candidate| candidate.link.clone()).collect();
            let twins = stream::iter(links).map(|link| self.find_twin(link)).buffered(READS);
            for (candidate, twin) in sought.iter_mut().zip(twins.try_collect::<Vec<_>>().await?) {
                candidate.twin = twin.map(Box::new);
            }
            if !self.dry_run && !sought.is_empty() {
                self.create_missing(&batch, &mut group).await?;
                self.remember(batch, &group).await?;
            }
            for candidate in group {
                if let Some(twin) = &candidate.twin {
                    candidate.link.code = twin.code.clone();
                }
                candidate.has_code = candidate.twin.is_some() || !self.dry_run;
            }
        }
        Ok(())
    }

    async fn find_twin(&self, link: Link) -> Result<Option<Link>, ImportError> {
        let (domains, url) = (Some(vec![link.domain.clone()]), Some(link.url.clone()));
        let mut query = LinkQuery { domains, url, limit: 100, ..LinkQuery::default() };
        loop {
            let page = self.links().store.links.list_within(&self.actor.links(), &query).await?;
            for holder in page.links.into_iter().filter(|holder| holder.origin == Origin::Generated) {
                // It may have been given a tag or a title since.
                if is_twin(&link, &holder) || is_twin(&link, &self.links().as_first_made(&holder).await?) {
                    return Ok(Some(holder));
                }
            }
            if page.next.is_none() {
                return Ok(None);
            }
            query.cursor = page.next;
        }
    }

    async fn create_missing(&self, batch: &str, group: &mut [&mut Candidate]) -> Result<(), ImportError> {
        for candidate in group.iter_mut().filter(|candidate| candidate.twin.is_none()) {
            self.propose(&mut candidate.link, 0).await?;
        }
        self.agree_on_codes(batch, group).await?;
        let mut missing: Vec<_> =
            group.iter_mut().map(|new| &mut **new).filter(|new| new.twin.is_none()).collect();
        for collisions in 1..=MAX_COLLISIONS {
            self.claim(&mut missing, is_twin).await?;
            missing.retain(|candidate| candidate.rival.is_some());
            if missing.is_empty() {
                return Ok(());
            }
            for candidate in &mut missing {
                candidate.link.id = self.links().minter.mint().await?;
                self.propose(&mut candidate.link, collisions).await?;
            }
        }
        Err(Failure::NoFreeCode.into())
    }

    async fn propose(&self, link: &mut Link, collisions: u32) -> Result<(), ImportError> {
        let kind = if link.max_clicks.is_some() { CodeKind::Unguessable } else { CodeKind::Default };
        link.code = self.links().codes.generate(kind, link.id, collisions).await?;
        Ok(())
    }

    /// A rerun can overtake a run whose client was killed, and then both find a link missing. So the first to reach
    /// a batch reserves its codes and the other takes those too, which leaves the conditional insert to decide.
    async fn agree_on_codes(&self, batch: &str, group: &mut [&mut Candidate]) -> Result<(), ImportError> {
        let Some(first) = group.iter().find(|candidate| candidate.twin.is_none()) else { return Ok(()) };
        let name = format!("import:{batch}");
        let codes: Vec<_> =
            group.iter().map(|new| new.twin.as_deref().unwrap_or(&new.link).code.as_str()).collect();
        let wanted = Reservation { request: codes.join(" "), link: first.link.clone() };
        let held = self.links().store.links.reserve(&name, None, &wanted).await?;
        for (candidate, code) in group.iter_mut().zip(held.request.split(' ')) {
            candidate.link.code = code.parse::<Code>().map_err(Failure::internal)?;
        }
        Ok(())
    }
}
