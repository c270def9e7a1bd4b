//! Why an operation on a link was not carried out.

use firn_access::{Action, Actor, Denied, Resource};
use firn_core::{Code, Link};

use super::Links;
use crate::error::{Failure, Invalid, from_failures};

#[derive(Debug, thiserror::Error)]
pub(crate) enum LinkError {
    #[error("{0}")]
    NotFound(String),
    #[error("the code {0} is already taken; choose another, or edit that link")]
    CodeTaken(Code),
    #[error(
        "the code {0} belonged to a link that was deleted; restore it, or delete it with purge to free the code"
    )]
    CodeOfDeletedLink(Code),
    #[error("the code {0} was taken off a link, and may be in print; delete it with purge to free it")]
    CodeOfRemovedAlias(Code),
    #[error("this link is being purged, and its clicks may be gone; purge it again to finish")]
    Purging,
    #[error("the code {0} is already taken; choose another")]
    CodeOfAnother(Code),
    #[error("there is no such workspace, or the caller is not an admin of it")]
    OtherWorkspace,
    #[error("the link has changed since it was read; read it again")]
    Changed,
    #[error("{0}")]
    BadIdempotencyKey(String),
    #[error("this key was used for a different request in the last 24 hours")]
    IdempotencyKeyReused,
    #[error(transparent)]
    Denied(#[from] Denied),
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error(transparent)]
    Failed(Failure),
}

from_failures!(LinkError);

impl Links {
    /// `row` holds the code that the actor asked for. Of someone else's link, they learn only that it is taken.
    pub(crate) async fn taken_by(&self, actor: &Actor, row: Link) -> LinkError {
        let code = row.code.clone();
        match self.store.links.follow(Some(row)).await {
            Ok(Some(holder)) if actor.may(Action::ReadLinks, Resource::Link(&holder)).is_ok() => match holder
            {
                Link { alias_of: Some(_), .. } => LinkError::CodeOfRemovedAlias(code),
                Link { deleted: true, .. } => LinkError::CodeOfDeletedLink(code),
                _ => LinkError::CodeTaken(code),
            },
            _ => LinkError::CodeOfAnother(code),
        }
    }
}
