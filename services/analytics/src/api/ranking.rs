//! A workspace's links by their clicks. A link that has moved in is ranked by all of its clicks, like any other.

use std::cmp::Reverse;
use std::collections::HashSet;

use firn_access::Actor;
use firn_core::{Domain, Id};
use firn_store::StoreError;
use firn_store::clicks::{ClickStore, Question, Rank, Ranked, Subject};
use firn_store::registry::MovedLink;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::question::may_read;
use super::{LOOKUPS, Reports, readable};

impl Reports {
    /// Up to `wanted` that have clicks, and whether there may be more. Links that have moved away may be among them.
    pub(super) async fn ranking(
        &self,
        actor: &Actor,
        clicks: &dyn ClickStore,
        question: Question,
        after: Option<Rank>,
        wanted: usize,
    ) -> Result<(Vec<Ranked>, bool), StoreError> {
        let moved = match &question.subject {
            Subject::Domains(Some(parts)) => self.moved_in(actor, parts).await?,
            _ => HashSet::new(),
        };
        // With room for those that are ranked apart.
        let mut ranking = clicks.ranking(question.clone(), after, wanted + moved.len()).await?;
        if !moved.is_empty() {
            ranking.retain(|ranked| !moved.contains(&ranked.link));
            let subject = Subject::Links(moved.into_iter().collect());
            ranking.extend(clicks.ranking(Question { subject, ..question }, after, wanted).await?);
            ranking.sort_unstable_by_key(|ranked| (Reverse(ranked.clicks), ranked.link));
        }
        ranking.retain(|ranked| ranked.clicks > 0);
        ranking.truncate(wanted);
        let has_more = ranking.len() == wanted;
        Ok((ranking, has_more))
    }

    async fn moved_in(&self, actor: &Actor, parts: &[Domain]) -> Result<HashSet<Id>, StoreError> {
        let (store, workspace) = (&self.context.store, actor.workspace());
        let moved = store.registry.all_with::<MovedLink>(&format!("{workspace}/")).await?;
        let links =
            stream::iter(moved).map(|moved| readable(store.links.get_by_id(moved.link))).buffered(LOOKUPS);
        let links = links.try_collect::<Vec<_>>().await?.into_iter().flatten();
        let here =
            links.filter(|link| may_read(actor, link) && parts.contains(&workspace.part_of(&link.domain)));
        Ok(here.map(|link| link.id).collect())
    }
}
