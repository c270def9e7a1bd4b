//! Lists of links, and of a link's history.

use actix_web::web;
use firn_api::{Limit, Page, Problem, Query, SignedIn};
use serde::Deserialize;
use utoipa::IntoParams;

use super::link_view::LinkView;
use super::paging::read_cursor;
use crate::links::{LinkEvent, LinkFilter, LinkName};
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
    /// Each of these words must begin a word of the code, title, tags or a destination. Case and accents do not count.
    /// A short URL finds its link, and the name of a domain finds the links on it.
    q: Option<String>,
    /// A member's ID or e-mail address, for the links that they made or were handed. Or the name of a key.
    created_by: Option<String>,
    #[serde(default)]
    #[param(value_type = Option<u16>, minimum = 1, maximum = 1000)]
    limit: Limit,
    cursor: Option<String>,
}

/// List links
///
/// By `created_at`, newest first.
#[utoipa::path(get, path = "/api/v1/links", tag = "links", params(ListQuery),
    responses((status = 200, description = "A page of links", body = Page<LinkView>)))]
pub(super) async fn list_links(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    Query(asked): Query<ListQuery>,
) -> Result<web::Json<Page<LinkView>>, Problem> {
    let ListQuery { domain, tag, url, q: words, created_by, limit, cursor } = asked;
    let cursor = read_cursor(cursor)?;
    let page = operations
        .links
        .list(&actor, &LinkFilter { domain, tag, url, words, created_by }, cursor, limit.get())
        .await?;
    let items =
        page.links.into_iter().map(|(link, used)| LinkView::new(&operations.links.directory, link, used));
    Ok(web::Json(Page { items: items.collect(), next_cursor: page.next.map(|cursor| cursor.to_string()) }))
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
