//! Finding and listing links.

use firn_access::{Action, Actor, Denied, Resource};
use firn_core::{Code, Link, LinkKey};
use firn_store::StoreError;
use firn_store::links::Cursor;
use firn_store::links::{LinkPage, LinkQuery, Only, Within};
use futures_util::{StreamExt, TryStreamExt, stream};

use super::{LinkError, Links, search};
use crate::error::{Invalid, domain_named};
use crate::names::name;
use crate::people::find_member;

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
#[derive(Debug, Clone, Default)]
pub(crate) struct LinkFilter {
    pub domain: Option<String>,
    pub tag: Option<String>,
    pub url: Option<String>,
    pub words: Option<String>,
    /// A member's ID or e-mail address, or the name of a key.
    pub created_by: Option<String>,
    pub only: Option<Only>,
}

/// Each link comes with how much of its click limit is gone.
pub(crate) struct Listed {
    pub links: Vec<(Link, u64)>,
    pub next: Option<Cursor>,
}

impl Links {
    pub(crate) async fn get(&self, actor: &Actor, name: LinkName<'_>) -> Result<Link, LinkError> {
        live(self.get_even_if_deleted(actor, name).await?)
    }

    /// A tombstone too.
    pub(crate) async fn get_even_if_deleted(
        &self,
        actor: &Actor,
        name: LinkName<'_>,
    ) -> Result<Link, LinkError> {
        let key = self.key(actor, Action::ReadLinks, name).await?;
        let found = self.store.links.follow(self.store.links.get_latest(&key).await?).await?;
        self.own(actor, Action::ReadLinks, &key, found.filter(|link| link.alias_of.is_none()))
    }

    /// Newest first. A search for a whole short URL finds that link alone.
    pub(crate) async fn list(
        &self,
        actor: &Actor,
        filter: &LinkFilter,
        cursor: Option<Cursor>,
        limit: usize,
    ) -> Result<Listed, LinkError> {
        actor.may(Action::ReadLinks, Resource::Any)?;
        let domains = match given(&filter.domain) {
            None => actor.domains(),
            name => Some(vec![
                domain_named::<LinkError>(&self.directory, (actor, Action::ReadLinks), "domain", name)
                    .await?,
            ]),
        };
        let Some(within) = self.made_by(actor, given(&filter.created_by)).await? else {
            return Ok(Listed { links: Vec::new(), next: None });
        };
        let within = Within { only: filter.only, ..within };
        if filter.words.as_ref().is_some_and(|text| text.chars().count() > MAX_SEARCH_CHARS) {
            return Err(
                Invalid::new("q", format!("a search holds at most {MAX_SEARCH_CHARS} characters")).into()
            );
        }
        let (search, named) = given(&filter.words).map(|text| search::read(&self.directory, text)).unzip();
        let query = LinkQuery {
            domains,
            tag: given(&filter.tag).map(|tag| name("tag", tag)).transpose()?,
            url: given(&filter.url).map(|url| self.destinations.parse("url", url)).transpose()?,
            search,
            with_deleted: filter.only == Some(Only::Deleted),
            cursor,
            limit,
        };
        let named = if let Some(key) = named.flatten() { self.store.links.find(&key).await? } else { None };
        let page = match named
            .filter(|link| within.admits(link) && LinkQuery { search: None, ..query.clone() }.admits(link))
        {
            Some(link) => LinkPage { links: vec![link], next: None },
            None => self.store.links.list_within(&within, &query).await?,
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
        let domain =
            domain_named::<LinkError>(&self.directory, (actor, action), "domain", name.domain).await?;
        let code: Code = name
            .code
            .parse()
            .map_err(|error| LinkError::NotFound(format!("no link has that code: {error}")))?;
        Ok(LinkKey { domain, code })
    }

    /// For a caller that is about to write. It may be a tombstone, or the row of a code that was taken off its link.
    pub(super) async fn current(&self, actor: &Actor, key: &LinkKey) -> Result<Link, LinkError> {
        self.own(actor, Action::WriteLinks, key, self.store.links.find_current(key).await?)
    }

    /// Someone else's link gets the very answer that an unknown code does.
    fn own(
        &self,
        actor: &Actor,
        action: Action,
        key: &LinkKey,
        found: Option<Link>,
    ) -> Result<Link, LinkError> {
        match found.map(|link| actor.may(action, Resource::Link(&link)).map(|()| link)) {
            None | Some(Err(Denied::Hidden)) => {
                let domain = self.directory.domain_name(&key.domain);
                Err(LinkError::NotFound(format!("no link on {domain} has the code {}", key.code)))
            }
            Some(outcome) => Ok(outcome?),
        }
    }

    /// Of the links that the actor reads, those that `maker` made or was handed. `None` if there can be none.
    async fn made_by(&self, actor: &Actor, maker: Option<&str>) -> Result<Option<Within>, StoreError> {
        let all = actor.links();
        let Some(maker) = maker.map(str::trim) else { return Ok(Some(all)) };
        let Some(person) = find_member(&self.store.registry, actor.workspace(), maker).await? else {
            return Ok(Some(Within { created_by: Some(maker.into()), ..all }));
        };
        Ok(all.owner.is_none_or(|own| own == person).then_some(Within { owner: Some(person), ..all }))
    }
}

pub(super) fn live(link: Link) -> Result<Link, LinkError> {
    if link.deleted {
        Err(LinkError::NotFound(format!("the link {} was deleted", link.shown_code())))
    } else {
        Ok(link)
    }
}

fn given(value: &Option<String>) -> Option<&str> {
    value.as_deref().filter(|text| !text.trim().is_empty())
}
