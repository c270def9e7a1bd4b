//! Clicks by link: the top ones, and the totals for a page of links.

use std::collections::HashMap;

use actix_web::{HttpRequest, HttpResponse, web};
use firn_access::{Action, Actor};
use firn_api::{Limit, Page, Problem, Query, SignedIn};
use firn_core::{Code, Destination, Id, Link, LinkKey};
use firn_store::clicks::{Question, Ranked, Subject};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};
use utoipa::openapi::{RefOr, Schema};
use utoipa::{IntoParams, PartialSchema, ToSchema};

use super::question::{Filters, Whose, may_read};
use super::range::When;
use super::{LOOKUPS, Paging, REPORTS, Reports, cursor, given, readable, refuse_unknown, with_flag};

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct LinkClicks {
    pub id: Id,
    pub domain: String,
    pub code: Code,
    pub short_url: String,
    pub url: Destination,
    #[schema(required)]
    pub title: Option<String>,
    pub clicks: u64,
    pub bots: u64,
    /// No range or filter applies to these.
    pub imported_clicks: u64,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Which {
    /// Up to 1,000 IDs of links, with commas between.
    ids: Option<String>,
    /// Or up to 1,000 codes, with commas between.
    codes: Option<String>,
    /// The domain of the codes. Without it, the default domain.
    domain: Option<String>,
}

#[derive(Serialize)]
pub(super) struct TopLink {
    #[serde(flatten)]
    link: LinkClicks,
    deleted: bool,
}

impl PartialSchema for TopLink {
    fn schema() -> RefOr<Schema> {
        with_flag::<LinkClicks>("deleted", "The link was deleted. Its clicks still count.")
    }
}

impl ToSchema for TopLink {
    fn schemas(schemas: &mut Vec<(String, RefOr<Schema>)>) {
        LinkClicks::schemas(schemas);
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Deleted {
    /// `false` leaves deleted links out, and the list then no longer adds up to the report.
    with_deleted: Option<bool>,
}

/// List the links with the most clicks
///
/// Links that only bots have followed are left out.
#[utoipa::path(get, path = "/api/v1/stats/top", tag = "stats", params(Whose, When, Paging, Deleted, Filters),
    responses((status = 200, description = "A page of links", body = Page<TopLink>)))]
pub(super) async fn top_links(
    SignedIn(actor): SignedIn,
    reports: web::Data<Reports>,
    request: HttpRequest,
    (Query(whose), Query(when), Query(filters)): (Query<Whose>, Query<When>, Query<Filters>),
    (Query(paging), Query(Deleted { with_deleted })): (Query<Paging>, Query<Deleted>),
) -> Result<HttpResponse, Problem> {
    refuse_unknown::<__path_top_links>(&request)?;
    let after = cursor(&paging.cursor)?.map(|[clicks, link]| (clicks, Id::from_bits(link)));
    let _turn = REPORTS.take(actor.id()).await?;
    let mut question = reports.question(&actor, whose, &when.span()?, filters).await?;
    if !question.filter.is_empty() {
        reports.narrow_to_kept(&mut question).await?;
    }
    let (store, reading) = (&reports.context.store, reports.reading());
    // Twice as many, so that a few deleted links leave the page full.
    let wanted = 2 * paging.limit.get() + 1;
    let (ranking, has_more) = reports.ranking(&actor, &*reading.clicks, question, after, wanted).await?;
    let mut links =
        stream::iter(&ranking).map(|ranked| readable(store.links.get_by_id(ranked.link))).buffered(LOOKUPS);
    let (mut items, mut next_cursor) = (Vec::new(), None);
    for (ranked, seen) in ranking.iter().zip(1..) {
        let link = links
            .try_next()
            .await?
            .flatten()
            .filter(|link| (!link.deleted || with_deleted != Some(false)) && may_read(&actor, link));
        items.extend(
            link.map(|link| TopLink { deleted: link.deleted, link: reports.link_clicks(link, Some(ranked)) }),
        );
        let needs_cursor = if seen == ranking.len() { has_more } else { items.len() == paging.limit.get() };
        if needs_cursor {
            next_cursor = Some(format!("{}.{}", ranked.clicks, ranked.link));
            break;
        }
    }
    Ok(reading.response().json(Page { items, next_cursor }))
}

/// Count the clicks of several links
///
/// In the order asked. A link that does not exist, or that the key does not reach, is left out.
#[utoipa::path(get, path = "/api/v1/stats/totals", tag = "stats", params(Which, When),
    responses((status = 200, description = "The links, on one page", body = Page<LinkClicks>)))]
