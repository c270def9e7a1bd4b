//! Adds batches up into the report.

use std::collections::BTreeSet;

use firn_core::domain::HostName;
use firn_directory::Directory;
use firn_import::report::{
    DetailsEvent, Event, MAX_PROBLEMS, Outcome, Report, RowDetails, RowResult, Update, Updates,
};
use serde::Serialize;

use super::job::{Job, Streamed};
use super::notes::Notes;
use super::row::{Batch, OldAddress, Row};

/// A dry run registers none, so nothing else bounds them.
const MAX_NEW_DOMAINS: usize = 1000;

/// Of a streamed answer.
#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum Line {
    Event(Event),
    Details(DetailsEvent),
    End { report: Box<Summary> },
}

#[derive(Serialize)]
pub(crate) struct Summary {
    #[serde(flatten)]
    report: Report,
    #[serde(flatten)]
    updates: Option<Updates>,
}

#[derive(Default)]
pub(super) struct Tally {
    report: Report,
    updates: Option<Updates>,
    new_domains: BTreeSet<HostName>,
    notes: Notes,
}

impl Tally {
    pub(super) fn new(report: Report, is_update: bool) -> Self {
        Self { report, updates: is_update.then(Updates::default), ..Self::default() }
    }

    /// Answers with what a stream says of this batch.
    pub(super) fn add(&mut self, batch: Batch, job: &Job) -> Vec<Line> {
        for host in batch.new_domains {
            if self.new_domains.len() < MAX_NEW_DOMAINS {
                self.new_domains.insert(host);
            }
        }
        let (done, mut lines) = (batch.rows.last().map_or(0, |row| row.row), Vec::new());
        for row in batch.rows {
            self.report.count(row.outcome);
            self.notes.count(&row, &job.links().directory);
            if let Some((updates, candidate)) = self.updates.as_mut().zip(row.candidate.as_ref())
                && !candidate.changes.is_empty()
            {
                updates.updated += 1;
                updates.updates.extend((updates.updates.len() < MAX_PROBLEMS).then(|| Update {
                    line: row.line,
                    short_url: job.links().directory.short_url(&candidate.link.key()),
                    changes: candidate.changes.iter().map(|change| serde_json::json!(change)).collect(),
                }));
            }
            let is_problem = row.outcome.is_problem();
            if is_problem || job.streamed == Some(Streamed::All) {
                lines.extend(
                    details(&row)
                        .filter(|_| job.wants_details)
                        .map(|details| Line::Details(DetailsEvent { details })),
                );
                let result = result(row, &job.links().directory);
                if is_problem && self.report.problems.len() < MAX_PROBLEMS {
                    self.report.problems.push(result.clone());
                }
                lines.push(Line::Event(Event::Row(result)));
            }
        }
        lines.push(Line::Event(Event::Progress { done, total: self.report.rows }));
        lines
    }

    pub(super) fn finish(self) -> Summary {
        let new_domains: Vec<_> = self.new_domains.into_iter().collect();
        let notes = [self.notes.sentences(&new_domains), self.report.notes.clone()].concat();
        Summary { report: Report { new_domains, notes, ..self.report }, updates: self.updates }
    }
}

/// `None` if there is nothing to say.
fn details(row: &Row) -> Option<RowDetails> {
    let mut details = RowDetails::default();
    match (row.outcome, row.candidate.as_ref().map(|candidate| &candidate.old_address)) {
        (Outcome::Rejected | Outcome::Conflict, _) => details.original.clone_from(&row.details.original),
        (_, Some(OldAddress::OtherPath(path))) => details.old_path = Some(path.clone()),
        (_, Some(OldAddress::OutOfReach)) => details.out_of_reach = true,
        _ => return None,
    }
    Some(details)
}

fn result(
    Row { line, row, old, outcome, reason, candidate, details }: Row,
    directory: &Directory,
) -> RowResult {
    let placed = candidate.as_ref().filter(|candidate| candidate.has_code && !outcome.is_problem());
    RowResult {
        line,
        row,
        outcome,
        reason,
        old,
        short_url: placed.map(|placed| directory.short_url(&placed.link.key())),
        domain: placed.map(|placed| directory.domain_name(&placed.link.domain).into()),
        code: placed.map(|placed| placed.link.code.clone()),
        verifiable: placed.is_some_and(|placed| placed.verifiable),
        url: candidate.map(|candidate| candidate.link.url).or(details.root.map(|root| root.url)),
    }
}
