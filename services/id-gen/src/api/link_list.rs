//! Lists of links, and of a link's history.

use actix_web::web;
use firn_api::{Limit, Page, Problem, Query, SignedIn};
use firn_store::links::Only;
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use super::link_view::LinkView;
use super::paging::read_cursor;
use crate::links::{LinkEvent, LinkFilter, LinkName, Rank};
use crate::operations::Operations;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct ListQuery {
    /// Without it, every domain that the key reaches.
    domain: Option<String>,
    tag: Option<String>,
    /// The links that lead to exactly this destination.
    url: Option<String>,
    /// Each of these words must begin a word of a code, the title, the tags, the note or a destination. Case and accents do not count.
    /// A short URL finds its link, and the name of a domain finds the links on it.
    q: Option<String>,
    /// A member's ID or e-mail address, for the links that they made or were handed. Or the name of a key.
    created_by: Option<String>,
    /// Lists the deleted links, and no others.
    deleted: Option<bool>,
    /// Lists only the links with a dead destination.
    dead: Option<bool>,
    /// `clicks` puts the most clicked first, for a list of up to 20,000 links.
    #[param(inline)]
    sort: Option<Sort>,
    #[serde(default)]
    #[param(value_type = Option<u16>, minimum = 1, maximum = 1000)]
    limit: Limit,
    cursor: Option<String>,
}

#[derive(PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Sort {
    Newest,
    Clicks,
}

/// List links
///
/// By `created_at`, newest first, unless `sort` says otherwise.
#[utoipa::path(get, path = "/api/v1/links", tag = "links", params(ListQuery),
    responses((status = 200, description = "A page of links", body = Page<LinkView>)))]
pub(super) async fn list_links(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    Query(asked): Query<ListQuery>,
) -> Result<web::Json<Page<LinkView>>, Problem> {
    let ListQuery { domain, tag, url, q: words, created_by, deleted, dead, sort, limit, cursor } = asked;
    let only = match (deleted, dead) {
        (Some(true), Some(true)) => {
            return Err(Problem::invalid(
                "dead",
                "deleted links are not checked; ask for one list or the other",
            ));
        }
        (Some(true), _) => Some(Only::Deleted),
        (_, dead) => (dead == Some(true)).then_some(Only::Dead),
    };
    let (links, filter) = (&operations.links, LinkFilter { domain, tag, url, words, created_by, only });
    if sort == Some(Sort::Clicks) {
        let ranked = links.list_by_clicks(&actor, &filter, read_rank(cursor)?, limit.get() + 1).await?;
        let view = |((clicks, _), link, used)| LinkView {
            clicks: Some(clicks),
            ..LinkView::new(&links.directory, link, used)
        };
        let position = |view: &LinkView| format!("{}_{}", view.clicks.unwrap_or(0), view.id);
        return Ok(web::Json(Page::cut(ranked.into_iter().map(view), limit, position)));
    }
    let page = links.list(&actor, &filter, read_cursor(cursor)?, limit.get()).await?;
    let items = page.links.into_iter().map(|(link, used)| LinkView::new(&links.directory, link, used));
    Ok(web::Json(Page { items: items.collect(), next_cursor: page.next.map(|cursor| cursor.to_string()) }))
}

fn read_rank(cursor: Option<String>) -> Result<Option<Rank>, Problem> {
    let read = |text: String| {
        let rank = text.split_once('_').and_then(|(clicks, id)| clicks.parse().ok().zip(id.parse().ok()));
        rank.ok_or_else(|| Problem::invalid("cursor", "this is not from a list that was sorted by clicks"))
    };
    cursor.filter(|text| !text.trim().is_empty()).map(read).transpose()
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct HistoryQuery {
    domain: Option<String>,
    #[serde(default)]
    #[param(value_type = Option<u16>, minimum = 1, maximum = 1000)]
    limit: Limit,
    #[param(value_type = Option<String>)]
    cursor: Option<u32>,
}

/// Show a link's history
///
/// Newest first. A deleted link keeps it until it is purged.
#[utoipa::path(get, path = "/api/v1/links/{code}/history", tag = "links", params(("code" = String, Path), HistoryQuery),
    responses((status = 200, description = "A page of events", body = Page<LinkEvent>)))]
pub(super) async fn link_history(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    code: web::Path<String>,
    Query(query): Query<HistoryQuery>,
) -> Result<web::Json<Page<LinkEvent>>, Problem> {
    let name = LinkName { domain: query.domain.as_deref(), code: &code };
    let events = operations
        .links
        .history(&actor, name, query.cursor.unwrap_or(u32::MAX), query.limit.get() + 1)
        .await?;
    Ok(web::Json(Page::cut(events, query.limit, |event| event.version.to_string())))
}
