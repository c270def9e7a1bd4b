//! The click totals that links bring along. Each counts once, even if a file is imported again onto another domain.

use backon::{ExponentialBuilder, Retryable};
use firn_access::{Action, Resource};
use firn_core::domain::shared_by;
use firn_core::{Link, LinkKey};
use firn_import::Format;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::ImportError;
use super::claim::READS;
use super::job::Job;
use super::row::Row;

impl Job {
    /// Where an earlier import left a row on its old domain, the total is there. It stays if that link can work.
    pub(super) async fn find_earlier_totals(
        &self,
        rows: &mut [Row],
        format: Format,
    ) -> Result<(), ImportError> {
        let mut moved = Vec::new();
        for row in rows {
            let Some((host, candidate)) = row.details.old_host.as_ref().zip(row.candidate.as_deref_mut())
            else {
                continue;
            };
            let old = self.links().directory.find_domain(host).filter(|old| *old != candidate.link.domain);
            // Firn's own export makes a copy of a link, with every field.
            let is_copy = format == Format::Firn && shared_by(host.as_str()).is_none();
            if let Some(domain) = old.filter(|_| candidate.has_code && !is_copy) {
                moved.push((LinkKey { domain, code: candidate.link.code.clone() }, candidate));
            }
        }
        let (store, keys): (_, Vec<_>) =
            (&self.links().store.links, moved.iter().map(|(key, _)| key.clone()).collect());
        let olds = stream::iter(keys).map(|key| async move { store.get(&key).await }).buffered(READS);
        for ((_, candidate), old) in moved.into_iter().zip(olds.try_collect::<Vec<_>>().await?) {
            let Some(old) = old.filter(|old| {
                old.workspace == candidate.link.workspace && old.url == candidate.link.url && !old.deleted
            }) else {
                continue;
            };
            let gives_way = shared_by(old.domain.as_stored()).is_some()
                && self.actor.may(Action::WriteLinks, Resource::Link(&old)).is_ok();
            candidate.link.imported_clicks = if gives_way { old.imported_clicks } else { 0 };
            candidate.replaces = Some(Box::new(old)).filter(|old| gives_way && old.imported_clicks > 0);
        }
        Ok(())
    }

    /// Of the twins too, since an earlier run may have ended between their two writes.
    pub(super) async fn record_totals(&self, rows: &[Row]) -> Result<(), ImportError> {
        let candidates =
            rows.iter().filter_map(|row| row.candidate.as_ref()).filter(|new| new.rival.is_none());
        let stored =
            candidates.map(|new| (new.twin.as_deref().unwrap_or(&new.link), new.replaces.as_deref()));
        let (links, olds): (Vec<Link>, Vec<_>) = stored
            .filter(|(link, _)| link.imported_clicks > 0)
            .map(|(link, old)| (link.clone(), old.cloned()))
            .unzip();
        if links.is_empty() {
            return Ok(());
        }
        (|| self.links().store.clicks.record_imported(&links)).retry(ExponentialBuilder::new()).await?;
        let olds: Vec<Link> = olds.into_iter().flatten().collect();
        Ok(self.links().forget_imported_clicks(&self.actor, &olds).await?)
    }
}
