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
    #[error("this tag exists already")]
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

    pub async fn exists(&self, actor: &Actor, tag: &str) -> Result<bool, TagError> {
        let tag = name("name", tag)?;
        let (filter, mut cursor) = (LinkFilter { tag: Some(tag.clone()), ..LinkFilter::default() }, None);
        loop {
            let page = self.0.list(actor, &filter, cursor, 1).await?;
            if !page.links.is_empty() {
                return Ok(true);
            }
            cursor = page.next;
            if cursor.is_none() {
                let registered = self.0.store.registry.get::<Tag>(&actor.workspace().index_tag(&tag)).await?;
                return Ok(registered.is_some() && actor.may(Action::ReadLinks, Resource::Workspace).is_ok());
            }
        }
    }

    /// Also takes it off every link.
    pub async fn remove(&self, actor: &Actor, tag: &str) -> Result<(), TagError> {
        actor.may(Action::ManageTags, Resource::Workspace)?;
        self.replace(actor, name("name", tag)?, None).await
    }

    /// On every link that is not deleted. It does not merge two tags.
    pub async fn rename(&self, actor: &Actor, old: &str, new: &str) -> Result<(), TagError> {
        actor.may(Action::ManageTags, Resource::Workspace)?;
        let (old, new) = (name("name", old)?, name("name", new)?);
        match (self.exists(actor, &old).await?, self.exists(actor, &new).await?) {
            (false, _) => Err(TagError::NotFound(old)),
            (true, true) if old == new => Ok(()),
            (true, true) => Err(TagError::Exists),
            (true, false) => self.replace(actor, old, Some(&new)).await,
        }
    }

    async fn replace(&self, actor: &Actor, tag: String, by: Option<&str>) -> Result<(), TagError> {
        let filter = LinkFilter { tag: Some(tag.clone()), ..LinkFilter::default() };
        let (mut was_carried, mut cursor) = (false, None);
        loop {
            actor.confirm()?;
            let page = self.0.list(actor, &filter, cursor, PAGE).await?;
            was_carried |= !page.links.is_empty();
            let retag = async |key| self.0.retag(actor, &key, &tag, by).await;
            stream::iter(page.links)
                .map(|(link, _)| retag(link.key()))
                .buffer_unordered(EDITS)
                .try_collect::<()>()
                .await?;
            cursor = page.next;
            if cursor.is_none() {
                break;
            }
        }
        let (registry, workspace) = (&self.0.store.registry, actor.workspace());
        let was_registered = registry.remove::<Tag>(&workspace.index_tag(&tag)).await?;
        if let Some(by) = by.filter(|_| was_registered) {
            registry.set(&Tag { name: workspace.index_tag(by) }).await?;
        }
        if was_registered || was_carried { Ok(()) } else { Err(TagError::NotFound(tag)) }
    }
}
