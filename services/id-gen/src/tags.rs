//! The operations on tags: those that links carry, and those that were registered ahead of use.

use std::sync::Arc;

use firn_access::{Action, Actor, Denied, Lapsed, Resource};
use firn_core::link::Tag;
use firn_store::Swap;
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
    /// The first `limit` names beyond `after`. An actor who is held to some domains sees only their links' tags.
    pub async fn list(&self, actor: &Actor, after: &str, limit: usize) -> Result<Vec<String>, TagError> {
        let (store, domains) = (&self.0.store, actor.domains_for(Action::ReadLinks, None)?);
        let mut names = store.links.tags(domains.as_deref(), after, limit).await?;
        if actor.may(Action::ReadLinks, Resource::Server).is_ok() {
            names.extend(store.registry.page::<Tag>(after, limit).await?.into_iter().map(|tag| tag.name));
        }
        names.sort_unstable();
        names.dedup();
        names.truncate(limit);
        Ok(names)
    }

    pub async fn register(&self, actor: &Actor, tag: &str) -> Result<Tag, TagError> {
        actor.may(Action::ManageTags, Resource::Server)?;
        let tag = Tag { name: name("name", tag)? };
        match self.0.store.registry.put(None, &tag).await? {
            Swap::Done => Ok(tag),
            Swap::Stale => Err(TagError::Exists),
        }
    }

    /// Also takes it off every link.
    pub async fn remove(&self, actor: &Actor, tag: &str) -> Result<(), TagError> {
        actor.may(Action::ManageTags, Resource::Server)?;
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
        let was_registered = self.0.store.registry.remove::<Tag>(&tag).await?;
        if was_registered || was_carried { Ok(()) } else { Err(TagError::NotFound(tag)) }
    }
}
