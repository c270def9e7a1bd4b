//! Finding and listing links.

use firn_access::{Action, Actor, Resource};
use firn_core::{Code, Link, LinkKey};
use firn_store::StoreError;
use firn_store::links::Cursor;
use firn_store::links::{LinkPage, LinkQuery};
use futures_util::{StreamExt, TryStreamExt, stream};

use super::{LinkError, Links, search};
use crate::error::{Invalid, domain_named};
use crate::names::name;

const MAX_SEARCH_CHARS: usize = 500;
const READS: usize = 16;

/// A link as a caller names it.
#[derive(Clone, Copy)]
pub(crate) struct LinkName<'a> {
    /// `None` is the default domain.
    pub domain: Option<&'a str>,
    pub code: &'a str,
}

/// Which links to list. A blank value filters nothing, since a form sends its empty boxes too.
#[derive(Clone, Default)]
pub(crate) struct LinkFilter {
    pub domain: Option<String>,
    pub tag: Option<String>,
    pub url: Option<String>,
    pub words: Option<String>,
}

/// Each link comes with how much of its click limit is gone.
pub(crate) struct Listed {
    pub links: Vec<(Link, u64)>,
    pub next: Option<Cursor>,
}

impl Links {
    pub(crate) async fn get(&self, actor: &Actor, name: LinkName<'_>) -> Result<Link, LinkError> {
        live(self.stored(&self.key(actor, Action::ReadLinks, name).await?).await?)
    }

    /// A tombstone too.
    pub(crate) async fn get_even_if_deleted(
        &self,
        actor: &Actor,
        name: LinkName<'_>,
    ) -> Result<Link, LinkError> {
        self.stored(&self.key(actor, Action::ReadLinks, name).await?).await
    }

    /// Newest first. A search for a whole short URL finds that link alone.
    pub(crate) async fn list(
        &self,
        actor: &Actor,
        filter: &LinkFilter,
        cursor: Option<Cursor>,
        limit: usize,
    ) -> Result<Listed, LinkError> {
        let domain = match given(&filter.domain) {
            None => None,
            name => Some(domain_named::<LinkError>(&self.directory, "domain", name).await?),
        };
        if filter.words.as_ref().is_some_and(|text| text.chars().count() > MAX_SEARCH_CHARS) {
            return Err(
                Invalid::new("q", format!("a search holds at most {MAX_SEARCH_CHARS} characters")).into()
            );
        }
        let (search, named) = given(&filter.words).map(|text| search::read(&self.directory, text)).unzip();
        let query = LinkQuery {
            domains: actor.domains_for(Action::ReadLinks, domain)?,
            tag: given(&filter.tag).map(|tag| name("tag", tag)).transpose()?,
            url: given(&filter.url).map(|url| self.destinations.parse("url", url)).transpose()?,
            search,
            with_deleted: false,
            cursor,
            limit,
        };
        let named = if let Some(key) = named.flatten() { self.store.links.get(&key).await? } else { None };
        let page = match named.filter(|link| LinkQuery { search: None, ..query.clone() }.admits(link)) {
            Some(link) => LinkPage { links: vec![link], next: None },
            None => self.store.links.list(&query).await?,
        };
        let with_usage = async |link| self.used_clicks(&link).await.map(|used| (link, used));
        Ok(Listed {
            links: stream::iter(page.links).map(with_usage).buffered(READS).try_collect().await?,
            next: page.next,
        })
    }

    /// How much of its click limit is gone.
    pub(crate) async fn used_clicks(&self, link: &Link) -> Result<u64, StoreError> {
        if link.max_clicks.is_some() { self.store.usage.used(link.id).await } else { Ok(0) }
    }

    pub(super) async fn key(
        &self,
        actor: &Actor,
        action: Action,
        name: LinkName<'_>,
    ) -> Result<LinkKey, LinkError> {
        let domain = domain_named::<LinkError>(&self.directory, "domain", name.domain).await?;
        actor.may(action, Resource::Domain(&domain))?;
        let code: Code = name
            .code
            .parse()
            .map_err(|error| LinkError::NotFound(format!("no link has that code: {error}")))?;
        Ok(LinkKey { domain, code })
    }

    /// A tombstone too.
    pub(super) async fn stored(&self, key: &LinkKey) -> Result<Link, LinkError> {
        self.store.links.get_latest(key).await?.ok_or_else(|| self.unknown(key))
    }

    /// [`Links::stored`] for a caller that is about to write.
    pub(super) async fn current(&self, key: &LinkKey) -> Result<Link, LinkError> {
        self.store.links.get_current(key).await?.ok_or_else(|| self.unknown(key))
    }

    fn unknown(&self, key: &LinkKey) -> LinkError {
        let domain = self.directory.domain_name(&key.domain);
        LinkError::NotFound(format!("no link on {domain} has the code {}", key.code))
    }
}

pub(super) fn live(link: Link) -> Result<Link, LinkError> {
    if link.deleted {
        Err(LinkError::NotFound(format!("the link {} was deleted", link.code)))
    } else {
        Ok(link)
    }
}

fn given(value: &Option<String>) -> Option<&str> {
    value.as_deref().filter(|text| !text.trim().is_empty())
}
