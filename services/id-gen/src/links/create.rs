//! Creating a link.

use firn_core::code::Strategy;
use firn_core::link::Origin;
use firn_core::{Code, Domain, Link, LinkKey, UnixMillis};
use firn_runtime::Problem;
use firn_runtime::api::from_value;
use firn_runtime::auth::Caller;
use firn_store::links::Claim;
use serde::Deserialize;
use serde_json::{Map, Value};
use utoipa::openapi::{RefOr, Schema};
use utoipa::{PartialSchema, ToSchema};

use super::fields::Hashed;
use super::{LinkFields, Links};
use crate::codes::CodeKind;

/// Generated codes grow as they collide, so this is never reached by chance.
pub(crate) const MAX_COLLISIONS: u32 = 40;

/// The fields that a link is given once.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Placement {
    /// Without it, one is generated.
    code: Option<Code>,
    /// Without it, the default domain.
    domain: Option<String>,
    strategy: Option<Strategy>,
    /// Answers 200 with the link that already leads there in the same way, if there is one.
    reuse: Option<bool>,
}

/// The body of a creation: a [`Placement`] and [`LinkFields`] in one object.
#[derive(Deserialize)]
pub(super) struct NewLink(pub Map<String, Value>);

/// A link that lacks only its ID and perhaps its code.
pub(super) struct Draft {
    domain: Domain,
    pub code: Result<Code, CodeKind>,
    url: String,
    fields: Hashed,
    by: String,
}

pub(super) enum Created {
    New(Link),
    /// An idempotency key's first answer.
    Replayed(Link),
    Reused(Link),
}

impl Links {
    pub(super) async fn create(
        &self,
        caller: &Caller,
        body: NewLink,
        idempotency_key: Option<&[u8]>,
    ) -> Result<Created, Problem> {
        let (placement, fields): (Map<_, _>, Map<_, _>) = body
            .0
            .clone()
            .into_iter()
            .partition(|(name, _)| ["code", "domain", "strategy", "reuse"].contains(&name.as_str()));
        let (placement, fields): (Placement, LinkFields) =
            (from_value(placement.into())?, from_value(fields.into())?);
        let reuse = placement.reuse == Some(true);
        let draft = self.draft(caller, placement, fields).await?;
        match idempotency_key {
            // Reuse is repeatable by itself.
            _ if reuse => self.create_or_reuse(&draft).await,
            Some(key) => self.create_once(&draft, caller, key, body).await,
            None => self.create_anew(&draft).await.map(Created::New),
        }
    }

    async fn draft(
        &self,
        caller: &Caller,
        placement: Placement,
        fields: LinkFields,
    ) -> Result<Draft, Problem> {
        let domain = self.context.directory.domain_named("domain", placement.domain.as_deref()).await?;
        caller.require_domain(&domain)?;
        crate::domains::require_in_use(&self.context, &domain)?;
        let url =
            fields.url.value().ok_or_else(|| Problem::invalid("url", "this field is required"))?.clone();
        let is_guarded = fields.password.value().is_some() || fields.max_clicks.value().is_some();
        if is_guarded && placement.reuse == Some(true) {
            return Err(Problem::invalid("reuse", "a link with a password or a click limit is never shared"));
        }
        let code = match (placement.code, placement.strategy) {
            (Some(_), Some(_)) => {
                return Err(Problem::invalid("strategy", "send a code or a strategy, not both"));
            }
            (Some(code), None) => Ok(code),
            (None, Some(strategy)) => Err(CodeKind::By(strategy)),
            (None, None) if is_guarded => Err(CodeKind::Unguessable),
            (None, None) => Err(CodeKind::Default),
        };
        Ok(Draft { domain, code, url, fields: fields.hashed(caller).await?, by: caller.name.clone() })
    }

    /// A checked link with an ID of its own, not yet stored.
    pub(super) async fn candidate(&self, draft: &Draft, collisions: u32) -> Result<Link, Problem> {
        let url = self.destination("url", &draft.url)?;
        let id = self.ids.next().await?;
        let (code, origin) = match &draft.code {
            Ok(code) => (code.clone(), Origin::Chosen),
            Err(kind) => (self.codes.propose(*kind, id, collisions).await?, Origin::Generated),
        };
        let mut link =
            Link::new(id, LinkKey { domain: draft.domain.clone(), code }, origin, url, UnixMillis::now());
        link.created_by = Some(draft.by.clone());
        self.apply(&draft.fields, &mut link)?;
        self.check(&link, None)?;
        Ok(link)
    }

    async fn create_anew(&self, draft: &Draft) -> Result<Link, Problem> {
        for collisions in 0..MAX_COLLISIONS {
            let link = self.candidate(draft, collisions).await?;
            match self.insert(&link).await? {
                Claim::Won => return Ok(link),
                Claim::Taken(holder) if draft.code.is_ok() => return Err(taken(&holder)),
                Claim::Taken(_) => {}
            }
        }
        Err(no_free_code())
    }

    pub(super) async fn insert(&self, link: &Link) -> Result<Claim, Problem> {
        let link = link.clone();
        self.write([link.key()], async move |store| store.insert(&link).await).await
    }
}

pub(crate) fn taken(holder: &Link) -> Problem {
    let cause = if holder.deleted {
        format!("{} belonged to a link that was deleted; delete it with purge to free the code", holder.code)
    } else {
        format!("{} is already taken; choose another, or edit that link", holder.code)
    };
    Problem::conflict("code_taken", cause).in_field("code")
}

pub(crate) fn no_free_code() -> Problem {
    Problem::unavailable("no_free_code", "no free code was found; try again")
}

impl PartialSchema for NewLink {
    fn schema() -> RefOr<Schema> {
        let mut schema = LinkFields::schema();
        if let (RefOr::T(Schema::Object(fields)), RefOr::T(Schema::Object(placement))) =
            (&mut schema, Placement::schema())
        {
            fields.properties.extend(placement.properties);
            fields.required = vec!["url".into()];
            fields.description = Some("Only `url` is required.".into());
        }
        schema
    }
}

impl ToSchema for NewLink {
    fn schemas(schemas: &mut Vec<(String, RefOr<Schema>)>) {
        LinkFields::schemas(schemas);
        Placement::schemas(schemas);
    }
}
