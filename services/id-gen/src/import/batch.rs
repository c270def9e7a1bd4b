//! Stores one batch. Every step can be repeated, so a rerun finishes whatever a crash left undone.

use std::sync::Arc;

use firn_core::domain::HostName;
use firn_core::link::State;
use firn_core::{Code, Domain, Id, Link, LinkKey, UnixMillis};
use firn_import::report::Outcome;
use firn_import::{Details, Draft, Entry, Format, Verdict};

use super::ImportError;
use super::job::Job;
use super::row::{Batch, Candidate, Lost, Row};
use crate::domains::{DomainError, DomainFields};
use crate::error::{Failure, Invalid};
use crate::links::{LinkError, MAX_NOTE_CHARS, MAX_TITLE_CHARS, later_field};

impl Job {
    pub(super) async fn store(
        self: Arc<Self>,
        entries: Vec<(Entry, Details)>,
        format: Format,
    ) -> Result<Batch, ImportError> {
        let ids =
            if self.dry_run { Vec::new() } else { self.links().minter.mint_many(entries.len()).await? };
        let ids = ids.into_iter().chain(std::iter::repeat(Id::from_bits(0)));
        let now = UnixMillis::now();
        let mut rows: Vec<_> = entries
            .into_iter()
            .zip(ids)
            .map(|((entry, details), id)| self.row(entry, details, id, now))
            .collect();
        self.refuse_later_fields(&mut rows).await?;
        let new_domains = self.register_domains(&mut rows).await?;
        self.store_roots(&mut rows).await?;
        self.refuse_loops(&mut rows).await?;
        self.find_earlier_totals(&mut rows, format).await?;

        let candidates = rows.iter_mut().filter_map(|row| row.candidate.as_deref_mut());
        let (mut coded, uncoded): (Vec<_>, Vec<_>) = candidates.partition(|candidate| candidate.has_code);
        let is_twin: fn(&Link, &Link) -> bool =
            if self.update { |_, _| true } else { |link, holder| link.url == holder.url };
        self.claim(&mut coded, is_twin).await?;
        self.store_uncoded(uncoded).await?;
        for row in &mut rows {
            let Some(candidate) = &row.candidate else { continue };
            if let Some(rival) = &candidate.rival {
                (row.outcome, row.reason) =
                    (Outcome::Conflict, Some(self.conflict(&candidate.link.code, rival)));
            } else if candidate.twin.is_some() || (self.dry_run && candidate.repeated) {
                row.outcome = Outcome::Existing;
            }
        }
        if !self.dry_run {
            self.record_totals(&rows).await?;
        }
        if self.update {
            self.update_twins(&mut rows).await?;
        }
        self.store_aliases(&mut rows).await?;
        Ok(Batch { rows, new_domains })
    }

    fn row(
        &self,
        Entry { line, row, old, verdict }: Entry,
        details: Details,
        id: Id,
        now: UnixMillis,
    ) -> Row {
        let (outcome, reason, candidate) = match verdict {
            Verdict::Link(draft) => match self.candidate(*draft, &details, id, now) {
                Ok(candidate) => (Outcome::Created, None, Some(Box::new(candidate))),
                Err(error) => (Outcome::Rejected, Some(error.to_string()), None),
            },
            Verdict::Skipped(reason) => match &details.root {
                Some(root) => match self.admit_domain(&self.domain_of(root.host.as_ref(), false)) {
                    Ok(()) => (Outcome::Created, None, None),
                    Err(error) => (Outcome::Rejected, Some(error.to_string()), None),
                },
                None => (Outcome::Skipped, Some(reason), None),
            },
            Verdict::Conflict(reason) => (Outcome::Conflict, Some(reason), None),
            Verdict::Rejected(reason) => (Outcome::Rejected, Some(reason), None),
        };
        Row { line, row, old, outcome, reason, candidate, details }
    }

