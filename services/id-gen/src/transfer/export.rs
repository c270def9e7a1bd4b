//! `GET /api/v1/export`. It holds one page of links at a time.

use actix_web::http::header::CONTENT_DISPOSITION;
use actix_web::{HttpResponse, web};
use bytes::Bytes;
use firn_core::{Domain, Link};
use firn_import::export::ExportFormat;
use firn_runtime::Problem;
use firn_runtime::admission::DOWNLOADS;
use firn_runtime::api::Query;
use firn_runtime::auth::Reader;
use firn_store::links::LinkQuery;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde::Deserialize;
use serde_json::{Map, json};
use utoipa::IntoParams;

use crate::links::{Links, checks};

const PAGE: usize = 1000;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct ExportQuery {
    /// The default is `csv`.
    #[param(inline)]
    format: Option<ExportFormat>,
    /// Without it, every domain that the key reaches.
    domain: Option<String>,
    tag: Option<String>,
}

/// Export links
///
/// Newest first, with every field but the password. An import reads either format back unchanged. If the store fails
/// on the way, the connection is broken off, so a cut export never looks whole.
#[utoipa::path(get, path = "/api/v1/export", tag = "import and export", params(ExportQuery),
    responses((status = 200, description = "The file", content(("text/csv"), ("application/x-ndjson")))))]
pub(super) async fn export_links(
    Reader(caller): Reader,
    links: web::Data<Links>,
    Query(asked): Query<ExportQuery>,
) -> Result<HttpResponse, Problem> {
    let domain = match asked.domain.filter(|name| !name.is_empty()) {
        Some(name) => Some(links.context.directory.domain_named("domain", Some(&name)).await?),
        None => None,
    };
    let tag = asked.tag.filter(|tag| !tag.is_empty()).map(|tag| checks::name("tag", &tag)).transpose()?;
    let query = LinkQuery { domains: caller.domains_for(domain)?, tag, limit: PAGE, ..LinkQuery::default() };
    let format = asked.format.unwrap_or_default();
    let turn = DOWNLOADS.take(caller.id).await?;
    // Before the status is sent, so that a store that is down is a 503.
    let (first, next) = page(links.clone(), format, query).await?;
    let rest = stream::try_unfold(next, move |query| {
        let (links, _held) = (links.clone(), &turn);
        async move {
            let Some(query) = query else { return Ok(None) };
            page(links, format, query).await.map(Some).inspect_err(|problem| drop(problem.report()))
        }
    });
    let body = stream::iter([Ok(format.header().into()), Ok(first)]).chain(rest);
    let (media_type, name) = match format {
        ExportFormat::Csv => ("text/csv; charset=utf-8", "firn-links.csv"),
        ExportFormat::Jsonl => ("application/x-ndjson", "firn-links.jsonl"),
    };
    Ok(HttpResponse::Ok()
        .content_type(media_type)
        .insert_header((CONTENT_DISPOSITION, format!("attachment; filename=\"{name}\"")))
        // An empty chunk would end the body.
        .streaming(body.try_filter(|chunk| std::future::ready(!chunk.is_empty()))))
}

/// Also answers with the query for the page after it.
async fn page(
    links: web::Data<Links>,
    format: ExportFormat,
    query: LinkQuery,
) -> Result<(Bytes, Option<LinkQuery>), Problem> {
    let page = links.context.store.links.list(&query).await?;
    let usage = links.context.store.usage.clone();
    let with_usage = async |link: Link| {
        let used = if link.max_clicks.is_some() { usage.used(link.id).await? } else { 0 };
        Ok::<_, Problem>((link, used))
    };
    let found: Vec<_> = stream::iter(page.links).map(with_usage).buffered(16).try_collect().await?;
    // Off this thread, which answers redirects too.
    let written = web::block(move || {
        let rows = found.into_iter().map(|(link, used)| fields(&links, link, used));
        let mut text = Vec::new();
        format.write(&rows.collect::<Result<Vec<_>, _>>()?, &mut text).map(|()| text)
    });
    let text = written
        .await
        .map_err(|error| Problem::internal(&error))?
        .map_err(|error| Problem::internal(&error))?;
    Ok((text.into(), page.next.map(|cursor| LinkQuery { cursor: Some(cursor), ..query })))
}

/// The API's view, and what an import needs beside it.
fn fields(links: &Links, link: Link, used: u64) -> serde_json::Result<Map<String, serde_json::Value>> {
    let more = [("origin", json!(link.origin)), ("default_domain", json!(link.domain == Domain::Default))];
    let mut fields: Map<_, _> = serde_json::from_value(serde_json::to_value(links.view_with(link, used))?)?;
    // These two are about this server, and not about the link.
    fields.retain(|name, _| !matches!(name.as_str(), "etag" | "blocked"));
    fields.extend(more.map(|(name, value)| (name.to_owned(), value)));
    Ok(fields)
}
