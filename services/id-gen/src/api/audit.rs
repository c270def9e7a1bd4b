//! `/api/v1/audit`, as pages of JSON or as one file.

use actix_web::http::header::ContentDisposition;
use actix_web::{HttpResponse, web};
use bytes::Bytes;
use firn_api::admission::DOWNLOADS;
use firn_api::spreadsheet::no_formula;
use firn_api::{Limit, Page, Problem, Query, SignedIn};
use firn_core::audit::AuditEntry;
use firn_core::{Id, UnixMillis};
use firn_import::export::ExportFormat;
use firn_store::BoxError;
use firn_store::audit::AuditQuery;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};

use super::paging::read_cursor;
use crate::operations::Operations;

const ENTRIES_A_PIECE: usize = 500;
const CSV_HEADER: &str = "at,by,by_id,by_kind,action,subject,details\n";

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct AuditFilter {
    /// Such as `link.purged`, or `link` for all that begin so.
    action: Option<String>,
    /// A person's e-mail address, a key's name, or the ID of either.
    by: Option<String>,
    /// Part of the subject, or a code that was imported.
    subject: Option<String>,
    from: Option<UnixMillis>,
    /// The first time that is left out.
    to: Option<UnixMillis>,
    /// Answers with a file of every entry that fits, whatever `limit` says.
    #[param(inline)]
    format: Option<ExportFormat>,
    #[serde(default)]
    #[param(value_type = Option<u16>, minimum = 1, maximum = 1000)]
    limit: Limit,
    cursor: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = AuditEntry)]
struct EntryView {
    at: UnixMillis,
    /// A person's e-mail address, or a key's name.
    by: String,
    by_id: Id,
    /// `person` or `key`.
    by_kind: String,
    #[schema(examples("link.purged"))]
    action: String,
    /// A link's code, a person's e-mail address, or the name of a key, a domain or a workspace.
    subject: String,
    #[schema(value_type = Object)]
    details: Value,
}

/// Read the audit log
///
/// Newest first. If the store fails during a download, the connection is broken off.
#[utoipa::path(get, path = "/api/v1/audit", tag = "people", params(AuditFilter),
    responses((status = 200, description = "A page of entries or, with `format`, a file",
        content((Page<EntryView> = "application/json"), ("text/csv"), ("application/x-ndjson")))))]
pub(super) async fn list_audit(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    Query(asked): Query<AuditFilter>,
) -> Result<HttpResponse, Problem> {
    let given =
        |text: Option<String>| text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
    let (action, by, subject) = (given(asked.action), given(asked.by), given(asked.subject));
    let (query, cursor) =
        (AuditQuery { action, by, subject, from: asked.from, to: asked.to }, read_cursor(asked.cursor)?);
    let Some(format) = asked.format else {
        let (entries, next) = operations.audit.page(&actor, &query, cursor, asked.limit.get()).await?;
        let next_cursor = next.map(|cursor| cursor.to_string());
        return Ok(
            HttpResponse::Ok().json(Page { items: entries.into_iter().map(view).collect(), next_cursor })
        );
    };
    let turn = DOWNLOADS.take(actor.id()).await?;
    let mut pieces = Box::pin(stream::try_unfold(Some(cursor), move |place| {
        let (audit, actor, query, _held) = (operations.audit.clone(), actor.clone(), query.clone(), &turn);
        async move {
            let Some(cursor) = place else { return Ok::<_, Problem>(None) };
            let (entries, next) = audit.page(&actor, &query, cursor, ENTRIES_A_PIECE).await?;
            let text = write(format, entries).map_err(|error| Problem::internal(&*error))?;
            Ok(Some((text, next.map(Some))))
        }
    }));
    // Before the status is sent, so that a store that is down is a 503.
    let first = pieces.try_next().await?.unwrap_or_default();
    let (media_type, name, header) = match format {
        ExportFormat::Csv => ("text/csv; charset=utf-8", "firn-audit.csv", CSV_HEADER),
        ExportFormat::Jsonl => ("application/x-ndjson", "firn-audit.jsonl", ""),
    };
    // An empty chunk would end the body.
    let body = stream::iter([Ok(header.into()), Ok(first)])
        .chain(pieces)
        .try_filter(|chunk: &Bytes| std::future::ready(!chunk.is_empty()));
    Ok(HttpResponse::Ok()
        .content_type(media_type)
        .insert_header(ContentDisposition::attachment(name))
        .streaming(body))
}

fn write(format: ExportFormat, entries: Vec<AuditEntry>) -> Result<Bytes, BoxError> {
    let views = entries.into_iter().map(view);
    if format == ExportFormat::Jsonl {
        return Ok(views
            .map(|entry| serde_json::to_string(&entry).map(|line| line + "\n"))
            .collect::<Result<String, _>>()?
            .into());
    }
    let mut csv = csv::Writer::from_writer(Vec::new());
    for EntryView { at, by, by_id, by_kind, action, subject, details } in views {
        let cells = [at.to_string(), by, by_id.to_string(), by_kind, action, subject, details.to_string()];
        csv.write_record(cells.map(|cell| no_formula(cell.into()).into_owned()))?;
    }
    Ok(csv.into_inner().map_err(|error| error.into_error())?.into())
}

fn view(AuditEntry { at, by, by_id, by_kind, action, subject, details, .. }: AuditEntry) -> EntryView {
    EntryView { at, by, by_id, by_kind, action, subject, details: details.into() }
}
