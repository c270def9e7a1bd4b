//! Adds batches up into the report.

use std::collections::{BTreeMap, BTreeSet};

use firn_core::domain::HostName;
use firn_directory::Directory;
use firn_import::report::{Event, MAX_PROBLEMS, Outcome, Report, RowResult};

use super::job::Streamed;
use super::row::{Batch, Row};
use crate::links::MAX_TITLE_CHARS;

/// A dry run registers none, so nothing else bounds them.
const MAX_NEW_DOMAINS: usize = 1000;

/// Domains that a product shares among its users, who cannot take them along.
const SHARED_DOMAINS: [(&str, &str); 8] = [
    ("bit.ly", "Bitly"),
    ("j.mp", "Bitly"),
    ("dub.sh", "Dub"),
    ("kutt.it", "Kutt"),
    ("rebrand.ly", "Rebrandly"),
    ("rb.gy", "Rebrandly"),
    ("short.gy", "Short.io"),
    ("tinyurl.com", "TinyURL"),
];

#[derive(Default)]
pub(super) struct Tally {
    report: Report,
    new_domains: BTreeSet<HostName>,
    on_shared_domains: BTreeMap<(&'static str, &'static str), u64>,
    lost_passwords: u64,
    lost_routing: u64,
    cut_titles: u64,
}

impl Tally {
    pub(super) fn new(report: Report) -> Self {
        Self { report, ..Self::default() }
    }

    /// Answers with what a stream says of this batch.
    pub(super) fn add(
        &mut self,
        batch: Batch,
        streamed: Option<Streamed>,
        directory: &Directory,
    ) -> Vec<Event> {
        for host in batch.new_domains {
            if self.new_domains.len() < MAX_NEW_DOMAINS {
                self.new_domains.insert(host);
            }
        }
        let (done, mut events) = (batch.rows.last().map_or(0, |row| row.row), Vec::new());
        for row in batch.rows {
            self.count(&row);
            let is_problem = row.outcome.is_problem();
            if is_problem || streamed == Some(Streamed::All) {
                let result = result(row, directory);
                if is_problem && self.report.problems.len() < MAX_PROBLEMS {
                    self.report.problems.push(result.clone());
                }
                events.push(Event::Row(result));
            }
        }
        events.push(Event::Progress { done, total: self.report.rows });
        events
    }

    fn count(&mut self, row: &Row) {
        self.report.count(row.outcome);
        let Some(candidate) = row.candidate.as_ref().filter(|_| !row.outcome.is_problem()) else { return };
        let old = row.old.as_deref().unwrap_or_default();
        let old_host =
            old.split_once("://").map_or(old, |(_, rest)| rest).split_once('/').map(|(host, _)| host);
        let host = old_host.unwrap_or(candidate.link.domain.as_stored());
        if let Some(shared) = SHARED_DOMAINS.into_iter().find(|(shared, _)| shared.eq_ignore_ascii_case(host))
        {
            *self.on_shared_domains.entry(shared).or_default() += 1;
        }
        if row.outcome == Outcome::Created {
            self.lost_passwords += u64::from(candidate.lost.password);
            self.lost_routing += u64::from(candidate.lost.routing);
            self.cut_titles += u64::from(candidate.lost.end_of_title);
        }
    }

    pub(super) fn finish(self) -> Report {
        let shared = self.on_shared_domains.into_iter().map(|((host, owner), count)| {
            let advice = "To serve the same codes on a domain of your own, import with --domain.";
            (
                count,
                format!(
                    "from {host}, which nobody but {owner} can serve: visits there never reach Firn. {advice}"
                ),
            )
        });
        let lost = [
            (
                self.lost_passwords,
                "disabled, since a password cannot come along. Set one, then enable the link.".into(),
            ),
            (
                self.lost_routing,
                "without the routing rules of the old product, which its export does not hold.".into(),
            ),
            (self.cut_titles, format!("with the title cut to {MAX_TITLE_CHARS} characters.")),
        ];
        let mut report = Report { new_domains: self.new_domains.into_iter().collect(), ..self.report };
        for (count, what) in shared.chain(lost).filter(|(count, _)| *count > 0) {
            report
                .notes
                .push(format!("{count} {} {what}", if count == 1 { "link comes" } else { "links come" }));
        }
        report
    }
}

fn result(Row { line, row, old, outcome, reason, candidate }: Row, directory: &Directory) -> RowResult {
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
        url: candidate.map(|candidate| candidate.link.url),
    }
}
