//! Listing and searching links.

use actix_web::web;
use firn_runtime::Problem;
use firn_runtime::api::{Limit, Page, Query};
use firn_runtime::auth::Reader;
use firn_store::links::{LinkQuery, Search};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde::Deserialize;
use utoipa::IntoParams;

use super::view::LinkView;
use super::{Links, checks};

const MAX_SEARCH_CHARS: usize = 500;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct ListQuery {
    /// Without it, every domain that the key reaches.
    domain: Option<String>,
    tag: Option<String>,
    /// The links that lead to exactly this destination.
    url: Option<String>,
    /// Each of these words must begin a word of the code, title, URL or tags, in any letter case.
    q: Option<String>,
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
    Reader(caller): Reader,
    links: web::Data<Links>,
    Query(asked): Query<ListQuery>,
) -> Result<web::Json<Page<LinkView>>, Problem> {
    // A form sends its empty boxes too.
    let given = |value: Option<String>| value.filter(|text| !text.trim().is_empty());
    let domain = match given(asked.domain) {
        Some(name) => Some(links.context.directory.domain_named("domain", Some(&name)).await?),
        None => None,
    };
    if asked.q.as_ref().is_some_and(|text| text.chars().count() > MAX_SEARCH_CHARS) {
        return Err(Problem::invalid("q", format!("a search holds at most {MAX_SEARCH_CHARS} characters")));
    }
    let query = LinkQuery {
        domains: caller.domains_for(domain)?,
        tag: given(asked.tag).map(|tag| checks::name("tag", &tag)).transpose()?,
        url: given(asked.url).map(|url| links.destination("url", &url)).transpose()?,
        search: given(asked.q).map(|text| Search::new(&text)),
        with_deleted: false,
        cursor: given(asked.cursor)
            .map(|text| text.parse())
            .transpose()
            .map_err(|error| Problem::invalid("cursor", error))?,
        limit: asked.limit.get(),
    };
    let page = links.context.store.links.list(&query).await?;
    let items = stream::iter(page.links).map(|link| links.view(link)).buffered(16).try_collect().await?;
    Ok(web::Json(Page { items, next_cursor: page.next.map(|cursor| cursor.to_string()) }))
}
