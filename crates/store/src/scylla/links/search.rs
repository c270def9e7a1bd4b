//! Answers a query from its narrowest index. A page reads a bounded stretch of links, and then hands back a cursor.

use firn_core::{Destination, Domain, Id, Link, Workspace};
use futures_util::future::try_join_all;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::index::Proposals;
use super::lists::{List, TAG_SHARDS};
use super::{AT_ONCE, CqlLinks};
use crate::links::{Cursor, LinkPage, LinkQuery, LinkStore, Within};
use crate::{Result, document};

/// How many entries a page may ask for, beyond its own, before it hands back a cursor.
const MAX_PASSED_OVER: usize = 2000;
const LATER_STRETCHES: usize = 250;
const BEGINNING: Cursor = Cursor(i64::MAX, i64::MAX);

/// What proposes a query's links.
enum Source<'a> {
    List(List<'a>),
    Url(&'a Destination),
    Words(Proposals),
}

impl CqlLinks {
    async fn source<'a>(&self, within: &'a Within, query: &'a LinkQuery) -> Result<Source<'a>> {
        let domain = if let Some([domain]) = query.domains.as_deref() { Some(domain) } else { None };
        let workspace = &within.workspace;
        if let Some(only) = within.only {
            let has_list = self.has_whole_indexes().await?;
            return Ok(Source::List(if has_list {
                List::Only(workspace, only)
            } else {
                List::Workspace(workspace)
            }));
        }
        if let Some(url) = &query.url {
            return Ok(if self.has_whole_indexes().await? {
                Source::Url(url)
            } else {
                Source::List(List::Url(url))
            });
        }
        if let Some(search) = &query.search
            && self.has_whole_indexes().await?
        {
            // A tag's words are among its links' words.
            let search = search.and(query.tag.as_deref().unwrap_or_default());
            let before = query.cursor.unwrap_or(BEGINNING);
            if let Some(proposals) = Proposals::find(&self.cql, &search, workspace, domain, before).await? {
                return Ok(Source::Words(proposals));
            }
        }
        let of_owner = within.owner.map(|owner| List::Owner(workspace, owner));
        let of_tag = query.tag.as_deref().map(|tag| List::Tag(workspace, tag));
        // A domain's list has no tombstones.
        let of_domain = domain.filter(|_| !query.with_deleted).map(|domain| List::Domain(workspace, domain));
        Ok(Source::List(of_owner.or(of_tag).or(of_domain).unwrap_or(List::Workspace(workspace))))
    }

    pub(super) async fn page(&self, within: &Within, query: &LinkQuery) -> Result<LinkPage> {
        let (mut source, mut links) = (self.source(within, query).await?, Vec::new());
        let mut covered = query.cursor.unwrap_or(BEGINNING);
        // One more than the page, to learn whether there is another.
        for wanted in
            [query.limit + 1].into_iter().chain([LATER_STRETCHES; MAX_PASSED_OVER / LATER_STRETCHES])
        {
            let (entries, next) = match &mut source {
                Source::List(list) => self.lists.stretch(*list, covered, wanted).await?,
                Source::Url(url) => self.url_stretch(url, covered, wanted).await?,
                Source::Words(proposals) => proposals.stretch(covered, wanted).await?,
            };
            let reads: Vec<_> =
                entries.iter().map(|(_, id, domain, code)| self.text_pointed_at(*id, domain, code)).collect();
            let mut found = stream::iter(reads).buffered(AT_ONCE);
            for (created_at, id, _, _) in &entries {
                let link = found.try_next().await?.flatten().and_then(|text| document::decode_or_skip(&text));
                if let Some(link) = link.filter(|link| within.admits(link) && query.admits(link)) {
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

    pub(super) async fn carriers(
        &self,
        workspace: &Workspace,
        tag: &str,
        with_deleted: bool,
    ) -> Result<Vec<(Id, Domain)>> {
        if with_deleted && self.has_whole_indexes().await? {
            return self.links_of_tag(&workspace.index_tag(tag)).await;
        }
        let query = LinkQuery { tag: Some(tag.into()), with_deleted, limit: 2000, ..LinkQuery::default() };
        let keys = |links: Vec<Link>| Vec::from_iter(links.into_iter().map(|link| (link.id, link.domain)));
        <dyn LinkStore>::pages(self, workspace.clone().into(), query).map_ok(keys).try_concat().await
    }

    pub(super) async fn stored_page(
        &self,
        cursor: Option<Cursor>,
        limit: usize,
    ) -> Result<(Vec<String>, Option<Cursor>)> {
        let (entries, next) = self.lists.stretch_of_all(cursor.unwrap_or(BEGINNING), limit).await?;
        let reads: Vec<_> =
            entries.iter().map(|(_, id, domain, code)| self.text_pointed_at(*id, domain, code)).collect();
        let texts: Vec<_> = stream::iter(reads).buffered(AT_ONCE).try_collect().await?;
        Ok((texts.into_iter().flatten().collect(), next))
    }

    pub(super) async fn tags_in_use(
        &self,
        workspace: &Workspace,
        domains: Option<&[Domain]>,
        after: &str,
        limit: usize,
    ) -> Result<Vec<String>> {
        let (mut tags, mut after) = (Vec::new(), workspace.index_tag(after));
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
            names.retain(|name| workspace.tag_of(name).is_some());
            let Some(last) = names.last() else { break };
            after.clone_from(last);
            let checks: Vec<_> = names
                .iter()
                .filter_map(|name| workspace.tag_of(name))
                .map(|tag| self.if_in_use(workspace, tag, domains))
                .collect();
            let checked: Vec<_> = stream::iter(checks).buffered(AT_ONCE).try_collect().await?;
            tags.extend(checked.into_iter().flatten());
        }
        tags.truncate(limit);
        Ok(tags)
    }

    /// A name stays when its last link goes, since removing it could race with a link that is gaining it.
    async fn if_in_use(
        &self,
        workspace: &Workspace,
        tag: &str,
        domains: Option<&[Domain]>,
    ) -> Result<Option<String>> {
        let domains = domains.map(<[_]>::to_vec);
        let query = LinkQuery { tag: Some(tag.into()), domains, limit: 1, ..LinkQuery::default() };
        let pages = <dyn LinkStore>::pages(self, workspace.clone().into(), query);
        let is_used = pages.try_any(|links| std::future::ready(!links.is_empty())).await?;
        Ok(is_used.then(|| tag.into()))
    }
}