    fn candidate(
        &self,
        mut draft: Draft,
        details: &Details,
        id: Id,
        now: UnixMillis,
    ) -> Result<Candidate, ImportError> {
        let domain = self.domain_of(draft.host.as_ref(), draft.on_default_domain);
        self.admit_domain(&domain)?;
        let old_address = self.fit_old_address(&mut draft, &domain, details);
        // Some products take a page's whole text for its title, and that is no reason to lose the link.
        let end_of_title = cut(&mut draft.title, MAX_TITLE_CHARS);
        let (password, routing, is_closed) = (draft.protected, draft.lost_routing, draft.disabled);
        let (has_code, used_clicks, repeated) = (draft.code.is_some(), draft.used_clicks, draft.repeated);
        let code = match draft.code.take() {
            Some(code) => code,
            None => format!("~{id}").parse::<Code>().map_err(Failure::internal)?,
        };
        let mut link = draft.into_link(id, LinkKey { domain, code }, now);
        link.track_conversions = details.track_conversions;
        details.more.iter().for_each(|more| more.apply_to(&mut link));
        let lost = Lost { password, routing, end_of_title, end_of_note: cut(&mut link.note, MAX_NOTE_CHARS) };
        self.links().admit(&self.actor, &mut link)?;
        let verifiable = link.state(now, 0) == State::Active
            && link.max_clicks.is_none()
            && link.rules.is_empty()
            && !link.confirm;
        Ok(Candidate {
            link,
            has_code,
            used_clicks,
            repeated,
            verifiable,
            lost,
            old_address,
            replaces: None,
            twin: None,
            rival: None,
            is_closed,
            changes: Vec::new(),
        })
    }

    async fn refuse_later_fields(&self, rows: &mut [Row]) -> Result<(), ImportError> {
        let later = |row: &Row| later_field(&row.candidate.as_ref()?.link);
        if let Err(error) = self.links().check_upgrade(rows.iter().find_map(later)).await {
            let LinkError::Invalid(_) = error else { return Err(error.into()) };
            for row in rows {
                later(row).into_iter().for_each(|field| row.reject(Invalid::too_new(field)));
            }
        }
        Ok(())
    }

    async fn register_domains(&self, rows: &mut [Row]) -> Result<Vec<HostName>, ImportError> {
        let mut added = Vec::new();
        for row in rows {
            let of_root = row.details.root.as_ref().filter(|_| row.outcome == Outcome::Created);
            let of_root = of_root.map(|root| self.domain_of(root.host.as_ref(), false));
            let domain = row.candidate.as_ref().map(|candidate| &candidate.link.domain).or(of_root.as_ref());
            let Some(Domain::Named(host)) = domain.filter(|domain| self.is_new(domain)) else {
                continue;
            };
            let registered = if self.dry_run {
                Ok(())
            } else {
                self.importer.domains.add(&self.actor, host.clone(), DomainFields::default()).await.map(drop)
            };
            match registered {
                Ok(()) | Err(DomainError::Exists(_)) => added.push(host.clone()),
                Err(DomainError::Failed(failure)) => return Err(failure.into()),
                Err(full) => row.reject(full),
            }
        }
        Ok(added)
    }

    async fn refuse_loops(&self, rows: &mut [Row]) -> Result<(), ImportError> {
        let links =
            || rows.iter().enumerate().filter_map(|(n, row)| Some((n, &row.candidate.as_ref()?.link)));
        let leads_here =
            |link: &Link| link.destinations().any(|url| self.links().directory.place_of(url).is_some());
        let inward: Vec<_> = links().filter(|(_, link)| leads_here(link)).collect();
        if inward.is_empty() {
            return Ok(());
        }
        let (loops, mut circles) = (self.links().loops_with(links().map(|(_, link)| link)), Vec::new());
        for (n, link) in inward {
            circles.extend(loops.of_link(link).await?.map(|circle| (n, circle)));
        }
        for (n, circle) in circles {
            rows[n].reject(circle);
        }
        Ok(())
    }

    fn conflict(&self, code: &Code, rival: &Link) -> String {
        if !self.sees(rival) {
            format!("{code} is taken")
        } else if rival.deleted {
            format!("{code} belonged to a link that was deleted; delete it with purge to free the code")
        } else {
            format!("{code} is taken by a link to {}, which was left alone", rival.url)
        }
    }
}

/// Says whether it was longer.
fn cut(text: &mut Option<String>, chars: usize) -> bool {
    let Some(text) = text else { return false };
    text.char_indices().nth(chars).map(|(end, _)| end).inspect(|&end| text.truncate(end)).is_some()
}
