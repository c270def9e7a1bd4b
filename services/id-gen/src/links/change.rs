//! Editing, deleting and purging. Each reads the link and writes on the condition that it is still that version.

use std::time::Duration;

use actix_web::http::StatusCode;
use firn_core::{Link, LinkKey, UnixMillis};
use firn_runtime::Problem;
use firn_runtime::auth::Caller;
use firn_store::Swap;

use super::view::etag;
use super::{LinkFields, Links, history};

const MAX_ROUNDS: u32 = 30;

/// The value of `If-Match`, if there was one.
#[derive(Clone, Copy, Default)]
pub(super) struct Precondition<'a>(pub Option<&'a str>);

impl Precondition<'_> {
    fn check(self, link: &Link) -> Result<(), Problem> {
        let current = etag(link);
        // A compressing proxy marks a tag as weak, and a shell eats its quotes.
        let fits = |tag: &str| {
            tag == "*" || tag.trim_start_matches("W/").trim_matches('"') == current.trim_matches('"')
        };
        if self.0.is_none_or(|tags| tags.split(',').map(str::trim).any(fits)) {
            return Ok(());
        }
        let cause = "the link has changed since it was read; read it again";
        Err(Problem::new(StatusCode::PRECONDITION_FAILED, "changed_meanwhile", cause).in_field("If-Match"))
    }
}

impl Links {
    pub(super) async fn edit(
        &self,
        caller: &Caller,
        key: &LinkKey,
        fields: LinkFields,
        condition: Precondition<'_>,
    ) -> Result<Link, Problem> {
        let fields = fields.hashed(caller).await?;
        self.change(caller, key, |link| {
            condition.check(link)?;
            let before = link.clone();
            self.apply(&fields, link)?;
            self.check(link, Some(&before))
        })
        .await
    }

    pub(super) async fn remove(
        &self,
        caller: &Caller,
        key: &LinkKey,
        purge: bool,
        condition: Precondition<'_>,
    ) -> Result<(), Problem> {
        if purge {
            self.purge(caller, key, condition).await
        } else {
            self.delete(caller, key, condition).await.map(drop)
        }
    }

    async fn delete(
        &self,
        caller: &Caller,
        key: &LinkKey,
        condition: Precondition<'_>,
    ) -> Result<Link, Problem> {
        self.change(caller, key, |link| condition.check(link).map(|()| link.deleted = true)).await
    }

    /// The row goes last, so that a purge which was cut short can be asked for again.
    async fn purge(
        &self,
        caller: &Caller,
        key: &LinkKey,
        condition: Precondition<'_>,
    ) -> Result<(), Problem> {
        let mut link = self.stored(key).await?;
        if link.deleted {
            condition.check(&link)?;
        } else {
            link = self.delete(caller, key, condition).await?;
        }
        let store = &self.context.store;
        store.clicks.purge(&link).await?;
        store.usage.forget(link.id).await?;
        // A tombstone never changes, so a stale purge means that another one came first.
        self.write([link.key()], async move |store| store.purge(&link).await).await.map(drop)
    }

    pub(crate) async fn change(
        &self,
        caller: &Caller,
        key: &LinkKey,
        change: impl Fn(&mut Link) -> Result<(), Problem>,
    ) -> Result<Link, Problem> {
        for round in 0..MAX_ROUNDS {
            let old = self.live(key).await?;
            let mut new = old.clone();
            change(&mut new)?;
            if new == old {
                return Ok(old);
            }
            new.version += 1;
            new.updated_at = UnixMillis::now().max(old.updated_at);
            let (event, written) = (history::event(caller, &old, &new), new.clone());
            if self
                .write([key.clone()], async move |store| store.replace(&old, &written, &event).await)
                .await?
                == Swap::Done
            {
                return Ok(new);
            }
            tokio::time::sleep(Duration::from_millis(rand::random_range(0..=10 * u64::from(round + 1))))
                .await;
        }
        Err(Problem::unavailable("busy", "the link is being changed by too many callers at once; try again"))
    }
}
