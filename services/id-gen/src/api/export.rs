//! `GET /api/v1/export`. It holds one page of links at a time.

use std::sync::Arc;

use actix_web::http::header::CONTENT_DISPOSITION;
use actix_web::{HttpResponse, web};
use bytes::Bytes;
use firn_access::Actor;
use firn_api::admission::DOWNLOADS;
use firn_api::{Problem, Query, SignedIn};
use firn_core::link::Origin;
use firn_core::{Domain, Link};
use firn_directory::Directory;
use firn_import::export::ExportFormat;
use firn_store::links::Cursor;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde::Deserialize;
use serde_json::{Map, json};
use utoipa::IntoParams;

use super::link_view::LinkView;
use crate::links::{LinkFilter, Links};
use crate::operations::Operations;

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
    /// As for a list of links.
    created_by: Option<String>,
}

/// Export links
///
/// Newest first, with every field but the password. An import reads either format back unchanged. If the store fails
/// on the way, the connection is broken off, so a cut export never looks whole.
#[utoipa::path(get, path = "/api/v1/export", tag = "import and export", params(ExportQuery),
    responses((status = 200, description = "The file", content(("text/csv"), ("application/x-ndjson")))))]
pub(super) async fn export_links(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    Query(asked): Query<ExportQuery>,
) -> Result<HttpResponse, Problem> {
    let format = asked.format.unwrap_or_default();
    let filter = LinkFilter {
        domain: asked.domain,
        tag: asked.tag,
        created_by: asked.created_by,
        ..LinkFilter::default()
    };
    let _turn = DOWNLOADS.take(actor.id()).await?;
    let export = Export { links: operations.links.clone(), actor, filter, format, _turn };
    // Before the status is sent, so that a store that is down is a 503.
    let (first, next) = export.page(None).await?;
    let rest = stream::try_unfold((export, next), async |(export, cursor)| {
        if cursor.is_none() {
            return Ok::<_, Problem>(None);
        }
        let (text, next) = export.page(cursor).await.inspect_err(|problem| drop(problem.report()))?;
        Ok(Some((text, (export, next))))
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

struct Export {
    links: Arc<Links>,
    actor: Actor,
    filter: LinkFilter,
    format: ExportFormat,
    _turn: firn_access::Turn,
}

impl Export {
    async fn page(&self, cursor: Option<Cursor>) -> Result<(Bytes, Option<Cursor>), Problem> {
        let page = self.links.list(&self.actor, &self.filter, cursor, PAGE).await?;
        let (directory, format) = (self.links.directory.clone(), self.format);
        // Off this thread, which answers redirects too.
        let written = firn_pace::in_background(move || {
            let rows = page.links.into_iter().map(|(link, used)| fields(&directory, link, used));
            let mut text = Vec::new();
            format.write(&rows.collect::<Result<Vec<_>, _>>()?, &mut text).map(|()| text)
        });
        let text = written
            .await
            .map_err(|error| Problem::internal(&error))?
            .map_err(|error| Problem::internal(&error))?;
        Ok((text.into(), page.next))
    }
}

/// The API's view, and what an import needs beside it.
fn fields(
    directory: &Directory,
    link: Link,
    used: u64,
) -> serde_json::Result<Map<String, serde_json::Value>> {
    let more = [
        // It is that of the code which is shown.
        ("origin", json!(if link.primary.is_some() { Origin::Chosen } else { link.origin })),
        ("default_domain", json!(link.domain == Domain::Default)),
        ("preview_title", json!(link.preview.title)),
        ("preview_description", json!(link.preview.description)),
        ("preview_image", json!(link.preview.image)),
    ];
    let mut fields: Map<_, _> =
        serde_json::from_value(serde_json::to_value(LinkView::new(directory, link, used))?)?;
    // These are about this server, and not about the link.
    let local = [
        "etag",
        "blocked",
        "domain_removed",
        "deleted",
        "workspace",
        "created_by",
        "owner",
        "dead_destinations",
    ];
    fields.retain(|name, _| !local.contains(&name.as_str()) && name != "preview");
    fields.extend(more.map(|(name, value)| (name.to_owned(), value)));
    Ok(fields)
}
