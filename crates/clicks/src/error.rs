//! Why a call to the engine failed.

use firn_core::stats::wire::Malformed;

type Cause = Box<dyn std::error::Error + Send + Sync>;
pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The error of the [`Tables`](crate::tables::Tables), passed on as it came.
    #[error(transparent)]
    Tables(Cause),
    /// Nothing was changed, and a later try may succeed.
    #[error("{0}")]
    Busy(&'static str),
    #[error("the write may have been applied")]
    Unconfirmed(#[source] Cause),
    #[error("the statistics hold data that this version cannot read")]
    Corrupt(#[source] Cause),
}

pub(crate) fn busy(cause: &'static str) -> Error {
    Error::Busy(cause)
}

impl From<Malformed> for Error {
    fn from(error: Malformed) -> Self {
        Self::Corrupt(error.into())
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Corrupt(error.into())
    }
}
