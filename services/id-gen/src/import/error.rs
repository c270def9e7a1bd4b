//! Why an import did not reach its report. A bad row is not among these: it is reported, and the rest go on.

use firn_access::{Denied, Lapsed};
use firn_import::FileError;

use crate::error::{Failure, from_failures};
use crate::links::LinkError;

#[derive(Debug, thiserror::Error)]
pub(crate) enum ImportError {
    #[error("{domain}: {denied}")]
    DomainDenied { domain: String, denied: Denied },
    #[error("{0} is not registered, and only an admin can add it; --domain moves the rows to another")]
    CannotRegister(String),
    #[error("the import was interrupted; send the file again to finish it")]
    Interrupted,
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Lapsed(#[from] Lapsed),
    #[error(transparent)]
    Link(#[from] LinkError),
    #[error(transparent)]
    Failed(Failure),
}

from_failures!(ImportError);
