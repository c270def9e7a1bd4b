//! What an import answers.

use std::collections::BTreeMap;
use std::sync::Arc;

use firn_core::domain::HostName;
use firn_core::{Code, Destination};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Description, Field, Format, Original};

pub const MAX_PROBLEMS: usize = 1000;

/// The five outcomes count links, and a row can hold several.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[schema(as = ImportReport)]
pub struct Report {
    /// Nothing was changed, and the report says what would be.
    pub dry_run: bool,
    pub format: Format,
    /// The heading that each field was read from.
    #[schema(value_type = BTreeMap<String, String>)]
    pub columns: BTreeMap<Field, String>,
    pub ignored_columns: Vec<String>,
    pub rows: u64,
    pub created: u64,
    pub existing: u64,
    pub skipped: u64,
    pub conflicts: u64,
    pub rejected: u64,
    pub new_domains: Vec<HostName>,
    /// What was assumed, and what could not come along.
    pub notes: Vec<String>,
    /// The first 1,000 that were skipped, in conflict or rejected.
    pub problems: Vec<RowResult>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = ImportOutcome)]
pub enum Outcome {
    Created,
    /// The link was here already. Only `update` changes it.
    Existing,
    /// There was nothing to import, as for a deleted link.
    Skipped,
    /// The code is taken by another destination, which was left alone.
    Conflict,
    Rejected,
}

/// What became of one link of the file.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = ImportRow)]
pub struct RowResult {
    pub line: u64,
    /// Among the rows that hold data, from 1.
    pub row: u64,
    pub outcome: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The short link or the code, as the file has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<Destination>,
    /// With `domain` and `code`, where the link now is. A dry run generates no codes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub short_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub domain: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<Code>,
    /// The row is active and has no rules or click limit, so any visit should be sent to `url`.
    #[serde(default)]
    pub verifiable: bool,
}

/// One line of a streamed answer. The last is a `report` or an `error`; otherwise the stream was cut.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = ImportEvent)]
pub enum Event {
    /// In rows.
    Progress {
        done: u64,
        total: u64,
    },
    Row(RowResult),
    Report(Report),
    /// A `Problem`.
    #[schema(value_type = Object)]
    Error(serde_json::Value),
}

/// The line that comes before a `row`, in a stream that was asked for `details`.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = ImportDetailsEvent)]
pub struct DetailsEvent {
    #[schema(inline)]
    pub details: RowDetails,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[non_exhaustive]
pub struct RowDetails {
    /// For a row that is rejected or in conflict: its `headings` and `cells`, as the file has them.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    pub original: Option<Arc<Original>>,
    /// What Firn is asked for by a visit to the old address, if that is not the link's code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old_path: Option<String>,
    /// The old address is outside the path of `--public-url`, so no visit to it reaches Firn.
    #[serde(default)]
    pub out_of_reach: bool,
}

/// What an import with `update` adds to its report.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[schema(as = ImportUpdates)]
#[serde(default)]
#[non_exhaustive]
pub struct Updates {
    /// Only with `update`: how many of the `existing` links were changed.
    pub updated: u64,
    /// The first 1,000 of them.
    pub updates: Vec<Update>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = ImportUpdate)]
pub struct Update {
    pub line: u64,
    pub short_url: String,
    /// Each has a `field`, and its value `from` and `to`.
    #[schema(value_type = Vec<Object>)]
    pub changes: Vec<serde_json::Value>,
}

impl Outcome {
    pub fn is_problem(self) -> bool {
        !matches!(self, Self::Created | Self::Existing)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Created => "created",
            Self::Existing => "existing",
            Self::Skipped => "skipped",
            Self::Conflict => "conflict",
            Self::Rejected => "rejected",
        }
    }
}

impl Report {
    pub fn new(description: Description, dry_run: bool) -> Self {
        let Description { format, columns, ignored_columns, rows, notes } = description;
        Self { dry_run, format, columns, ignored_columns, rows, notes, ..Self::default() }
    }

    pub fn count(&mut self, outcome: Outcome) {
        *match outcome {
            Outcome::Created => &mut self.created,
            Outcome::Existing => &mut self.existing,
            Outcome::Skipped => &mut self.skipped,
            Outcome::Conflict => &mut self.conflicts,
            Outcome::Rejected => &mut self.rejected,
        } += 1;
    }
}
