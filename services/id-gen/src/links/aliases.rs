//! Further codes for a link. A row holds each, so that no other link can have it, and the link's own list makes it lead there.

use firn_access::{Action, Actor};
use firn_core::link::Origin;
use firn_core::{Code, Destination, Link, UnixMillis};
use firn_store::links::Claim;

use super::read::live;
use super::{Condition, LinkError, LinkName, Links};
use crate::error::{Failure, Invalid};

/// A row needs a destination. Nobody is sent there.
const NOWHERE: &str = "https://alias.invalid/";

impl Links {
    /// For a code that the link has already, this only decides whether it is the one shown.
    pub(crate) async fn add_alias(
        &self,
        actor: &Actor,
        name: LinkName<'_>,
        (code, is_primary): (&Code, bool),
        condition: Condition<'_>,
    ) -> Result<Link, LinkError> {
        let key = self.key(actor, Action::WriteLinks, name).await?;
        let found = live(self.current(actor, &key).await?)?;
        let add = |link: &mut Link| {
            condition.check(link)?;
            if link.id != found.id {
                return Err(LinkError::Changed);
            }
            let before = link.clone();
            link.aliases.extend(before.codes().all(|own| own != code).then(|| code.clone()));
            if is_primary {
                link.primary = Some(code.clone()).filter(|code| *code != link.code);
            }
            Ok(self.check(link, Some(&before))?)
        };
        if *code != found.code {
            if !found.aliases.contains(code) {
                self.admit_domain(actor, &found.domain)?;
            }
            // Tried on a copy first, so that a refusal leaves no row behind.
            let mut copy = found.clone();
            add(&mut copy)?;
            self.check_among_others(&found, &copy).await?;
            if let Some(holder) = self.hold_alias(&found, code).await? {
                return Err(self.taken_by(actor, holder).await);
            }
        }
        self.change(actor, &found.key(), add).await
    }

    /// The code then answers 410. With `purge` it is free again.
    pub(crate) async fn remove_alias(
        &self,
        actor: &Actor,
        name: LinkName<'_>,
        (alias, purge): (&str, bool),
        condition: Condition<'_>,
    ) -> Result<Link, LinkError> {
        let key = self.key(actor, Action::WriteLinks, name).await?;
        let unknown = || LinkError::NotFound(format!("the link has no further code {alias:.100}"));
        let code: Code = alias.parse().map_err(|_| unknown())?;
        let remove = |link: &mut Link| {
            condition.check(link)?;
            if code == link.code {
                return Err(Invalid::new("alias", "a link keeps the code that it was made with").into());
            }
            link.aliases.remove(link.aliases.iter().position(|own| *own == code).ok_or_else(unknown)?);
            link.primary.take_if(|primary| *primary == code);
            Ok(())
        };
        let link = self.change(actor, &key, remove).await?;
        if purge {
            self.free_alias(&link, &code).await?;
        }
        Ok(link)
    }

    /// Answers with the row that has the code, if that is not this link's. It can be repeated.
    pub(crate) async fn hold_alias(&self, link: &Link, code: &Code) -> Result<Option<Link>, LinkError> {
        let nowhere = Destination::parse(NOWHERE, &[]).map_err(Failure::internal)?;
        let row = Link {
            deleted: true,
            alias_of: Some((link.id, link.code.clone())),
            workspace: link.workspace.clone(),
            owner: link.owner,
            ..Link::new(
                self.minter.mint().await?,
                link.key_with(code),
                Origin::Chosen,
                nowhere,
                UnixMillis::now(),
            )
        };
        let (store, key) = (self.store.links.clone(), row.key());
        Ok(match self.announcing(async move { store.insert(&row).await }, |_| vec![key]).await? {
            Claim::Taken(holder) if !is_alias_of(&holder, link) => Some(*holder),
            _ => None,
        })
    }

    pub(super) async fn free_alias(&self, link: &Link, code: &Code) -> Result<(), Failure> {
        let (store, key) = (self.store.links.clone(), link.key_with(code));
        let Some(row) = store.get_current(&key).await?.filter(|row| is_alias_of(row, link)) else {
            return Ok(());
        };
        self.announcing(async move { store.purge(&row).await.map(drop) }, |_| vec![key]).await
    }
}

fn is_alias_of(row: &Link, link: &Link) -> bool {
    row.alias_of.as_ref().is_some_and(|(id, _)| *id == link.id)
}
