//! What became of each row of a batch.

use firn_core::Link;
use firn_core::domain::HostName;
use firn_import::Details;
use firn_import::report::Outcome;
use firn_store::links::FieldChange;

pub(super) struct Batch {
    pub rows: Vec<Row>,
    pub new_domains: Vec<HostName>,
}

pub(super) struct Row {
    pub line: u64,
    pub row: u64,
    pub old: Option<String>,
    pub outcome: Outcome,
    pub reason: Option<String>,
    /// `None` if the row never became a link.
    pub candidate: Option<Box<Candidate>>,
    pub details: Details,
}

impl Row {
    pub(super) fn reject(&mut self, cause: impl ToString) {
        (self.outcome, self.reason, self.candidate) = (Outcome::Rejected, Some(cause.to_string()), None);
    }
}

/// What a visit to a link's old address meets, where that address is on the link's own domain.
pub(super) enum OldAddress {
    /// Or the row gives none on that domain.
    Works,
    /// Firn is asked for this path, which is not the link's code.
    OtherPath(String),
    /// It is outside the public URL's path.
    OutOfReach,
}

pub(super) struct Candidate {
    pub link: Link,
    /// Otherwise the link's code only stands in for one.
    pub has_code: bool,
    pub used_clicks: u64,
    pub repeated: bool,
    pub verifiable: bool,
    pub lost: Lost,
    pub old_address: OldAddress,
    /// The link that an earlier import left on a host that nobody can visit, whose total this one takes over.
    pub replaces: Option<Box<Link>>,
    /// The link that was there already, if it is the same one.
    pub twin: Option<Box<Link>>,
    /// The link that was there already, if it is another.
    pub rival: Option<Box<Link>>,
    /// Whether the row itself closes the link. One that had a password arrives disabled in any case.
    pub is_closed: bool,
    /// What an update did to the twin.
    pub changes: Vec<FieldChange>,
}

/// What could not come along.
pub(super) struct Lost {
    pub password: bool,
    pub routing: bool,
    pub end_of_title: bool,
    pub end_of_note: bool,
}
