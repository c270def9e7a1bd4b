//! Deleting a link, undoing that, and purging it.

use firn_access::{Action, Actor};
use firn_core::Link;

use super::{Condition, LinkError, LinkName, Links};

impl Links {
    /// It keeps its codes, its clicks and its history.
    pub(crate) async fn delete(
        &self,
        actor: &Actor,
        name: LinkName<'_>,
        condition: Condition<'_>,
    ) -> Result<(), LinkError> {
        let key = self.key(actor, Action::WriteLinks, name).await?;
        self.change(actor, &key, |link| condition.check(link).map(|()| link.deleted = true)).await.map(drop)
    }

    /// A link that is not deleted stays as it is.
    pub(crate) async fn restore(
        &self,
        actor: &Actor,
        name: LinkName<'_>,
        condition: Condition<'_>,
    ) -> Result<Link, LinkError> {
        let key = self.key(actor, Action::WriteLinks, name).await?;
        self.change_even_if_deleted(actor, &key, |link| {
            if link.alias_of.is_some() {
                return Err(LinkError::NotFound(format!(
                    "{} was taken off its link; add it to that link again",
                    link.code
                )));
            }
            condition.check(link)?;
            link.deleted = false;
            if link.purging { Err(LinkError::Purging) } else { Ok(()) }
        })
        .await
    }

    /// Deletes it if need be, then frees its codes and erases its clicks and history.
    pub(crate) async fn purge(
        &self,
        actor: &Actor,
        name: LinkName<'_>,
        condition: Condition<'_>,
    ) -> Result<(), LinkError> {
        let key = self.key(actor, Action::WriteLinks, name).await?;
        // Marked first, so that no restore brings back a link whose clicks are half gone.
        let mark = |link: &mut Link| {
            condition.check(link)?;
            (link.deleted, link.purging) = (true, link.alias_of.is_none());
            Ok(())
        };
        let tombstone = self.change_even_if_deleted(actor, &key, mark).await?;
        for alias in &tombstone.aliases {
            self.free_alias(&tombstone, alias).await?;
        }
        Ok(self.erase(actor, tombstone).await?)
    }
}
