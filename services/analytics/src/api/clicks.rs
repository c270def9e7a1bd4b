//! Single clicks, as pages of JSON or one stream of CSV.

use std::borrow::Cow;
use std::collections::HashMap;

use actix_web::http::header::ContentDisposition;
use actix_web::{HttpRequest, HttpResponse, web};
use bytes::Bytes;
use firn_access::Actor;
use firn_api::admission::DOWNLOADS;
use firn_api::spreadsheet::no_formula;
use firn_api::{Problem, Query, SignedIn};
use firn_core::stats::{Block, Dimension, Kind, Row};
use firn_core::{Code, Id, UnixMillis, Workspace};
use firn_feed::click_id;
use firn_store::clicks::{Position, Question};
use futures_util::{StreamExt, TryStreamExt, stream};
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use utoipa::openapi::schema::SchemaType;
use utoipa::openapi::{AllOfBuilder, RefOr, Schema, Type};
use utoipa::{IntoParams, PartialSchema, ToSchema};

use super::question::{Filters, Whose, may_read};
use super::range::When;
use super::reading::Reading;
use super::{LOOKUPS, Paging, REPORTS, Reports, cursor, readable, refuse_unknown};

/// Each piece of a CSV is a read of its own, so they are large.
const ROWS_A_PIECE: usize = 32_768;
const MAX_REMEMBERED_CODES: usize = 200_000;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Listing {
    /// Only bots, or only people. Without it, both.
    bot: Option<bool>,
    /// `csv` and `excel` hold every click, whatever `limit` says. `excel` is CSV for spreadsheets: it has a byte-order
    /// mark, and its times are in `tz`.
    #[param(inline)]
    format: Option<Format>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Format {
    Json,
    Csv,
    Excel,
}

#[derive(Serialize, ToSchema)]
struct SingleClicks<'a> {
    items: Vec<SingleClick<'a>>,
    #[schema(required)]
    next_cursor: Option<String>,
    /// Earlier clicks are no longer kept.
    covers_from: UnixMillis,
}

#[derive(Serialize, ToSchema)]
pub(super) struct SingleClick<'a> {
    /// It never changes.
    id: String,
    at: UnixMillis,
    link_id: Id,
    domain: String,
    /// `null` while the link is being purged, and once it has moved to another workspace.
    #[schema(required)]
    code: Option<&'a str>,
    bot: bool,
    country: Cow<'a, str>,
    city: Cow<'a, str>,
    referrer: Cow<'a, str>,
    browser: Cow<'a, str>,
    os: Cow<'a, str>,
    device: Cow<'a, str>,
    source: Cow<'a, str>,
    utm_source: Cow<'a, str>,
    utm_medium: Cow<'a, str>,
    utm_campaign: Cow<'a, str>,
    variant: Cow<'a, str>,
}

struct CsvText;

impl PartialSchema for CsvText {
    /// Any string fits it, since only objects have properties. Naming them lets a generated client, which takes the
    /// answer for either media type, read the JSON's fields.
    fn schema() -> RefOr<Schema> {
        let mut fields = SingleClicks::schema();
        if let RefOr::T(Schema::Object(fields)) = &mut fields {
            fields.schema_type = SchemaType::AnyValue;
        }
        AllOfBuilder::new().schema_type(Type::String).item(fields).into()
    }
}

impl ToSchema for CsvText {}

/// List single clicks
///
/// Newest first, as far back as they are kept.
#[utoipa::path(get, path = "/api/v1/stats/clicks", tag = "stats", params(Whose, When, Paging, Listing, Filters),
    responses((status = 200, description = "A page of clicks, or all of them",
        content((SingleClicks = "application/json"), (inline(CsvText) = "text/csv")),
        headers(("Firn-Covers-From" = String, description = "Only if the range reaches past the retention: where the answer begins")))))]
