//! `/api/v1/shares`.

use actix_web::{HttpResponse, web};
use firn_api::{Json, Page, Problem, Query, SignedIn, Stranger};
use firn_core::share::{Share, SharedSubject};
use firn_core::{Code, Id, UnixMillis};
use firn_directory::Directory;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::paging::Paging;
use crate::operations::Operations;
use crate::shares::{NewShare, Opened};

#[derive(Serialize, ToSchema)]
#[schema(as = SharedReport)]
pub(super) struct ShareView {
    id: Id,
    /// The page to send. It is answered once, when the report is shared.
    #[serde(skip_serializing_if = "Option::is_none")]
    url: Option<String>,
    /// Answered once too. As a bearer key it reads this report's `/stats`. With a password, open it first.
    #[serde(skip_serializing_if = "Option::is_none")]
    token: Option<String>,
    #[schema(required)]
    code: Option<Code>,
    #[schema(required)]
    domain: Option<String>,
    #[schema(required)]
    tag: Option<String>,
    has_password: bool,
    conversions: bool,
    created_at: UnixMillis,
    created_by: String,
    #[schema(required)]
    expires_at: Option<UnixMillis>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ShareOpening {
    token: String,
    #[schema(write_only)]
    password: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct OpenedReport {
    /// The bearer key that reads it. One that a password earned lasts 12 hours.
    token: String,
    #[schema(required)]
    short_url: Option<String>,
    #[schema(required)]
    title: Option<String>,
    #[schema(required)]
    tag: Option<String>,
}

/// List shared reports
///
/// Oldest first, with those that have expired.
#[utoipa::path(get, path = "/api/v1/shares", tag = "shares", params(Paging),
    responses((status = 200, description = "A page of them, without their tokens", body = Page<ShareView>)))]
pub(super) async fn list_shares(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    Query(paging): Query<Paging>,
) -> Result<HttpResponse, Problem> {
    let views = operations
        .shares
        .list(&actor)
        .await?
        .into_iter()
        .map(|share| view(&operations.links.directory, share));
    Ok(HttpResponse::Ok().json(paging.cut(views, |share| format!("{:019}", share.id.get()))))
}

/// Share the report of a link or a tag
#[utoipa::path(post, path = "/api/v1/shares", tag = "shares", request_body = NewShare,
    responses((status = 201, description = "It is shared", body = ShareView)))]
pub(super) async fn create_share(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    Json(new): Json<NewShare>,
) -> Result<HttpResponse, Problem> {
    let ((share, token), directory) =
        (operations.shares.create(&actor, new).await?, &operations.links.directory);
    // In the fragment, which no server and no log sees.
    let url = Some(format!("{}/app/shared#token={token}", directory.public_url()));
    Ok(HttpResponse::Created().json(ShareView { url, token: Some(token), ..view(directory, share) }))
}

/// Stop sharing a report
#[utoipa::path(delete, path = "/api/v1/shares/{id}", tag = "shares", params(("id" = String, Path)),
    responses((status = 204, description = "Its token works no more")))]
pub(super) async fn remove_share(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    id: web::Path<String>,
) -> Result<HttpResponse, Problem> {
    operations.shares.remove(&actor, &id).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Open a shared report
///
/// It needs no key.
#[utoipa::path(post, path = "/api/v1/shares/open", tag = "shares", request_body = ShareOpening, security(()),
    responses((status = 200, description = "What it is about, and the key that reads it", body = OpenedReport)))]
pub(super) async fn open_share(
    stranger: Stranger,
    operations: web::Data<Operations>,
    Json(ShareOpening { token, password }): Json<ShareOpening>,
) -> Result<HttpResponse, Problem> {
    let Opened { share, link, token } =
        operations.shares.open(token.trim(), password, stranger.address).await?;
    let directory = &operations.links.directory;
    let short_url = link.as_ref().map(|link| directory.short_url(&link.shown_key()));
    let (title, tag) = (link.and_then(|link| link.title), view(directory, share).tag);
    Ok(HttpResponse::Ok().json(OpenedReport { token, short_url, title, tag }))
}

fn view(directory: &Directory, share: Share) -> ShareView {
    let (key, tag) = match share.subject {
        SharedSubject::Link(_, key) => (Some(key), None),
        SharedSubject::Tag(tag) => (None, Some(tag)),
    };
    ShareView {
        id: share.id,
        url: None,
        token: None,
        domain: key.as_ref().map(|key| directory.domain_name(&key.domain).into()),
        code: key.map(|key| key.code),
        tag,
        has_password: share.password_hash.is_some(),
        conversions: share.conversions,
        created_at: share.created_at,
        created_by: share.created_by,
        expires_at: share.expires_at,
    }
}
