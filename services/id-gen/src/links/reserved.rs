//! Creations that must yield one link however often, and however many at once, they are asked for. The whole link
//! is reserved under a name first, and whoever finds the reservation stores that link, so a crash strands nothing.

use firn_access::Actor;
use firn_core::link::State;
use firn_core::{Link, UnixMillis};
use firn_store::links::{Claim, LinkQuery, Reservation};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::create::{Created, Draft, Idempotency, MAX_COLLISIONS};
use super::{LinkError, Links};
use crate::error::Failure;

const MAX_KEY_BYTES: usize = 255;
/// Of the links to one destination, the newest that reuse considers.
const CONSIDERED: usize = 200;

/// A reservation whose link is stored.
struct Fulfilled {
    reservation: Reservation,
    /// The link as it is now.
    current: Link,
    is_mine: bool,
}

impl Links {
    pub(super) async fn create_once(
        &self,
        draft: &Draft<'_>,
        Idempotency { key, request }: Idempotency,
    ) -> Result<Created, LinkError> {
        if key.is_empty() || key.len() > MAX_KEY_BYTES {
            return Err(LinkError::BadIdempotencyKey(format!("a key holds from 1 to {MAX_KEY_BYTES} bytes")));
        }
        let name = reserved_name(draft.actor, format!("once:{}:{}", draft.actor.id(), digest(key)));
        let request = digest(request);
        let found = self.fulfil(draft, &name, &request, |_| true).await?;
        if found.reservation.request != request {
            return Err(LinkError::IdempotencyKeyReused);
        }
        let link = found.reservation.link;
        Ok(if found.is_mine { Created::New(link) } else { Created::Replayed(link) })
    }

    pub(super) async fn create_or_reuse(&self, draft: &Draft<'_>) -> Result<Created, LinkError> {
        let wanted = self.candidate(draft, 0).await?;
        let (code, conduct) = (draft.code.as_ref().ok(), conduct_of(&wanted));
        let within = draft.actor.links();
        let serves = |link: &Link| {
            within.admits(link)
                && !link.deleted
                && code.is_none_or(|code| link.codes().any(|own| own == code))
                && conduct_of(link) == conduct
        };
        let domains = Some(vec![wanted.domain.clone()]);
        let query =
            LinkQuery { domains, url: Some(wanted.url.clone()), limit: CONSIDERED, ..LinkQuery::default() };
        // The oldest, so that a later plain creation does not change the answer.
        if let Some(link) =
            self.store.links.list_within(&within, &query).await?.links.into_iter().rfind(serves)
        {
            return Ok(Created::Reused(link));
        }
        let own = within.owner.map(|owner| format!(":{owner}")).unwrap_or_default();
        let name = reserved_name(
            draft.actor,
            format!("reuse:{}{own}", digest(json!([wanted.domain, code, conduct]).to_string())),
        );
        let Fulfilled { current, is_mine, .. } = self.fulfil(draft, &name, "", serves).await?;
        Ok(if is_mine { Created::New(current) } else { Created::Reused(current) })
    }

    /// Stores the link that is reserved under `name`, reserving one first if there is none that `serves`.
    async fn fulfil(
        &self,
        draft: &Draft<'_>,
        name: &str,
        request: &str,
        serves: impl Fn(&Link) -> bool,
    ) -> Result<Fulfilled, LinkError> {
        let store = &self.store.links;
        let (mut held, mut mine) = (store.reservation(name).await?, None);
        for collisions in 0..MAX_COLLISIONS {
            let replacing = held.as_ref().map(|held| held.link.id);
            if let Some(reservation) = held {
                let is_mine = mine == replacing;
                match self.complete(draft.actor, &reservation.link).await? {
                    Some(current) if current.id == reservation.link.id && (is_mine || serves(&current)) => {
                        return Ok(Fulfilled { reservation, current, is_mine });
                    }
                    Some(holder) if is_mine && draft.code.is_ok() => {
                        return Err(self.taken_by(draft.actor, holder).await);
                    }
                    _ => {}
                }
            }
            let link = self.candidate(draft, collisions).await?;
            mine = Some(link.id);
            held =
                Some(store.reserve(name, replacing, &Reservation { request: request.into(), link }).await?);
        }
        Err(Failure::NoFreeCode.into())
    }

    /// Makes sure that `link` is stored if it can be, and answers with whatever holds its key.
    async fn complete(&self, actor: &Actor, link: &Link) -> Result<Option<Link>, LinkError> {
        let store = &self.store.links;
        if let Some(holder) = store.get(&link.key()).await? {
            return Ok(Some(holder));
        }
        if store.was_purged(link.id).await? {
            return Ok(None);
        }
        Ok(Some(match self.insert(actor, link).await? {
            Claim::Won => link.clone(),
            Claim::Taken(holder) => *holder,
        }))
    }
}

/// All that a visitor would notice, from now on. A link is reused only if this is as the caller asked.
fn conduct_of(link: &Link) -> Value {
    let starts_at = link.starts_at.filter(|_| link.state(UnixMillis::now(), 0) == State::Scheduled);
    let guards = (link.disabled, starts_at, link.expires_at, link.max_clicks, link.password_hash.is_some());
    json!([
        link.url,
        guards,
        link.fallback_url,
        link.redirect_status,
        link.forward_query,
        link.forward_path,
        link.track_conversions,
        link.rules,
        (&link.template, link.confirm, &link.preview)
    ])
}

/// The default workspace keeps the names that the first release reserved.
fn reserved_name(actor: &Actor, name: String) -> String {
    if actor.workspace().is_default() { name } else { format!("{}/{name}", actor.workspace()) }
}

fn digest(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}
