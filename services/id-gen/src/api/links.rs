//! The routes for single links.

use actix_web::http::header::{ETAG, IF_MATCH, LOCATION};
use actix_web::{HttpRequest, HttpResponse, HttpResponseBuilder, web};
use firn_api::{Json, Problem, Query, SignedIn};
use firn_core::{Domain, Link};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::{IntoParams, ToSchema};

use super::link_input::{NewLink, condition, editable};
use super::link_view::LinkView;
use crate::dead_links::Finding;
use crate::links::{Condition, Created, LinkFields, LinkName};
use crate::operations::Operations;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct OnDomain {
    /// Without it, the default domain.
    pub domain: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Deletion {
    /// Without it, the default domain.
    domain: Option<String>,
    /// Also frees the code, and erases the link's clicks and history.
    purge: Option<bool>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Showing {
    /// Without it, the default domain.
    domain: Option<String>,
    /// Also shows a link that was deleted and not purged.
    with_deleted: Option<bool>,
}

/// Create a link
#[utoipa::path(post, path = "/api/v1/links", tag = "links", request_body = NewLink,
    params(("Idempotency-Key" = Option<String>, Header, nullable = false, description = "For 24 hours, a repeat with this key gets the first answer")),
    responses((status = 201, description = "The new link", body = LinkView), (status = 200, description = "The link that `reuse` found", body = LinkView)))]
pub(super) async fn create_link(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    request: HttpRequest,
    Json(body): Json<NewLink>,
) -> Result<HttpResponse, Problem> {
    let idempotency_key = request.headers().get("idempotency-key").map(|key| key.as_bytes());
    let mut response = HttpResponse::Created();
    let link = match operations.links.create(&actor, body.read(idempotency_key)?).await? {
        Created::New(link) => link,
        Created::Replayed(link) => {
            response.insert_header(("Idempotent-Replayed", "true"));
            link
        }
        Created::Reused(link) => return answer(HttpResponse::Ok(), &operations, link).await,
    };
    let on_domain = match &link.domain {
        Domain::Default => String::new(),
        Domain::Named(name) => format!("?domain={name}"),
    };
    response.insert_header((LOCATION, format!("/api/v1/links/{}{on_domain}", link.code.as_segment())));
    // A new link has used nothing, and a failed read must not hide that it was made.
    Ok(respond(response, &LinkView::with_warnings(&operations.links, link, 0).await))
}

/// Show a link
#[utoipa::path(get, path = "/api/v1/links/{code}", tag = "links",
    params(("code" = String, Path, description = "A slash in it is `%2F`"), Showing),
    responses((status = 200, description = "The link", body = LinkView)))]
pub(super) async fn get_link(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    code: web::Path<String>,
    Query(Showing { domain, with_deleted }): Query<Showing>,
) -> Result<HttpResponse, Problem> {
    let name = LinkName { domain: domain.as_deref(), code: &code };
    let link = match with_deleted {
        Some(true) => operations.links.get_even_if_deleted(&actor, name).await?,
        _ => operations.links.get(&actor, name).await?,
    };
    answer(HttpResponse::Ok(), &operations, link).await
}

/// Edit a link
#[utoipa::path(patch, path = "/api/v1/links/{code}", tag = "links", request_body = LinkFields,
    params(("code" = String, Path), OnDomain, ("If-Match" = Option<String>, Header, nullable = false, description = "The link's `etag`; 412 if it has changed")),
    responses((status = 200, description = "The link", body = LinkView)))]
pub(super) async fn edit_link(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    request: HttpRequest,
    code: web::Path<String>,
    Query(OnDomain { domain }): Query<OnDomain>,
    Json(body): Json<Map<String, Value>>,
) -> Result<HttpResponse, Problem> {
    let name = LinkName { domain: domain.as_deref(), code: &code };
    let link = operations.links.edit(&actor, name, editable(body)?, if_match(&request)).await?;
    answer(HttpResponse::Ok(), &operations, link).await
}