pub(super) async fn list_clicks(
    SignedIn(actor): SignedIn,
    reports: web::Data<Reports>,
    request: HttpRequest,
    (Query(whose), Query(when), Query(filters)): (Query<Whose>, Query<When>, Query<Filters>),
    (Query(paging), Query(listing)): (Query<Paging>, Query<Listing>),
) -> Result<HttpResponse, Problem> {
    refuse_unknown::<__path_list_clicks>(&request)?;
    let position = |[at, link, serial]: [u64; 3]| (UnixMillis(at as i64), Id::from_bits(link), serial as u32);
    let span = when.span()?;
    let end = span.exact.1.map(|to| (to, Id::from_bits(0), 0));
    let after = cursor(&paging.cursor)?.map(position).into_iter().chain(end).min();
    let is_csv = matches!(listing.format, Some(Format::Csv | Format::Excel));
    let download = if is_csv { Some(DOWNLOADS.take(actor.id()).await?) } else { None };
    let _turn = REPORTS.take(actor.id()).await?;
    let mut question = reports.question(&actor, whose, &span, filters).await?;
    let covers_from = reports.narrow_to_kept(&mut question).await?;
    let reading = reports.reading();
    let is_cut = match span.exact.0 {
        Some(from) => from < covers_from,
        None => reading.has_clicks_before(&question, covers_from).await?,
    };
    let response = |pages: &Pages| {
        let mut response = pages.reading.response();
        if is_cut {
            response.insert_header(("Firn-Covers-From", covers_from.to_string()));
        }
        response
    };
    let spreadsheet = (listing.format == Some(Format::Excel)).then_some(span.zone);
    let (from, codes) = (span.exact.0, HashMap::new());
    let mut pages = Pages {
        actor: actor.clone(),
        reports,
        reading,
        question,
        bots: listing.bot,
        from,
        after,
        is_done: false,
        spreadsheet,
        codes,
    };

    if is_csv {
        // The first piece is read before the status is sent. A later failure breaks the connection off.
        let first = pages.next_csv(true).await?;
        let mut response = response(&pages);
        let rest = stream::try_unfold((pages, download, actor.id()), async |(mut pages, download, key)| {
            if pages.is_done {
                return Ok::<_, Problem>(None);
            }
            // A turn for each piece, so that a slow reader holds none.
            let _turn = REPORTS.take(key).await?;
            let (named, piece) = (pages.reading.stale.names(), pages.next_csv(false).await?);
            if pages.reading.stale.names() != named {
                return Err(Problem::unavailable(
                    "store_unavailable",
                    "a region was lost during the download",
                ));
            }
            Ok(Some((piece, (pages, download, key))))
        });
        return Ok(response
            .content_type("text/csv; charset=utf-8")
            .insert_header(ContentDisposition::attachment("clicks.csv"))
            .streaming(stream::iter([Ok(first)]).chain(rest)));
    }
    let block = pages.next(paging.limit.get()).await?;
    let next_cursor =
        pages.after.filter(|_| !pages.is_done).map(|(at, link, serial)| format!("{}.{link}.{serial}", at.0));
    let items = block.rows.iter().map(|row| pages.describe(&block, row)).collect();
    Ok(response(&pages).json(SingleClicks { items, next_cursor, covers_from }))
}

struct Pages {
    actor: Actor,
    reports: web::Data<Reports>,
    reading: Reading,
    question: Question,
    bots: Option<bool>,
    from: Option<UnixMillis>,
    after: Option<Position>,
    is_done: bool,
    /// The zone of a CSV that is for a spreadsheet.
    spreadsheet: Option<TimeZone>,
    /// Holds at least those of the last page.
    codes: HashMap<Id, Option<Code>>,
}

