//! What any operation can fail with. Each subject's own error includes these.

use firn_access::{Action, Actor, Denied, NoTurn};
use firn_core::Domain;
use firn_directory::{Directory, ResolveError};
use firn_store::{BoxError, StoreError};

use crate::ids::minter::NotMinted;

/// The input is wrong, and nothing was changed.
#[derive(Debug, thiserror::Error)]
#[error("{field}: {cause}")]
pub(crate) struct Invalid {
    /// Like `rules[1].url`.
    pub field: String,
    pub cause: String,
    pub fault: Fault,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fault {
    Value,
    Url,
    UrlTooLong,
    Scheme,
    BlockedHost,
    Loop,
    UnknownDomain,
}

impl Invalid {
    pub fn new(field: impl Into<String>, cause: impl ToString) -> Self {
        Self { field: field.into(), cause: cause.to_string(), fault: Fault::Value }
    }

    /// For what must wait until an upgrade is finished.
    pub fn too_new(field: &str) -> Self {
        Self::new(field, "older replicas would ignore this: once none runs, run `firn migrate --finish`")
    }

    pub fn because(self, fault: Fault) -> Self {
        Self { fault, ..self }
    }
}

/// The server could not do it. The input may be fine.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    NotMinted(#[from] NotMinted),
    #[error(transparent)]
    NoTurn(#[from] NoTurn),
    #[error("{0}")]
    Busy(String),
    #[error("no free code was found; try again")]
    NoFreeCode,
    #[error(transparent)]
    Internal(BoxError),
}

impl From<firn_access::password::Busy> for Failure {
    fn from(busy: firn_access::password::Busy) -> Self {
        Self::Busy(busy.to_string())
    }
}

impl Failure {
    pub fn internal(cause: impl Into<BoxError>) -> Self {
        Self::Internal(cause.into())
    }
}

/// Lets `?` turn whatever makes a [`Failure`] into the `Failed` of a subject's error.
macro_rules! from_failures {
    ($error:ty) => {
        impl<T> From<T> for $error
        where
            $crate::error::Failure: From<T>,
        {
            fn from(failure: T) -> Self {
                Self::Failed(failure.into())
            }
        }
    };
}
pub(crate) use from_failures;

/// The domain that a caller names in `field`, and may do `action` on. None named is the default one.
pub(crate) async fn domain_named<E: From<Invalid> + From<StoreError> + From<Denied>>(
    directory: &Directory,
    (actor, action): (&Actor, Action),
    field: &str,
    name: Option<&str>,
) -> Result<Domain, E> {
    directory.resolve_for(actor, action, name).await.map_err(|error| match error {
        ResolveError::NotAHost(_) => Invalid::new(field, error).into(),
        ResolveError::Unregistered(_) => Invalid::new(field, error).because(Fault::UnknownDomain).into(),
        ResolveError::Denied(denied) => denied.into(),
        ResolveError::Store(error) => error.into(),
    })
}
