//! The operations on tags: those that links carry, and those that were registered ahead of use.

use std::sync::Arc;

use firn_access::{Action, Actor, Denied, Lapsed, Resource};
use firn_core::link::Tag;
use firn_store::Swap;
use firn_store::links::LinkQuery;
use futures_util::{StreamExt, TryStreamExt, stream};

use crate::error::{Failure, Invalid, from_failures};
use crate::links::{LinkError, LinkFilter, Links};
use crate::names::name;

const PAGE: usize = 1000;
/// Edits that are in flight together.
const EDITS: usize = 8;

pub(crate) struct Tags(pub Arc<Links>);

#[derive(Debug, thiserror::Error)]
pub(crate) enum TagError {
    #[error("there is no tag {0}")]
    NotFound(String),
    #[error("this tag is registered already")]
    Exists,
    #[error(transparent)]
    Lapsed(#[from] Lapsed),
    #[error(transparent)]
    Link(#[from] LinkError),
    #[error(transparent)]
    Denied(#[from] Denied),
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error(transparent)]
    Failed(Failure),
}

from_failures!(TagError);

impl Tags {
    /// The first `limit` names beyond `after`. An actor who sees only some links sees only their tags.
    pub async fn list(&self, actor: &Actor, after: &str, limit: usize) -> Result<Vec<String>, TagError> {
        actor.may(Action::ReadLinks, Resource::Any)?;
        let (store, workspace, within) = (&self.0.store, actor.workspace(), actor.links());
        let mut names: Vec<String>;
        if within.owner.is_some() {
            let pages = store.links.pages(within, LinkQuery { limit: PAGE, ..LinkQuery::default() });
            names = pages
                .map_ok(|links| Vec::from_iter(links.into_iter().flat_map(|link| link.tags)))
                .try_concat()
                .await?;
            names.retain(|name| name.as_str() > after);
        } else {
            names = store.links.tags_within(workspace, actor.domains().as_deref(), after, limit).await?;
            if actor.may(Action::ReadLinks, Resource::Workspace).is_ok() {
                let registered = store.registry.page::<Tag>(&workspace.index_tag(after), limit).await?;
                names.extend(registered.iter().filter_map(|tag| workspace.tag_of(&tag.name)).map(Into::into));
            }
        }
        names.sort_unstable();
        names.dedup();
        names.truncate(limit);
        Ok(names)
    }

    pub async fn register(&self, actor: &Actor, tag: &str) -> Result<Tag, TagError> {
        actor.may(Action::ManageTags, Resource::Workspace)?;
        let tag = Tag { name: name("name", tag)? };
        match self.0.store.registry.put(None, &Tag { name: actor.workspace().index_tag(&tag.name) }).await? {
            Swap::Done => Ok(tag),
            Swap::Stale => Err(TagError::Exists),
        }
    }

    /// Also takes it off every link.
    pub async fn remove(&self, actor: &Actor, tag: &str) -> Result<(), TagError> {
        actor.may(Action::ManageTags, Resource::Workspace)?;
        let tag = name("name", tag)?;
        let filter = LinkFilter { tag: Some(tag.clone()), ..LinkFilter::default() };
        let (mut was_carried, mut cursor) = (false, None);
        loop {
            actor.confirm()?;
            let page = self.0.list(actor, &filter, cursor, PAGE).await?;
            was_carried |= !page.links.is_empty();
            let untag = async |key| self.0.untag(actor, &key, &tag).await;
            stream::iter(page.links)
                .map(|(link, _)| untag(link.key()))
                .buffer_unordered(EDITS)
                .try_collect::<()>()
                .await?;
            cursor = page.next;
            if cursor.is_none() {
                break;
            }
        }
        let was_registered = self.0.store.registry.remove::<Tag>(&actor.workspace().index_tag(&tag)).await?;
        if was_registered || was_carried { Ok(()) } else { Err(TagError::NotFound(tag)) }
    }
}