impl Pages {
    async fn next(&mut self, limit: usize) -> Result<Block, Problem> {
        let store = &self.reports.context.store;
        let mut block =
            self.reading.clicks.singles(self.question.clone(), self.bots, self.after, limit + 1).await?;
        block.rows.retain(|row| Some(row.at) >= self.from);
        self.is_done = block.rows.len() <= limit;
        block.rows.truncate(limit);
        self.after = block.rows.last().map(|row| (row.at, row.link, row.serial));

        if self.codes.len() > MAX_REMEMBERED_CODES {
            self.codes.clear();
        }
        let mut unknown: Vec<_> =
            block.rows.iter().map(|row| row.link).filter(|id| !self.codes.contains_key(id)).collect();
        unknown.sort_unstable();
        unknown.dedup();
        let mut links =
            stream::iter(&unknown).map(|&id| readable(store.links.get_by_id(id))).buffered(LOOKUPS);
        for &id in &unknown {
            let link = links.try_next().await?.flatten().filter(|link| may_read(&self.actor, link));
            self.codes.insert(id, link.map(|link| link.shown_code().clone()));
        }
        Ok(block)
    }

    fn describe<'a>(&'a self, block: &'a Block, row: &Row) -> SingleClick<'a> {
        let [
            country,
            city,
            referrer,
            browser,
            os,
            device,
            source,
            utm_source,
            utm_medium,
            utm_campaign,
            variant,
        ] = Dimension::ALL.map(|dimension| block.value(row, dimension));
        let (domain, code) = self.place(block, row);
        let (at, link_id, bot) = (row.at, row.link, row.kind == Kind::Bot);
        SingleClick {
            id: click_id(row),
            at,
            link_id,
            domain,
            code,
            bot,
            country,
            city,
            referrer,
            browser,
            os,
            device,
            source,
            utm_source,
            utm_medium,
            utm_campaign,
            variant,
        }
    }

    fn place(&self, block: &Block, row: &Row) -> (String, Option<&str>) {
        let domain = self
            .reports
            .context
            .directory
            .domain_name(&Workspace::whole_domain(block.domain(row.domain)))
            .into();
        (domain, self.codes.get(&row.link).and_then(Option::as_ref).map(Code::as_str))
    }

    async fn next_csv(&mut self, with_header: bool) -> Result<Bytes, Problem> {
        let block = self.next(ROWS_A_PIECE).await?;
        let start = if with_header && self.spreadsheet.is_some() { "\u{feff}" } else { "" };
        let end =
            if self.spreadsheet.is_some() { csv::Terminator::CRLF } else { csv::Terminator::Any(b'\n') };
        let mut csv = csv::WriterBuilder::new().terminator(end).from_writer(Vec::from(start));
        if with_header {
            let names = ["at", "link_id", "domain", "code", "bot"]
                .into_iter()
                .chain(Dimension::ALL.map(Dimension::name))
                .chain(["id"]);
            csv.write_record(names).map_err(|error| Problem::internal(&error))?;
        }
        for (row, number) in block.rows.iter().zip(1usize..) {
            let (domain, code) = self.place(&block, row);
            let own = [
                self.spreadsheet.as_ref().map_or_else(
                    || row.at.to_string(),
                    |zone| zone.to_datetime(row.at.timestamp()).strftime("%F %T").to_string(),
                ),
                row.link.to_string(),
                domain,
                code.unwrap_or_default().into(),
                (row.kind == Kind::Bot).to_string(),
            ];
            let values = Dimension::ALL.map(|dimension| block.value(row, dimension));
            let cells: Vec<_> = own
                .map(Cow::from)
                .into_iter()
                .chain(values)
                .chain([click_id(row).into()])
                .map(no_formula)
                .collect();
            csv.write_record(cells.iter().map(|cell| cell.as_bytes()))
                .map_err(|error| Problem::internal(&error))?;
            if number.is_multiple_of(256) {
                // This thread may answer redirects too.
                tokio::task::yield_now().await;
            }
        }
        csv.into_inner().map(Bytes::from).map_err(|error| Problem::internal(error.error()))
    }
}
