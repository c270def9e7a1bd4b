//! Changing whose a link is: moving it to another workspace, or handing it to another person.

use firn_access::{Action, Actor, Resource};
use firn_core::person::Person;
use firn_core::{Id, Link, Workspace};
use firn_store::StoreError;
use firn_store::links::{LinkQuery, Within};
use firn_store::registry::MovedLink;
use futures_util::{Stream, StreamExt, TryStreamExt, stream};

use super::{Condition, LinkError, LinkName, Links};
use crate::error::Invalid;

const PAGE: usize = 1000;
/// Edits that are in flight together.
const EDITS: usize = 8;

impl Links {
    /// `there` is the same caller in the other workspace, if they are in it. The link keeps its code and its statistics.
    pub(crate) async fn move_to(
        &self,
        actor: &Actor,
        name: LinkName<'_>,
        there: Option<Actor>,
        condition: Condition<'_>,
    ) -> Result<Link, LinkError> {
        let link = self.get(actor, name).await?;
        actor.may(Action::MoveLinks, Resource::Link(&link))?;
        let there = there
            .filter(|there| there.may(Action::MoveLinks, Resource::Any).is_ok())
            .ok_or(LinkError::OtherWorkspace)?;
        let workspace = there.workspace();
        if *workspace == link.workspace {
            return Ok(link);
        }
        self.directory.catch_up().await?;
        if self.directory.may(&there, Action::CreateLinks, &link.domain).is_err() {
            let domain = self.directory.domain_name(&link.domain);
            let cause =
                format!("{workspace} cannot use the link's domain, {domain}: share that domain first");
            return Err(Invalid::new("workspace", cause).into());
        }
        let owner = if let Some(owner) = link.owner {
            self.store.registry.get_readable::<Person>(&owner.to_string()).await?
        } else {
            None
        };
        let stays = owner.filter(|owner| owner.role_in(workspace).is_some()).map(|owner| owner.id);
        self.store.registry.set(&MovedLink { workspace: workspace.clone(), link: link.id }).await?;
        self.change(actor, &link.key(), |moving| {
            condition.check(moving)?;
            if moving.id != link.id {
                return Err(LinkError::Changed);
            }
            moving.made_in = Some(moving.first_workspace().clone());
            moving.workspace = workspace.clone();
            if moving.owner != stays {
                (moving.owner, moving.owner_name) = (None, None);
            }
            Ok(())
        })
        .await
    }

    pub(crate) async fn count_owned(&self, workspace: &Workspace, person: Id) -> Result<usize, StoreError> {
        self.owned(workspace, person).try_fold(0, async |count, links| Ok(count + links.len())).await
    }

    /// Hands over all that `person` has in the actor's workspace. If it is cut short, it can be repeated.
    pub(crate) async fn hand_over(&self, actor: &Actor, person: Id, heir: &Person) -> Result<(), LinkError> {
        let hand = |link: &mut Link| {
            if link.owner == Some(person) {
                (link.owner, link.owner_name) = (Some(heir.id), Some(heir.label().into()));
            }
            Ok(())
        };
        let one = async |link: Link| match self.change(actor, &link.key(), hand).await {
            Ok(_) | Err(LinkError::NotFound(_)) => Ok(()),
            Err(error) => Err(error),
        };
        let mut pages = std::pin::pin!(self.owned(actor.workspace(), person));
        while let Some(links) = pages.try_next().await? {
            stream::iter(links).map(&one).buffer_unordered(EDITS).try_collect::<()>().await?;
        }
        Ok(())
    }

    fn owned(&self, workspace: &Workspace, person: Id) -> impl Stream<Item = Result<Vec<Link>, StoreError>> {
        let within = Within { owner: Some(person), ..workspace.clone().into() };
        self.store.links.pages(within, LinkQuery { limit: PAGE, ..LinkQuery::default() })
    }
}
