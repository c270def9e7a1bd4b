//! `POST /api/v1/sheets`.

use std::time::Duration;

use actix_web::http::header::CONTENT_DISPOSITION;
use actix_web::{HttpRequest, HttpResponse, web};
use firn_access::Turns;
use firn_api::admission::unless_abandoned;
use firn_api::{Problem, Query, SignedIn};
use firn_import::sheet::{Sheet, UrlColumn};
use firn_import::{Delimiter, Encoding, Options};
use firn_runtime::Context;
use serde::Deserialize;
use utoipa::IntoParams;

use super::link_input::NewLink;
use super::upload::Upload;
use crate::import::ImportError;
use crate::links::Shortened;
use crate::operations::Operations;

/// Each holds its whole sheet in memory.
static SHEETS: Turns = Turns::new("sheets", 4, 2, Duration::from_secs(30));

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct SheetQuery {
    /// What all the links share, as the JSON that creates one link, such as `{"tags": ["sms"]}`. With `url` in it, every
    /// row leads there. Codes are random unless it has a `strategy`.
    link: Option<String>,
    /// The column of destinations, by heading or by number from 1. The default is the one that holds URLs.
    column: Option<String>,
    /// For text with no byte-order mark that is neither UTF-8 nor Windows-1252.
    #[param(value_type = Option<String>)]
    encoding: Option<Encoding>,
    #[param(inline)]
    delimiter: Option<Delimiter>,
    /// A workbook's sheet. The default is the first that holds URLs, or else rows.
    sheet: Option<String>,
}

/// Make a link for each row of a sheet
///
/// The body is a CSV or xlsx file of up to 50,000 rows. The answer is that sheet as CSV, with a column `short_url`. If a
/// row can have no link, a column `short_url_problem` says why. Sending the same rows again gives the same links.
#[utoipa::path(post, path = "/api/v1/sheets", tag = "links", params(SheetQuery),
    request_body(content((String = "text/csv"), (String = "application/octet-stream"))),
    responses((status = 200, description = "The sheet", content(("text/csv")), headers(
        ("Firn-Created" = u64, description = "Rows that got a new link"),
        ("Firn-Existing" = u64, description = "Rows that got theirs in an earlier run"),
        ("Firn-Kept" = u64, description = "Rows whose `short_url` was filled in already, and was left"),
        ("Firn-Problems" = u64, description = "Rows with no link")))))]
pub(super) async fn shorten_sheet(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    context: web::Data<Context>,
    Query(SheetQuery { link, column, encoding, delimiter, sheet }): Query<SheetQuery>,
    request: HttpRequest,
    body: web::Payload,
) -> Result<HttpResponse, Problem> {
    let link = link.filter(|text| !text.trim().is_empty());
    let link: NewLink = serde_json::from_str(link.as_deref().unwrap_or("{}"))
        .map_err(|error| Problem::invalid("link", error))?;
    let (links, link) = (&operations.links, link.read(None)?);
    let pattern = links.pattern(&actor, link.placement, link.fields).await?;
    let column = match column.filter(|name| !name.trim().is_empty()) {
        Some(_) if pattern.url.is_some() => {
            return Err(Problem::invalid("column", "name a column or one URL for all rows, not both"));
        }
        Some(name) => UrlColumn::Named(name),
        None if pattern.url.is_some() => UrlColumn::None,
        None => UrlColumn::Any,
    };
    let work = async {
        let mut upload = Upload::prepare(&context, &request)?;
        let turn = SHEETS.take(actor.id()).await?;
        upload.receive(body).await?;
        let ((file, folder), options) =
            (upload.into_parts().await, Options { encoding, delimiter, sheet, ..Options::default() });
        let read = tokio::task::spawn_blocking(move || {
            Sheet::read(file, &options, &column, &folder).map(|sheet| (sheet, turn))
        });
        // A damaged workbook can make its library panic.
        let read = read.await.map_err(|error| Problem::malformed("the file is damaged").logging(&error))?;
        let (sheet, _turn) = read.map_err(ImportError::File)?;
        let outcomes = links.shorten_sheet(&pattern, &sheet).await?;

        let count = |is: fn(&Shortened) -> bool| outcomes.iter().filter(|outcome| is(outcome)).count();
        let mut response = HttpResponse::Ok();
        response
            .content_type("text/csv; charset=utf-8")
            .insert_header((CONTENT_DISPOSITION, "attachment; filename=\"short-links.csv\""))
            .insert_header(("Firn-Created", count(|outcome| matches!(outcome, Shortened::Created(_)))))
            .insert_header(("Firn-Existing", count(|outcome| matches!(outcome, Shortened::Existing(_)))))
            .insert_header(("Firn-Kept", sheet.row_count() - outcomes.len()))
            .insert_header(("Firn-Problems", count(|outcome| matches!(outcome, Shortened::Refused(_)))));
        let directory = links.directory.clone();
        let cell = move |outcome| match outcome {
            Shortened::Created(key) | Shortened::Existing(key) => Ok(directory.short_url(&key)),
            Shortened::Refused(cause) => Err(cause),
        };
        let written = firn_pace::in_background(move || sheet.write(outcomes.into_iter().map(cell).collect()));
        let written = written.await.map_err(|error| Problem::internal(&error))?;
        Ok(response.body(written.map_err(|error| Problem::internal(&error))?))
    };
    unless_abandoned(&request, work).await
}
