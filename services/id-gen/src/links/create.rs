//! Creating a link.

use firn_access::{Action, Actor, Denied};
use firn_core::code::Strategy;
use firn_core::link::Origin;
use firn_core::{Code, Domain, Link, LinkKey, UnixMillis};
use firn_store::links::Claim;
use serde::Deserialize;
use utoipa::ToSchema;

use super::fields::{Hashed, give_token_key};
use super::{LinkError, LinkFields, Links, later_field};
use crate::codes::CodeKind;
use crate::error::{Failure, Fault, Invalid, domain_named};

/// Generated codes grow as they collide, so this is never reached by chance.
pub(crate) const MAX_COLLISIONS: u32 = 40;

/// The fields that a link is given once.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Placement {
    /// Without it, one is generated.
    pub code: Option<Code>,
    /// Without it, the default domain.
    pub domain: Option<String>,
    pub strategy: Option<Strategy>,
    /// Answers 200 with the link that already leads there in the same way, if there is one.
    pub reuse: Option<bool>,
}

pub(crate) struct NewLink {
    pub placement: Placement,
    pub fields: LinkFields,
    pub idempotency: Option<Idempotency>,
}

/// Makes a creation safe to repeat, for 24 hours.
pub(crate) struct Idempotency {
    pub key: Vec<u8>,
    /// The request in a canonical form and with no secret, which tells a repeat from another request.
    pub request: String,
}

pub(crate) enum Created {
    New(Link),
    /// An idempotency key's first answer.
    Replayed(Link),
    Reused(Link),
}

/// A link that lacks only its ID and perhaps its code.
pub(super) struct Draft<'a> {
    pub actor: &'a Actor,
    domain: Domain,
    pub code: Result<Code, CodeKind>,
    url: String,
    fields: Hashed,
}

impl Links {
    pub(crate) async fn create(&self, actor: &Actor, new: NewLink) -> Result<Created, LinkError> {
        let reuse = new.placement.reuse == Some(true);
        let draft = self.draft(actor, new.placement, new.fields).await?;
        match new.idempotency {
            // Reuse is repeatable by itself.
            _ if reuse => self.create_or_reuse(&draft).await,
            Some(idempotency) => self.create_once(&draft, idempotency).await,
            None => self.create_anew(&draft).await.map(Created::New),
        }
    }

    /// Whether `actor` may make links on `domain`.
    pub(crate) fn admit_domain(&self, actor: &Actor, domain: &Domain) -> Result<(), LinkError> {
        self.directory.may(actor, Action::CreateLinks, domain).map_err(|denied| match denied {
            Denied::Hidden => {
                let cause =
                    format!("{} is not one of this workspace's domains", self.directory.domain_name(domain));
                LinkError::from(Invalid::new("domain", cause).because(Fault::UnknownDomain))
            }
            denied => denied.into(),
        })?;
        match domain {
            // A new link on it could not be visited.
            Domain::Named(name)
                if self.directory.snapshot().domains.get(name).is_some_and(|record| record.removed) =>
            {
                let cause = format!("{name} was removed; add it again first");
                Err(Invalid::new("domain", cause).because(Fault::UnknownDomain).into())
            }
            _ => Ok(()),
        }
    }

    /// Every new link passes through here before it is stored: it is checked, and marked with who made it.
    pub(crate) fn admit(&self, actor: &Actor, link: &mut Link) -> Result<(), LinkError> {
        self.admit_domain(actor, &link.domain)?;
        link.created_by = Some(actor.name().into());
        link.workspace = actor.workspace().clone();
        (link.owner, link.owner_name) = (actor.owned_key().owner, actor.owned_key().owner_name.clone());
        give_token_key(link);
        Ok(self.check(link, None)?)
    }

    async fn draft<'a>(
        &self,
        actor: &'a Actor,
        placement: Placement,
        fields: LinkFields,
    ) -> Result<Draft<'a>, LinkError> {
        let named = placement.domain.as_deref();
        let domain =
            domain_named::<LinkError>(&self.directory, (actor, Action::ReadLinks), "domain", named).await?;
        self.admit_domain(actor, &domain)?;
        let url = fields.url.value().ok_or_else(|| Invalid::new("url", "this field is required"))?.clone();
        let is_guarded = fields.is_guarded();
        if is_guarded && placement.reuse == Some(true) {
            return Err(
                Invalid::new("reuse", "a link with a password or a click limit is never shared").into()
            );
        }
        let code = match (placement.code, placement.strategy) {
            (Some(_), Some(_)) => {
                return Err(Invalid::new("strategy", "send a code or a strategy, not both").into());
            }
            (Some(code), None) => Ok(code),
            (None, Some(strategy)) => Err(CodeKind::By(strategy)),
            (None, None) if is_guarded => Err(CodeKind::Unguessable),
            (None, None) => Err(CodeKind::Default),
        };
        Ok(Draft { actor, domain, code, url, fields: fields.hashed(actor).await? })
    }

    /// An admitted link with an ID of its own, not yet stored.
    pub(super) async fn candidate(&self, draft: &Draft<'_>, collisions: u32) -> Result<Link, LinkError> {
        let url = self.destinations.parse("url", &draft.url)?;
        let id = self.minter.mint().await?;
        let (code, origin) = match &draft.code {
            Ok(code) => (code.clone(), Origin::Chosen),
            Err(kind) => (self.codes.generate(*kind, id, collisions).await?, Origin::Generated),
        };
        let mut link =
            Link::new(id, LinkKey { domain: draft.domain.clone(), code }, origin, url, UnixMillis::now());
        self.apply(&draft.fields, &mut link)?;
        self.admit(draft.actor, &mut link)?;
        self.check_upgrade(later_field(&link)).await?;
        self.check_loops(&link).await.map(|()| link)
    }

    async fn create_anew(&self, draft: &Draft<'_>) -> Result<Link, LinkError> {
        for collisions in 0..MAX_COLLISIONS {
            let link = self.candidate(draft, collisions).await?;
            match self.insert(draft.actor, &link).await? {
                Claim::Won => return Ok(link),
                Claim::Taken(holder) if draft.code.is_ok() => {
                    return Err(self.taken_by(draft.actor, *holder).await);
                }
                Claim::Taken(_) => {}
            }
        }
        Err(Failure::NoFreeCode.into())
    }
}
