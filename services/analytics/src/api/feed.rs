//! The feed of clicks, for programs that must have each one once.

use std::convert::Infallible;

use actix_web::body::{MessageBody, SizedStream};
use actix_web::http::StatusCode;
use actix_web::http::header::ContentType;
use actix_web::web::Bytes;
use actix_web::{HttpRequest, HttpResponse, web};
use firn_api::{Problem, Query, SignedIn};
use firn_core::UnixMillis;
use firn_core::stats::Block;
use firn_feed::{ClickWriter, Reader};
use firn_store::clicks::{BadCursor, FeedPage};
use futures_util::stream;
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use super::clicks::SingleClick;
use super::question::Whose;
use super::{REPORTS, Reports, given, refuse_unknown};

const USUAL_LIMIT: usize = 1000;
const MAX_LIMIT: usize = 100_000;
const PIECE_BYTES: usize = 128 << 10;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Following {
    /// The `next_cursor` of the last page, or `now` for only the clicks to come. Without it, the oldest click that is kept.
    cursor: Option<String>,
    /// Without it, 1,000.
    #[param(minimum = 1, maximum = 100_000)]
    limit: Option<u32>,
    /// Only bots, or only people. Without it, both.
    bot: Option<bool>,
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "it describes what `ClickWriter` writes")]
struct Feed<'a> {
    items: Vec<SingleClick<'a>>,
    /// Never `null`: ask again with it, now or later.
    next_cursor: String,
    /// `false` once you have caught up. A page can be short, or empty, and still have more after it.
    has_more: bool,
}

/// Read the feed of clicks
///
/// Each click once, in the order of storing. A cursor that is older than the retention gets 410.
#[utoipa::path(get, path = "/api/v1/stats/feed", tag = "stats", params(Following, Whose),
    responses((status = 200, description = "A page of clicks", body = Feed)))]
pub(super) async fn read_feed(
    SignedIn(actor): SignedIn,
    reports: web::Data<Reports>,
    request: HttpRequest,
    (Query(asked), Query(whose)): (Query<Following>, Query<Whose>),
) -> Result<HttpResponse, Problem> {
    refuse_unknown::<__path_read_feed>(&request)?;
    let limit = asked.limit.map_or(USUAL_LIMIT, |limit| limit as usize);
    if !(1..=MAX_LIMIT).contains(&limit) {
        return Err(Problem::invalid(
            "limit",
            format!("a page of the feed holds from 1 to {MAX_LIMIT} clicks"),
        ));
    }
    let (context, reading) = (&reports.context, reports.reading());
    if context.store.registry.upgrade_is_unfinished().await? {
        let detail =
            "older replicas would put the feed out of order: once none runs, run `firn migrate --finish`";
        return Err(Problem::conflict("upgrade_unfinished", detail));
    }
    let _turn = REPORTS.take(actor.id()).await?;
    let subject = || async { reports.subject(&actor, whose).await.map(|(subject, _)| subject) };
    let FeedPage { clicks, next, has_more } = match given(&asked.cursor) {
        Some("now") => {
            subject().await?;
            FeedPage {
                clicks: Block::default(),
                next: Reader::end(&*context.store.clicks).await?,
                has_more: false,
            }
        }
        cursor => {
            let kept_from = UnixMillis::now() - reports.retention;
            let reader = Reader {
                clicks: &*reading.clicks,
                directory: &context.directory,
                bots: asked.bot,
                kept_from,
            };
            reader
                .page(cursor.map(str::parse).transpose().map_err(refusal)?, limit, subject)
                .await?
                .map_err(refusal)?
        }
    };
    let (codes, directory) = (reports.codes.of(&clicks, actor.workspace()).await?, context.directory.clone());
    let writing = firn_pace::in_background(move || {
        let mut body = Vec::with_capacity(clicks.rows.len() * 400 + 200);
        body.extend(br#"{"items":"#);
        ClickWriter::new(&clicks, &codes, &directory).write_all(&clicks.rows, &mut body);
        body.extend(format!(r#","next_cursor":"{next}","has_more":{has_more}}}"#).bytes());
        body
    });
    let body = writing.await.map_err(|error| Problem::internal(&error))?;
    Ok(reading.response().content_type(ContentType::json()).body(in_pieces(body.into())))
}

/// actix-web copies each piece into its write buffer, so a page in one piece would be held twice.
fn in_pieces(body: Bytes) -> impl MessageBody {
    let length = body.len();
    let piece = move |start| Ok::<_, Infallible>(body.slice(start..length.min(start + PIECE_BYTES)));
    SizedStream::new(length as u64, stream::iter((0..length).step_by(PIECE_BYTES).map(piece)))
}

fn refusal(error: BadCursor) -> Problem {
    let BadCursor::Expired { .. } = error else { return Problem::invalid("cursor", error) };
    let detail = format!("{error}. Begin again with no cursor, and skip the IDs that you have");
    Problem::new(StatusCode::GONE, "cursor_expired", detail).in_field("cursor")
}
