//! The unknown codes that were asked for, which show the gaps after a migration.

use actix_web::{HttpRequest, HttpResponse, web};
use firn_access::Action;
use firn_api::{Problem, Query, SignedIn};
use firn_core::{Domain, LinkKey};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};
use utoipa::openapi::{RefOr, Schema};
use utoipa::{IntoParams, PartialSchema, ToSchema};

use super::question::may_read;
use super::range::When;
use super::{LOOKUPS, Paging, REPORTS, Reports, cursor, given, readable, refuse_unknown, with_flag};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Where {
    /// Without it, every domain that the key reaches.
    domain: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Misses {
    pub items: Vec<Miss>,
    #[schema(required)]
    pub next_cursor: Option<String>,
    /// All requests for unknown codes, those for codes beyond the list too.
    pub total: u64,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Miss {
    pub domain: String,
    /// The path that was asked for, which need not be a valid code.
    pub code: String,
    /// Those of bots too.
    pub requests: u64,
}

/// [`Misses`], with what has become of each code.
#[derive(Serialize, ToSchema)]
#[schema(as = Misses)]
pub(super) struct MissPage {
    items: Vec<MissNow>,
    #[schema(required)]
    next_cursor: Option<String>,
    /// All requests for unknown codes, those for codes beyond the list too.
    total: u64,
}

#[derive(Serialize)]
struct MissNow {
    #[serde(flatten)]
    miss: Miss,
    exists: bool,
}

impl PartialSchema for MissNow {
    fn schema() -> RefOr<Schema> {
        with_flag::<Miss>("exists", "A link has this code now.")
    }
}

impl ToSchema for MissNow {
    fn name() -> std::borrow::Cow<'static, str> {
        Miss::name()
    }
}

/// List the unknown codes that were asked for
///
/// The 1,000 that were asked for most, in that order. Those on a shared domain are only for the workspace `default`.
#[utoipa::path(get, path = "/api/v1/stats/misses", tag = "stats", params(Where, When, Paging),
    responses((status = 200, description = "A page of codes", body = MissPage)))]
pub(super) async fn list_misses(
    SignedIn(actor): SignedIn,
    reports: web::Data<Reports>,
    request: HttpRequest,
    (Query(place), Query(when), Query(paging)): (Query<Where>, Query<When>, Query<Paging>),
) -> Result<HttpResponse, Problem> {
    refuse_unknown::<__path_list_misses>(&request)?;
    let (range, [skipped]) = (when.span()?.range(), cursor(&paging.cursor)?.unwrap_or([0]));
    let _turn = REPORTS.take(actor.id()).await?;
    let domains = reports.domains(&actor, Action::ReadMisses, given(&place.domain)).await?;
    let reading = reports.reading();
    let report = reading.clicks.misses(Some(domains), range).await?;
    let links = &reports.context.store.links;
    let miss = async |(domain, code, requests): (Domain, String, _)| {
        let key = code.parse().ok().map(|code| LinkKey { domain: domain.clone(), code });
        let link = if let Some(key) = key {
            readable(async { links.follow(links.get_nearby(&key).await?).await }).await?
        } else {
            None
        };
        // Such as one that has not started yet.
        if link.as_ref().is_some_and(|link| !may_read(&actor, link)) {
            return Ok(None);
        }
        let miss = Miss { domain: reports.context.directory.domain_name(&domain).into(), code, requests };
        Ok::<_, Problem>(Some(MissNow { miss, exists: link.is_some_and(|link| !link.deleted) }))
    };
    let mut rest = report.rollup.misses().into_iter().skip(skipped as usize);
    let items: Vec<_> = stream::iter(rest.by_ref().take(paging.limit.get()))
        .map(miss)
        .buffered(LOOKUPS)
        .try_collect()
        .await?;
    let next_cursor = rest.next().map(|_| (skipped + items.len() as u64).to_string());
    let items = items.into_iter().flatten().collect();
    Ok(reading.response().json(MissPage { items, next_cursor, total: report.clicks }))
}
