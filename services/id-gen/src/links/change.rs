//! Editing. Each edit reads the link, and writes on the condition that it is still that version.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use firn_access::{Action, Actor, Resource};
use firn_core::{Link, LinkKey};

use super::{LinkError, LinkFields, LinkName, Links, later_field};
use crate::error::Failure;

const PAUSES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(5))
    .with_max_delay(Duration::from_millis(100))
    .with_factor(1.3)
    .with_jitter()
    .with_max_times(30);

/// Which versions of a link the caller means to change.
#[derive(Default)]
pub(crate) enum Condition<'a> {
    #[default]
    Any,
    /// By [`version_tag`].
    OneOf(Vec<&'a str>),
}

/// With the ID, so that it cannot fit a later link of the same code.
pub(crate) fn version_tag(link: &Link) -> String {
    format!("{}-{}", link.id, link.version)
}

impl Condition<'_> {
    pub(super) fn check(&self, link: &Link) -> Result<(), LinkError> {
        match self {
            Self::OneOf(tags) if !tags.contains(&version_tag(link).as_str()) => Err(LinkError::Changed),
            _ => Ok(()),
        }
    }
}

impl Links {
    pub(crate) async fn edit(
        &self,
        actor: &Actor,
        name: LinkName<'_>,
        fields: LinkFields,
        condition: Condition<'_>,
    ) -> Result<Link, LinkError> {
        let key = self.key(actor, Action::WriteLinks, name).await?;
        let fields = fields.hashed(actor).await?;
        self.change(actor, &key, |link| {
            condition.check(link)?;
            let before = link.clone();
            self.apply(&fields, link)?;
            Ok(self.check(link, Some(&before))?)
        })
        .await
    }

    /// Takes `tag` off, and puts `by` in its place.
    pub(crate) async fn retag(
        &self,
        actor: &Actor,
        key: &LinkKey,
        tag: &str,
        by: Option<&str>,
    ) -> Result<(), LinkError> {
        let retag = |link: &mut Link| {
            let by = by.filter(|by| link.tags.iter().all(|carried| carried != by));
            let after =
                link.tags.iter().filter_map(|carried| if carried == tag { by } else { Some(carried) });
            link.tags = after.map(Into::into).collect();
            Ok(())
        };
        match self.change(actor, key, retag).await {
            // A link that was deleted meanwhile carries nothing.
            Ok(_) | Err(LinkError::NotFound(_)) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// For links whose imported totals have moved to other links.
    pub(crate) async fn forget_imported_clicks(
        &self,
        actor: &Actor,
        links: &[Link],
    ) -> Result<(), LinkError> {
        if links.is_empty() {
            return Ok(());
        }
        links.iter().try_for_each(|link| actor.may(Action::WriteLinks, Resource::Link(link)))?;
        // First, so that after a crash the links still show that there is something to take back.
        self.store.clicks.retract_imported(links).await?;
        for link in links {
            let forget = |link: &mut Link| {
                link.imported_clicks = 0;
                Ok(())
            };
            self.change(actor, &link.key(), forget).await?;
        }
        Ok(())
    }

    /// `change` may run several times, and checks its own result.
    pub(crate) async fn change(
        &self,
        actor: &Actor,
        key: &LinkKey,
        change: impl Fn(&mut Link) -> Result<(), LinkError>,
    ) -> Result<Link, LinkError> {
        self.change_even_if_deleted(actor, key, |link| {
            super::read::live(link.clone()).and_then(|_| change(link))
        })
        .await
    }

    pub(super) async fn change_even_if_deleted(
        &self,
        actor: &Actor,
        key: &LinkKey,
        change: impl Fn(&mut Link) -> Result<(), LinkError>,
    ) -> Result<Link, LinkError> {
        for pause in PAUSES.build() {
            let old = self.current(actor, key).await?;
            let mut new = old.clone();
            change(&mut new)?;
            let mut dead = std::mem::take(&mut new.dead_destinations);
            dead.retain(|dead| new.destinations().any(|url| *url == dead.url));
            new.dead_destinations = dead;
            if new == old {
                return Ok(old);
            }
            self.check_among_others(&old, &new).await?;
            if let Some(written) = self.replace(actor, old, new).await? {
                return Ok(written);
            }
            tokio::time::sleep(pause).await;
        }
        Err(Failure::Busy("the link is being changed by too many callers at once; try again".into()).into())
    }

    /// The checks of an edit that read the store.
    pub(crate) async fn check_among_others(&self, old: &Link, new: &Link) -> Result<(), LinkError> {
        let is_restored = old.deleted && !new.deleted;
        let later = later_field(new).or(is_restored.then_some("restore"));
        self.check_upgrade(later.filter(|_| later_field(old).is_none())).await?;
        if is_restored || new.aliases != old.aliases || !new.destinations().eq(old.destinations()) {
            self.check_loops(new).await?;
        }
        Ok(())
    }
}
