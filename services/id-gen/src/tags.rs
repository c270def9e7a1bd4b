//! The operations on tags: those that links carry, and those that were registered ahead of use.

use std::sync::Arc;

use firn_access::{Action, Actor, Denied, Resource};
use firn_core::link::Tag;
use firn_store::Swap;

use crate::error::{Failure, Invalid};
use crate::links::{LinkError, LinkFilter, Links};
use crate::names::name;

/// Taking a tag off a link is an edit, and a call makes no more of them than a bulk call may.
const MAX_LINKS_TO_UNTAG: usize = 1000;

pub(crate) struct Tags(pub Arc<Links>);

#[derive(Debug, thiserror::Error)]
pub(crate) enum TagError {
    #[error("there is no tag {0}")]
    NotFound(String),
    #[error("this tag is registered already")]
    Exists,
    #[error("more than {MAX_LINKS_TO_UNTAG} links carry this tag; take it off them with /api/v1/bulk first")]
    InUse,
    #[error(transparent)]
    Link(#[from] LinkError),
    #[error(transparent)]
    Denied(#[from] Denied),
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error(transparent)]
    Failed(Failure),
}

impl<T> From<T> for TagError
where
    Failure: From<T>,
{
    fn from(failure: T) -> Self {
        Self::Failed(failure.into())
    }
}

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
        let (mut carriers, mut cursor) = (Vec::new(), None);
        loop {
            let page = self.0.list(actor, &filter, cursor, MAX_LINKS_TO_UNTAG + 1).await?;
            carriers.extend(page.links.iter().map(|(link, _)| link.key()));
            if carriers.len() > MAX_LINKS_TO_UNTAG {
                return Err(TagError::InUse);
            }
            cursor = page.next;
            if cursor.is_none() {
                break;
            }
        }
        for carrier in &carriers {
            self.0.untag(actor, carrier, &tag).await?;
        }
        let was_registered = self.0.store.registry.remove::<Tag>(&tag).await?;
        if was_registered || !carriers.is_empty() { Ok(()) } else { Err(TagError::NotFound(tag)) }
    }
}
