//! Why an operation on people was not carried out.

use std::fmt::Display;
use std::time::Duration;

use firn_access::Denied;
use firn_core::Workspace;
use firn_core::workspace::Role;

use super::SignOnError;
use crate::error::{Failure, Invalid, from_failures};
use crate::links::LinkError;

#[derive(Debug, thiserror::Error)]
pub(crate) enum PeopleError {
    #[error("{0}")]
    NotFound(String),
    #[error("there is already a workspace {0}")]
    WorkspaceExists(Workspace),
    #[error("{0} is a member already")]
    IsMember(String),
    #[error("you are the only admin; make someone else an admin first")]
    LastAdmin,
    #[error("their groups at the identity provider make them {0}; change the groups to give them less")]
    RoleFromGroups(Role),
    #[error("this account uses single sign-on, so its identity provider manages this")]
    UsesSingleSignOn,
    #[error("this account already asks for a code; turn that off first")]
    HasTotp,
    #[error(
        "older replicas know nothing of people or workspaces: once none runs, run `firn migrate --finish`"
    )]
    UpgradeUnfinished,
    #[error("this needs an admin of every workspace that the person is in, or the admin key")]
    InOtherWorkspaces,
    #[error("passwords are turned off here; use single sign-on")]
    PasswordsAreOff,
    #[error("this link was used, has expired or was withdrawn; ask for a new one")]
    BadToken,
    #[error("the e-mail address or the password is wrong")]
    WrongPassword,
    #[error("this account also needs the code from its authenticator app, or a recovery code")]
    TotpNeeded,
    #[error("this code is wrong, or was used already")]
    WrongTotp,
    #[error("{0}")]
    TooMany(&'static str, Duration),
    #[error(transparent)]
    SignOn(#[from] SignOnError),
    #[error(transparent)]
    Link(#[from] LinkError),
    #[error(transparent)]
    Denied(#[from] Denied),
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error(transparent)]
    Failed(Failure),
}

from_failures!(PeopleError);

impl PeopleError {
    pub fn no_member(id: impl Display) -> Self {
        Self::NotFound(format!("no member has the ID {id}"))
    }
}