/// Delete a link
///
/// It answers 410 from then on, and keeps its code unless it is purged.
#[utoipa::path(delete, path = "/api/v1/links/{code}", tag = "links",
    params(("code" = String, Path), Deletion, ("If-Match" = Option<String>, Header, nullable = false)),
    responses((status = 204, description = "It is deleted")))]
pub(super) async fn delete_link(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    request: HttpRequest,
    code: web::Path<String>,
    Query(Deletion { domain, purge }): Query<Deletion>,
) -> Result<HttpResponse, Problem> {
    let name = LinkName { domain: domain.as_deref(), code: &code };
    match purge {
        Some(true) => operations.links.purge(&actor, name, if_match(&request)).await?,
        _ => operations.links.delete(&actor, name, if_match(&request)).await?,
    }
    Ok(HttpResponse::NoContent().finish())
}

/// Restore a deleted link
///
/// It comes back with its codes, clicks and history. One that was purged is gone.
#[utoipa::path(post, path = "/api/v1/links/{code}/restore", tag = "links",
    params(("code" = String, Path), OnDomain, ("If-Match" = Option<String>, Header, nullable = false)),
    responses((status = 200, description = "The link", body = LinkView)))]
pub(super) async fn restore_link(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    request: HttpRequest,
    code: web::Path<String>,
    Query(OnDomain { domain }): Query<OnDomain>,
) -> Result<HttpResponse, Problem> {
    let name = LinkName { domain: domain.as_deref(), code: &code };
    let link = operations.links.restore(&actor, name, if_match(&request)).await?;
    answer(HttpResponse::Ok(), &operations, link).await
}

#[derive(Serialize, ToSchema)]
pub(super) struct DestinationChecks {
    /// A template, a blocked host and a link on this server are not asked.
    results: Vec<Finding>,
}

/// Check a link's destinations now
///
/// It needs `--check-destinations`. The link is marked, or its mark is cleared, and it goes on redirecting either way.
#[utoipa::path(post, path = "/api/v1/links/{code}/check", tag = "links", params(("code" = String, Path), OnDomain),
    responses((status = 200, description = "What each destination answered", body = DestinationChecks)))]
pub(super) async fn check_link(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    code: web::Path<String>,
    Query(OnDomain { domain }): Query<OnDomain>,
) -> Result<web::Json<DestinationChecks>, Problem> {
    let name = LinkName { domain: domain.as_deref(), code: &code };
    Ok(web::Json(DestinationChecks { results: operations.dead_links.check(&actor, name).await? }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Move {
    workspace: String,
}

/// Move a link to another workspace
///
/// The caller must be an admin of both. The link keeps its code, history and statistics. Its clicks so far stay in the
/// totals of the workspace that it leaves.
#[utoipa::path(post, path = "/api/v1/links/{code}/move", tag = "links", request_body = Move,
    params(("code" = String, Path), OnDomain, ("If-Match" = Option<String>, Header, nullable = false)),
    responses((status = 200, description = "The link", body = LinkView)))]
pub(super) async fn move_link(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    request: HttpRequest,
    code: web::Path<String>,
    Query(OnDomain { domain }): Query<OnDomain>,
    Json(Move { workspace }): Json<Move>,
) -> Result<HttpResponse, Problem> {
    let workspace = workspace.parse().map_err(|error| Problem::invalid("workspace", error))?;
    let there = operations.keys.auth.sign_ins().enter(&actor, &workspace).await?;
    let name = LinkName { domain: domain.as_deref(), code: &code };
    let link = operations.links.move_to(&actor, name, there, if_match(&request)).await?;
    answer(HttpResponse::Ok(), &operations, link).await
}

pub(super) fn if_match(request: &HttpRequest) -> Condition<'_> {
    // A value that is not text fits no link.
    condition(request.headers().get(IF_MATCH).map(|value| value.to_str().unwrap_or_default()))
}

pub(super) async fn answer(
    response: HttpResponseBuilder,
    operations: &Operations,
    link: Link,
) -> Result<HttpResponse, Problem> {
    Ok(respond(response, &LinkView::read(&operations.links, link).await?))
}

fn respond(mut response: HttpResponseBuilder, view: &LinkView) -> HttpResponse {
    response.insert_header((ETAG, view.etag.as_str())).json(view)
}
