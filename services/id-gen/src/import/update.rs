//! Changes the links that are here already, in the fields that the file has columns for.

use firn_core::Link;
use firn_import::report::Outcome;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::ImportError;
use super::claim::READS;
use super::job::Job;
use super::row::Row;
use crate::links::{LinkError, changes, give_token_key};

impl Job {
    pub(super) async fn update_twins(&self, rows: &mut [Row]) -> Result<(), ImportError> {
        let updates: Vec<_> = rows
            .iter_mut()
            .filter(|row| row.outcome == Outcome::Existing)
            .map(|row| self.update_twin(row))
            .collect();
        stream::iter(updates).buffer_unordered(READS).try_collect().await
    }

    async fn update_twin(&self, row: &mut Row) -> Result<(), ImportError> {
        let Some(candidate) = row.candidate.as_deref_mut() else { return Ok(()) };
        // A row without a code names no link.
        let Some(twin) = candidate.twin.as_deref().filter(|_| row.old.is_some()) else { return Ok(()) };
        let (links, wanted) =
            (self.links(), Link { disabled: candidate.is_closed, ..candidate.link.clone() });
        let change = |link: &mut Link| {
            let before = link.clone();
            row.details.given.copy(&wanted, link);
            give_token_key(link);
            // Reading a cell trims it, which is no edit.
            for (text, old) in [(&mut link.title, &before.title), (&mut link.note, &before.note)] {
                if text.as_deref() == old.as_deref().map(str::trim) {
                    text.clone_from(old);
                }
            }
            Ok(links.check(link, Some(&before))?)
        };
        let after = match links.try_change(twin, change).await {
            Ok(copy) if copy != *twin && !self.dry_run => {
                links.change(&self.actor, &twin.key(), change).await
            }
            tried => tried,
        };
        match after {
            Ok(after) => {
                candidate.changes = changes(twin, &after);
                candidate.verifiable &= after.password_hash.is_none()
                    && after.max_clicks.is_none()
                    && after.rules.is_empty()
                    && !after.confirm;
            }
            Err(LinkError::Failed(failure)) => return Err(failure.into()),
            Err(refusal) => row.reject(refusal),
        }
        Ok(())
    }
}
