//! Narrows a report to the clicks that an actor may read, before anything is read.

use std::collections::HashSet;

use firn_core::Domain;
use firn_store::StoreError;
use firn_store::clicks::Subject;
use firn_store::links::{LinkQuery, LinkStore};
use futures_util::TryStreamExt;

use crate::Actor;

const LINKS_A_READ: usize = 1000;

impl Actor {
    /// The actor's clicks on `domains`, on which they must be allowed to read reports. With a tag, those of its links.
    pub async fn clicks_on(
        &self,
        links: &(dyn LinkStore + 'static),
        domains: Vec<Domain>,
        tag: Option<&str>,
    ) -> Result<Subject, StoreError> {
        let within = self.links();
        if within.owner.is_some() {
            let (domains, tag) = (Some(domains), tag.map(Into::into));
            let query =
                LinkQuery { domains, tag, with_deleted: true, limit: LINKS_A_READ, ..LinkQuery::default() };
            let ids =
                links.pages(within, query).map_ok(|page| Vec::from_iter(page.iter().map(|link| link.id)));
            return Ok(Subject::Links(ids.try_concat().await?));
        }
        let Some(tag) = tag else {
            return Ok(Subject::Domains(Some(
                domains.iter().map(|domain| within.workspace.part_of(domain)).collect(),
            )));
        };
        let (tagged, domains) =
            (links.tagged_with_deleted(&within.workspace, tag).await?, HashSet::<_>::from_iter(domains));
        Ok(Subject::Links(
            tagged.into_iter().filter(|(_, domain)| domains.contains(domain)).map(|(id, _)| id).collect(),
        ))
    }
}
