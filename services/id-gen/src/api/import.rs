//! `POST /api/v1/import`. The whole file is taken in and surveyed before anything is stored or answered. So a cut
//! upload stores nothing, an unreadable file gets a 4xx, and a client need not read while it sends.

use std::convert::Infallible;
use std::time::Duration;

use actix_web::{HttpRequest, HttpResponse, web};
use bytes::Bytes;
use firn_access::Turns;
use firn_api::admission::unless_abandoned;
use firn_api::{Problem, Query, SignedIn};
use firn_core::domain::HostName;
use firn_import::report::{Event, Report};
use firn_import::{Columns, DateOrder, Delimiter, Encoding, Options, Zone};
use firn_runtime::Context;
use futures_util::StreamExt;
use serde::Deserialize;
use tokio_stream::wrappers::ReceiverStream;
use utoipa::openapi::{OpenApi, RefOr, Schema};
use utoipa::{IntoParams, Modify};

use super::upload::Upload;
use crate::import::{ImportError, Job, Line, Message, Streamed};
use crate::operations::Operations;

const TURN_WAIT: Duration = Duration::from_secs(30);
/// From the first byte to the report. A slow upload holds only this, so it delays its own key alone.
static UPLOADS: Turns = Turns::new("uploads", 64, 2, TURN_WAIT);
/// Each holds a thread, some open files and a few batches.
static IMPORTS: Turns = Turns::new("imports", 4, 2, TURN_WAIT);

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct ImportQuery {
    /// Reports what would happen, and changes nothing.
    dry_run: Option<bool>,
    /// A row whose code is here already changes that link, in the fields that the file has columns for.
    update: Option<bool>,
    /// Moves every row to this domain.
    #[param(value_type = Option<String>)]
    domain: Option<HostName>,
    /// The domain of rows that name none. Without it, the default one.
    #[param(value_type = Option<String>)]
    default_domain: Option<HostName>,
    /// Like `url=Target,code=2,title=`: a heading, a number from 1, or nothing to leave a field out.
    #[param(value_type = Option<String>)]
    columns: Option<Columns>,
    #[param(inline)]
    date_order: Option<DateOrder>,
    /// The IANA zone of times that name none. The default is UTC.
    #[param(value_type = Option<String>)]
    timezone: Option<Zone>,
    /// For text with no byte-order mark that is neither UTF-8 nor Windows-1252.
    #[param(value_type = Option<String>)]
    encoding: Option<Encoding>,
    #[param(inline)]
    delimiter: Option<Delimiter>,
    /// A workbook's sheet. The default is the first that holds links.
    sheet: Option<String>,
    /// Reads a row that has more cells than the header, and drops those at its end.
    ignore_extra_cells: Option<bool>,
    /// Answers with JSON Lines as the work goes on: progress, these rows' results, and last the report.
    #[param(inline)]
    stream: Option<Streamed>,
    /// In a stream, puts an `ImportDetailsEvent` before each row that was left out or whose old address does not work.
    details: Option<bool>,
}

/// Import links
///
/// The body is the file: CSV, TSV, JSON, JSON Lines, xlsx, an SQL dump or a list of redirects, of up to 4 GiB. A bad row is reported and the rest go on.
/// Sending a file again finishes an import that was interrupted, and doubles nothing. If the file is ambiguous, the
/// problem's `field` names the parameter that settles it.
#[utoipa::path(post, path = "/api/v1/import", tag = "import and export", params(ImportQuery),
    request_body(content((String = "text/csv"), (String = "application/octet-stream"))),
    responses((status = 200, description = "The report or, with `stream`, one event a line",
        content((Report = "application/json"), (Event = "application/x-ndjson")))))]
pub(super) async fn import_links(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    context: web::Data<Context>,
    Query(asked): Query<ImportQuery>,
    request: HttpRequest,
    body: web::Payload,
) -> Result<HttpResponse, Problem> {
    let (importer, dry_run) = (operations.importer.clone(), asked.dry_run == Some(true));
    let job = Job {
        importer,
        actor,
        dry_run,
        update: asked.update == Some(true),
        streamed: asked.stream,
        wants_details: asked.details == Some(true),
        default_host: asked.default_domain,
    };
    if let Some(host) = &asked.domain {
        job.admit_host(host).await?;
    }
    let options = Options {
        domain: asked.domain,
        columns: asked.columns.unwrap_or_default(),
        date_order: asked.date_order,
        timezone: asked.timezone.unwrap_or_default(),
        encoding: asked.encoding,
        delimiter: asked.delimiter,
        sheet: asked.sheet,
        ignore_extra_cells: asked.ignore_extra_cells == Some(true),
        extra_schemes: operations.links.destinations.schemes.clone(),
    };
    let surveying = async {
        let mut upload = Upload::prepare(&context, &request)?;
        let uploading = UPLOADS.take(job.actor.id()).await?;
        upload.receive(body).await?;
        upload.survey(options, [uploading, IMPORTS.take(job.actor.id()).await?]).await
    };
    let (file, turns) = unless_abandoned(&request, surveying).await?;
    let mut messages = job.start(file, turns);
    if asked.stream.is_some() {
        let lines = ReceiverStream::new(messages).map(|message| Ok::<_, Infallible>(lines(message)));
        return Ok(HttpResponse::Ok().content_type("application/x-ndjson").streaming(lines));
    }
    let report = async {
        Ok(match messages.recv().await {
            Some(Message::End(report)) => report,
            _ => Err(ImportError::Interrupted),
        }?)
    };
    Ok(HttpResponse::Ok().json(unless_abandoned(&request, report).await?))
}

fn lines(message: Message) -> Bytes {
    let events = match message {
        Message::Events(events) => events,
        Message::End(Ok(report)) => vec![Line::End { report }],
        Message::End(Err(error)) => {
            vec![Line::Event(Event::Error(serde_json::json!(Problem::from(error).report())))]
        }
    };
    let mut text = Vec::new();
    for event in events {
        // Neither can an event fail to be JSON, nor memory refuse it.
        let _ = serde_json::to_writer(&mut text, &event);
        text.push(b'\n');
    }
    text.into()
}

/// Adds to the report's description what `update` adds to the report.
pub(super) struct DescribeUpdates;

impl Modify for DescribeUpdates {
    fn modify(&self, api: &mut OpenApi) {
        if let Some(schemas) = api.components.as_mut().map(|components| &mut components.schemas)
            && let Some(RefOr::T(Schema::Object(updates))) = schemas.remove("ImportUpdates")
            && let Some(RefOr::T(Schema::Object(report))) = schemas.get_mut("ImportReport")
        {
            report.properties.extend(updates.properties);
        }
    }
}
