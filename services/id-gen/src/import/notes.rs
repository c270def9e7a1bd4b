//! What a report says about the links as a whole: what could not come along, and where visitors would go astray.

use std::collections::BTreeMap;

use firn_core::domain::{HostName, shared_by};
use firn_directory::Directory;
use firn_import::report::Outcome;

use super::row::{OldAddress, Row};
use crate::links::{MAX_NOTE_CHARS, MAX_TITLE_CHARS};

/// Each note counts the links that it is about.
#[derive(Default)]
pub(super) struct Notes {
    /// By host, and by whether they were moved off it.
    shared: BTreeMap<(HostName, bool), u64>,
    lost_passwords: u64,
    lost_routing: u64,
    cut_titles: u64,
    cut_notes: u64,
    closed: u64,
    repeated: u64,
    roots: u64,
    lost_addresses: u64,
    first_lost_address: String,
}

impl Notes {
    pub(super) fn count(&mut self, row: &Row, directory: &Directory) {
        let is_new = row.outcome == Outcome::Created;
        self.roots += u64::from(is_new && row.details.root.is_some());
        let Some(candidate) = row.candidate.as_ref().filter(|_| !row.outcome.is_problem()) else { return };
        if let Some(host) = row.details.old_host.as_ref().filter(|host| shared_by(host.as_str()).is_some()) {
            *self
                .shared
                .entry((host.clone(), candidate.link.domain.as_stored() != host.as_str()))
                .or_default() += 1;
        }
        if !matches!(candidate.old_address, OldAddress::Works) {
            self.lost_addresses += 1;
            if self.lost_addresses == 1 {
                let (old, new) =
                    (row.old.as_deref().unwrap_or_default(), directory.short_url(&candidate.link.key()));
                self.first_lost_address = format!("{old} becomes {new}");
            }
        }
        self.repeated += u64::from(candidate.repeated);
        if is_new {
            self.lost_passwords += u64::from(candidate.lost.password);
            self.lost_routing += u64::from(candidate.lost.routing);
            self.cut_titles += u64::from(candidate.lost.end_of_title);
            self.cut_notes += u64::from(candidate.lost.end_of_note);
            self.closed += u64::from(candidate.link.disabled && !candidate.lost.password);
        }
    }

    pub(super) fn sentences(self, new_domains: &[HostName]) -> Vec<String> {
        let shared = self.shared.into_iter().map(|((host, was_moved), count)| {
            let owner = shared_by(host.as_str()).unwrap_or_default();
            let advice = if was_moved {
                ""
            } else {
                " To serve the same codes on a domain of your own, import with --domain."
            };
            (
                count,
                format!(
                    "from {host}, which nobody but {owner} can serve: visits there never reach Firn.{advice}"
                ),
            )
        });
        let others = [
            (
                self.lost_addresses,
                format!(
                    "with an old address that will not lead there, since Firn serves its codes under another path: {}. \
                 Have a proxy redirect the old addresses, or give Firn a --public-url with their path.",
                    self.first_lost_address
                ),
            ),
            (
                self.lost_passwords,
                "disabled, since a password cannot come along. Set one, then enable the link.".into(),
            ),
            (self.closed, "disabled, since the file marks them as closed.".into()),
            (
                self.lost_routing,
                "without the routing rules of the old product, which cannot come along.".into(),
            ),
            (self.cut_titles, format!("with the title cut to {MAX_TITLE_CHARS} characters.")),
            (self.cut_notes, format!("with the note cut to {MAX_NOTE_CHARS} characters.")),
        ];
        let about_links = shared.chain(others).filter(|(count, _)| *count > 0);
        let mut notes: Vec<_> = about_links
            .map(|(count, what)| {
                format!("{count} {} {what}", if count == 1 { "link comes" } else { "links come" })
            })
            .collect();
        if self.repeated > 0 {
            notes.push(format!(
                "Rows that have no code and repeat an earlier row share its link, and are counted as here already: {}. \
                 To get a link for each, give each a code, a title or a tag of its own.",
                self.repeated
            ));
        }
        if self.roots > 0 {
            notes.push(format!(
                "Rows that name a domain alone set where its / leads, and bring no clicks: {}.",
                self.roots
            ));
        }
        if new_domains.iter().any(|host| shared_by(host.as_str()).is_none()) {
            let note = "Links on a new domain work once its DNS points at Firn. To put them on a domain that is here \
                        already, such as the default one, import with --domain.";
            notes.push(note.into());
        }
        notes
    }
}
