//! Store errors. Each says what the caller may assume.

pub type BoxError = Box<dyn std::error::Error + Send + Sync>;
pub type Result<T, E = StoreError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the store did not carry out the call")]
    NotSent(#[source] BoxError),
    #[error("the write may have been applied")]
    Unknown(#[source] BoxError),
    #[error("the store holds data that this version cannot read")]
    Corrupt(#[source] BoxError),
}

impl StoreError {
    pub fn corrupt(cause: impl Into<BoxError>) -> Self {
        Self::Corrupt(cause.into())
    }

    /// For metrics.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::NotSent(_) => "not_sent",
            Self::Unknown(_) => "unknown",
            Self::Corrupt(_) => "corrupt",
        }
    }
}

impl From<serde_json::Error> for StoreError {
    fn from(error: serde_json::Error) -> Self {
        Self::corrupt(error)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("cannot open {place}")]
    Unavailable { place: String, source: BoxError },
    #[error("{place} has no schema yet: run `firn migrate`")]
    NotMigrated { place: String },
    #[error("{place} has schema version {found}, and this Firn needs {needed}: run `firn migrate`")]
    TooOld { place: String, found: u32, needed: u32 },
    #[error(
        "{place} was written by a newer version of Firn (it needs schema version {needed}, and this one knows \
         {known}): upgrade Firn. Nothing was changed"
    )]
    TooNew { place: String, needed: u32, known: u32 },
}

impl OpenError {
    pub(crate) fn unavailable(place: &impl ToString, source: impl Into<BoxError>) -> Self {
        Self::Unavailable { place: place.to_string(), source: source.into() }
    }
}
