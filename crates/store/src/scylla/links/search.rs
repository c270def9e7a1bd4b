//! Answers a query by walking its narrowest list. There is no index of words, so a search reads a bounded stretch of
//! links and hands back a cursor.

use firn_core::{Domain, Id};
use futures_util::future::try_join_all;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::lists::{List, TAG_SHARDS};
use super::{AT_ONCE, CqlLinks};
use crate::links::{Cursor, LinkPage, LinkQuery};
use crate::{Result, document};

/// How many entries a page may ask for, beyond its own, before it hands back a cursor.
const MAX_PASSED_OVER: usize = 2000;
const LATER_STRETCHES: usize = 250;
const BEGINNING: Cursor = Cursor(i64::MAX, i64::MAX);

impl CqlLinks {
    pub(super) async fn page(&self, query: &LinkQuery) -> Result<LinkPage> {
        let list = match (&query.url, &query.tag, query.domains.as_deref()) {
            (Some(url), _, _) => List::Url(url),
            (None, Some(tag), _) => List::Tag(tag),
            (None, None, Some([domain])) => List::Domain(domain),
            _ => List::All,
        };
        let mut links = Vec::new();
        let mut covered = query.cursor.unwrap_or(BEGINNING);
        // One more than the page, to learn whether there is another.
        for wanted in
            [query.limit + 1].into_iter().chain([LATER_STRETCHES; MAX_PASSED_OVER / LATER_STRETCHES])
        {
            let (entries, next) = self.lists.stretch(list, covered, wanted).await?;
            let reads: Vec<_> =
                entries.iter().map(|(_, id, domain, code)| self.text_pointed_at(*id, domain, code)).collect();
            let mut found = stream::iter(reads).buffered(AT_ONCE);
            for (created_at, id, _, _) in &entries {
                let link = found.try_next().await?.flatten().and_then(|text| document::decode_or_skip(&text));
                if let Some(link) = link.filter(|link| query.admits(link)) {
                    if links.len() == query.limit {
                        return Ok(LinkPage { links, next: Some(covered) });
                    }
                    links.push(link);
                }
                covered = Cursor(*created_at, *id);
            }
            let Some(next) = next else { return Ok(LinkPage { links, next: None }) };
            covered = next;
        }
        Ok(LinkPage { links, next: Some(covered) })
    }

    pub(super) async fn carriers(&self, tag: &str, with_deleted: bool) -> Result<Vec<(Id, Domain)>> {
        let mut query =
            LinkQuery { tag: Some(tag.into()), with_deleted, limit: 2000, ..LinkQuery::default() };
        let mut links = Vec::new();
        loop {
            let page = self.page(&query).await?;
            links.extend(page.links.into_iter().map(|link| (link.id, link.domain)));
            query.cursor = page.next;
            if query.cursor.is_none() {
                return Ok(links);
            }
        }
    }

    /// Puts the first release's tombstones back in their tags' lists. It reads every link.
    pub(in crate::scylla) async fn list_old_tombstones(&self) -> Result<()> {
        let mut query = LinkQuery { with_deleted: true, limit: 2000, ..LinkQuery::default() };
        loop {
            let page = self.page(&query).await?;
            for link in page.links.iter().filter(|link| link.deleted && !link.tags.is_empty()) {
                self.lists.enter(link).await?;
            }
            query.cursor = page.next;
            if query.cursor.is_none() {
                return Ok(());
            }
        }
    }

    pub(super) async fn stored_page(
        &self,
        cursor: Option<Cursor>,
        limit: usize,
    ) -> Result<(Vec<String>, Option<Cursor>)> {
        let (entries, next) = self.lists.stretch(List::All, cursor.unwrap_or(BEGINNING), limit).await?;
        let reads: Vec<_> =
            entries.iter().map(|(_, id, domain, code)| self.text_pointed_at(*id, domain, code)).collect();
        let texts: Vec<_> = stream::iter(reads).buffered(AT_ONCE).try_collect().await?;
        Ok((texts.into_iter().flatten().collect(), next))
    }

    pub(super) async fn tags_in_use(
        &self,
        domains: Option<&[Domain]>,
        after: &str,
        limit: usize,
    ) -> Result<Vec<String>> {
        let (mut tags, mut after) = (Vec::new(), after.to_owned());
        while tags.len() < limit {
            let wanted = (limit - tags.len()).clamp(AT_ONCE, 1000);
            let select = "SELECT tag FROM tag_names WHERE shard = ? AND tag > ? LIMIT ?";
            let reads = (0..TAG_SHARDS as i32).map(|shard| {
                self.cql.rows::<(String,)>("SELECT tag_names", select, (shard, after.clone(), wanted as i32))
            });
            let mut names: Vec<String> =
                try_join_all(reads).await?.into_iter().flatten().map(|(tag,)| tag).collect();
            names.sort_unstable();
            names.truncate(wanted);
            let Some(last) = names.last() else { break };
            after.clone_from(last);
            let checks: Vec<_> = names.into_iter().map(|tag| self.if_in_use(tag, domains)).collect();
            let checked: Vec<_> = stream::iter(checks).buffered(AT_ONCE).try_collect().await?;
            tags.extend(checked.into_iter().flatten());
        }
        tags.truncate(limit);
        Ok(tags)
    }

    /// A name stays when its last link goes, since removing it could race with a link that is gaining it.
    async fn if_in_use(&self, tag: String, domains: Option<&[Domain]>) -> Result<Option<String>> {
        let mut query = LinkQuery {
            tag: Some(tag),
            domains: domains.map(<[_]>::to_vec),
            limit: 1,
            ..LinkQuery::default()
        };
        loop {
            let page = self.page(&query).await?;
            if !page.links.is_empty() || page.next.is_none() {
                return Ok(query.tag.filter(|_| !page.links.is_empty()));
            }
            query.cursor = page.next;
        }
    }
}
