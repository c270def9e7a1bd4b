//! Changes the beginning of many destinations, as when a site moves. A call does a part, and any part can be repeated.

use firn_access::{Action, Actor, Resource};
use firn_core::Link;
use firn_core::prefix::Replacement;
use firn_store::links::Cursor;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::{LinkError, LinkFilter, Links};
use crate::error::Invalid;

const LINKS_A_READ: usize = 500;
/// A call ends once it has found links to change, or after this many reads.
const READS_A_CALL: usize = 20;
/// Edits that are in flight together.
const EDITS: usize = 8;

pub(crate) struct Replace {
    pub old: String,
    pub new: String,
    pub filter: LinkFilter,
    pub dry_run: bool,
}

pub(crate) struct Replaced {
    pub before: Link,
    pub after: Result<Link, LinkError>,
}

impl Links {
    /// Also answers with where to go on.
    pub(crate) async fn replace_prefix(
        &self,
        actor: &Actor,
        asked: &Replace,
        mut cursor: Option<Cursor>,
    ) -> Result<(Vec<Replaced>, Option<Cursor>), LinkError> {
        actor.may(Action::WriteLinks, Resource::Any)?;
        let (old, new) =
            (self.destinations.prefix("old", &asked.old)?, self.destinations.prefix("new", &asked.new)?);
        self.destinations.check("new", &self.destinations.parse("new", &asked.new)?)?;
        let (replacement, mut found) = (Replacement::new(old, new), Vec::new());
        let is_affected =
            |link: &Link| link.destinations().any(|url| replacement.apply(url.as_str()).is_some());
        for _ in 0..READS_A_CALL {
            let page = self.list(actor, &asked.filter, cursor, LINKS_A_READ).await?;
            found.extend(page.links.into_iter().map(|(link, _)| link).filter(is_affected));
            cursor = page.next;
            if cursor.is_none() || !found.is_empty() {
                break;
            }
        }
        let one = async |before: Link| {
            let change = |link: &mut Link| Ok(self.move_destinations(&replacement, link)?);
            let after = match asked.dry_run {
                true => self.try_change(&before, change).await,
                false => self.change(actor, &before.key(), change).await,
            };
            match after {
                Err(LinkError::Failed(failure)) => Err(failure),
                after => Ok(Replaced { before, after }),
            }
        };
        Ok((stream::iter(found).map(one).buffered(EDITS).try_collect().await?, cursor))
    }

    /// What [`Links::change`] would make of `link`.
    pub(crate) async fn try_change(
        &self,
        link: &Link,
        change: impl Fn(&mut Link) -> Result<(), LinkError>,
    ) -> Result<Link, LinkError> {
        let mut copy = link.clone();
        change(&mut copy)?;
        self.check_among_others(link, &copy).await.map(|()| copy)
    }

    fn move_destinations(&self, replacement: &Replacement, link: &mut Link) -> Result<(), Invalid> {
        let before = link.clone();
        let rules = link.rules.iter_mut().map(|rule| &mut rule.url);
        let urls = [&mut link.url].into_iter().chain(&mut link.fallback_url).chain(rules);
        for ((field, _), url) in before.named_destinations().zip(urls) {
            if let Some(moved) = replacement.apply(url.as_str()) {
                *url = self.destinations.parse(&field, &moved)?;
            }
        }
        if let Some(moved) =
            before.template.as_ref().and_then(|template| replacement.apply(template.unfilled().as_str()))
        {
            link.template = Some(self.destinations.template(&moved)?);
        }
        self.check(link, Some(&before))
    }
}
