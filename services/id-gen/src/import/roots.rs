//! Rows that say where a domain's `/` leads.

use firn_access::Action;
use firn_core::Domain;
use firn_core::field::Field;
use firn_import::Root;
use firn_import::report::Outcome;

use super::ImportError;
use super::job::Job;
use super::row::Row;
use crate::domains::{DomainError, DomainFields};

impl Job {
    pub(super) async fn store_roots(&self, rows: &mut [Row]) -> Result<(), ImportError> {
        for row in rows.iter_mut().filter(|row| row.outcome == Outcome::Created) {
            let Some(root) = &row.details.root else { continue };
            match self.store_root(root).await {
                Ok((outcome, reason)) => (row.outcome, row.reason) = (outcome, reason),
                Err(DomainError::Failed(failure)) => return Err(failure.into()),
                Err(refusal) => row.reject(format!("this is where the domain's / leads: {refusal}")),
            }
        }
        Ok(())
    }

    async fn store_root(&self, Root { host, url }: &Root) -> Result<(Outcome, Option<String>), DomainError> {
        let (domains, domain): (_, Domain) = (&self.importer.domains, self.domain_of(host.as_ref(), false));
        let name = domains.directory.domain_name(&domain);
        // A dry run has registered nothing.
        let present =
            if self.is_new(&domain) { None } else { domains.get(&self.actor, name).await?.root_url };
        match present {
            Some(present) if present == *url => return Ok((Outcome::Existing, None)),
            Some(present) => {
                return Ok((
                    Outcome::Conflict,
                    Some(format!("the / of {name} leads to {present}, which was left alone")),
                ));
            }
            None => {}
        }
        domains.directory.may(&self.actor, Action::ManageDomains, &domain)?;
        domains.destinations.check("root_url", url)?;
        if !self.dry_run {
            let fields = DomainFields { root_url: Field::Value(url.to_string()), ..DomainFields::default() };
            domains.edit(&self.actor, name, fields).await?;
        }
        Ok((Outcome::Created, None))
    }
}
