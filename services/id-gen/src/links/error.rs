//! Why an operation on a link was not carried out.

use firn_access::{Action, Actor, Denied, Resource};
use firn_core::{Code, Link};

use crate::error::{Failure, Invalid, from_failures};

#[derive(Debug, thiserror::Error)]
pub(crate) enum LinkError {
    #[error("{0}")]
    NotFound(String),
    #[error("the code {0} is already taken; choose another, or edit that link")]
    CodeTaken(Code),
    #[error("the code {0} belonged to a link that was deleted; delete it with purge to free the code")]
    CodeOfDeletedLink(Code),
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

impl LinkError {
    /// Of someone else's link, the actor learns only that its code is taken.
    pub fn taken_by(actor: &Actor, holder: &Link) -> Self {
        let code = holder.code.clone();
        match actor.may(Action::ReadLinks, Resource::Link(holder)) {
            Err(_) => Self::CodeOfAnother(code),
            Ok(()) if holder.deleted => Self::CodeOfDeletedLink(code),
            Ok(()) => Self::CodeTaken(code),
        }
    }
}