pub(super) async fn link_totals(
    SignedIn(actor): SignedIn,
    reports: web::Data<Reports>,
    request: HttpRequest,
    (Query(which), Query(when)): (Query<Which>, Query<When>),
) -> Result<HttpResponse, Problem> {
    refuse_unknown::<__path_link_totals>(&request)?;
    let range = when.span()?.range();
    let _turn = REPORTS.take(actor.id()).await?;
    let links = reports.links(&actor, &which).await?;
    let question =
        Question { range, ..Question::about(Subject::Links(links.iter().map(|link| link.id).collect())) };
    let reading = reports.reading();
    let ranking = reading.clicks.ranking(question, None, links.len()).await?;
    let counts: HashMap<_, _> = ranking.iter().map(|ranked| (ranked.link, ranked)).collect();
    let with_counts = |link: Link| {
        let ranked = counts.get(&link.id).copied();
        reports.link_clicks(link, ranked)
    };
    Ok(reading
        .response()
        .json(Page { items: links.into_iter().map(with_counts).collect(), next_cursor: None }))
}

impl Reports {
    async fn links(&self, actor: &Actor, which: &Which) -> Result<Vec<Link>, Problem> {
        let store = &self.context.store.links;
        let (ids, codes) = (list::<Id>("ids", &which.ids)?, list::<Code>("codes", &which.codes)?);
        let mut found: Vec<_> =
            stream::iter(ids).map(|id| readable(store.get_by_id(id))).buffered(LOOKUPS).try_collect().await?;
        if !codes.is_empty() || given(&which.domain).is_some() {
            let domain = self.domain(actor, Action::ReadReports, given(&which.domain)).await?;
            let keys: Vec<_> =
                codes.into_iter().map(|code| LinkKey { domain: domain.clone(), code }).collect();
            found.extend(
                stream::iter(&keys)
                    .map(|key| readable(store.find(key)))
                    .buffered(LOOKUPS)
                    .try_collect::<Vec<_>>()
                    .await?,
            );
        }
        Ok(found.into_iter().flatten().filter(|link| may_read(actor, link)).collect())
    }

    fn link_clicks(&self, link: Link, ranked: Option<&Ranked>) -> LinkClicks {
        let directory = &self.context.directory;
        LinkClicks {
            id: link.id,
            domain: directory.domain_name(&link.domain).into(),
            short_url: directory.short_url(&link.shown_key()),
            code: link.shown_code().clone(),
            url: link.url,
            title: link.title,
            clicks: ranked.map_or(0, |ranked| ranked.clicks),
            bots: ranked.map_or(0, |ranked| ranked.bots),
            imported_clicks: link.imported_clicks,
        }
    }
}

fn list<T: std::str::FromStr<Err: std::fmt::Display>>(
    field: &str,
    text: &Option<String>,
) -> Result<Vec<T>, Problem> {
    let items = given(text).unwrap_or_default().split(',').map(str::trim).filter(|item| !item.is_empty());
    if items.clone().count() > Limit::MAX {
        return Err(Problem::invalid(field, format!("ask for at most {} links at once", Limit::MAX)));
    }
    items.map(|item| item.parse().map_err(|error| Problem::invalid(field, error))).collect()
}
