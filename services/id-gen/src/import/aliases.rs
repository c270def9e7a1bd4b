//! A row's further codes. A new link is stored with its list of them, and each then gets its row, so a rerun can finish.

use firn_core::{Code, Link};
use firn_import::report::Outcome;
use firn_store::links::FieldChange;
use serde_json::json;

use super::ImportError;
use super::job::Job;
use super::row::{Candidate, Row};
use crate::links::{Condition, LinkError, LinkName};

impl Job {
    pub(super) async fn store_aliases(&self, rows: &mut [Row]) -> Result<(), ImportError> {
        for row in rows.iter_mut().filter(|row| !row.outcome.is_problem()) {
            let Some(candidate) = row.candidate.as_deref_mut() else { continue };
            let mut refusals = Vec::new();
            for code in candidate.link.aliases.clone() {
                match self.store_alias(candidate, &code).await {
                    Ok(()) => {}
                    Err(LinkError::Failed(failure)) => return Err(failure.into()),
                    Err(refusal) => refusals.push(refusal.to_string()),
                }
            }
            if !refusals.is_empty() {
                let reason =
                    format!("the link came in without some of its further codes: {}", refusals.join(". "));
                (row.outcome, row.reason) = (Outcome::Conflict, Some(reason));
            }
        }
        Ok(())
    }

    async fn store_alias(&self, candidate: &mut Candidate, code: &Code) -> Result<(), LinkError> {
        let (links, link) = (self.links(), candidate.twin.as_deref().unwrap_or(&candidate.link));
        let is_listed = link.aliases.contains(code);
        if *code == link.code || !(is_listed || self.update) {
            return Ok(());
        }
        let holder = if self.dry_run {
            let is_anothers = |row: &Link| row.alias_of.as_ref().is_none_or(|(id, _)| *id != link.id);
            links.store.links.get(&link.key_with(code)).await?.filter(is_anothers)
        } else if is_listed {
            links.hold_alias(link, code).await?
        } else {
            let name = LinkName {
                domain: Some(links.directory.domain_name(&link.domain)),
                code: link.code.as_str(),
            };
            links.add_alias(&self.actor, name, (code, false), Condition::Any).await.map(|_| None)?
        };
        if let Some(holder) = holder {
            if !self.dry_run {
                let unlist = |link: &mut Link| {
                    link.aliases.retain(|own| own != code);
                    Ok(())
                };
                links.change(&self.actor, &link.key(), unlist).await?;
            }
            return Err(links.taken_by(&self.actor, holder).await);
        }
        candidate.changes.extend((!is_listed).then(|| FieldChange {
            field: "aliases".into(),
            from: json!(null),
            to: json!(code),
        }));
        Ok(())
    }
}
