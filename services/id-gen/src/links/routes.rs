//! The routes for single links.

use actix_web::http::header::{ETAG, IF_MATCH, LOCATION};
use actix_web::web::{self, ServiceConfig};
use actix_web::{HttpRequest, HttpResponse, HttpResponseBuilder};
use firn_core::{Domain, Link};
use firn_runtime::Problem;
use firn_runtime::api::{Json, Query};
use firn_runtime::auth::{Reader, Writer};
use serde::Deserialize;
use serde_json::{Map, Value};
use utoipa::{IntoParams, OpenApi};

use super::change::Precondition;
use super::create::{Created, NewLink};
use super::fields::editable;
use super::view::LinkView;
use super::{LinkFields, Links, bulk, history, list, qr};

#[derive(OpenApi)]
#[openapi(paths(
    create_link,
    list::list_links,
    get_link,
    edit_link,
    delete_link,
    history::link_history,
    qr::link_qr,
    bulk::bulk
))]
pub(crate) struct Routes;

pub(crate) fn routes(routes: &mut ServiceConfig) {
    routes
        .service(web::resource("/links").post(create_link).get(list::list_links))
        .service(web::resource("/links/{code}").get(get_link).patch(edit_link).delete(delete_link))
        .service(web::resource("/links/{code}/history").get(history::link_history))
        .service(web::resource("/links/{code}/qr").get(qr::link_qr))
        .service(web::resource("/bulk").post(bulk::bulk));
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct OnDomain {
    /// Without it, the default domain.
    domain: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Deletion {
    /// Without it, the default domain.
    domain: Option<String>,
    /// Also frees the code, and erases the link's clicks and history.
    purge: Option<bool>,
}

/// Create a link
#[utoipa::path(post, path = "/api/v1/links", tag = "links", request_body = NewLink,
    params(("Idempotency-Key" = Option<String>, Header, nullable = false, description = "For 24 hours, a repeat with this key gets the first answer")),
    responses((status = 201, description = "The new link", body = LinkView), (status = 200, description = "The link that `reuse` found", body = LinkView)))]
async fn create_link(
    Writer(caller): Writer,
    links: web::Data<Links>,
    request: HttpRequest,
    Json(body): Json<NewLink>,
) -> Result<HttpResponse, Problem> {
    let idempotency_key = request.headers().get("idempotency-key").map(|key| key.as_bytes());
    let mut response = HttpResponse::Created();
    let link = match links.create(&caller, body, idempotency_key).await? {
        Created::New(link) => link,
        Created::Replayed(link) => {
            response.insert_header(("Idempotent-Replayed", "true"));
            link
        }
        Created::Reused(link) => return answer(HttpResponse::Ok(), &links, link).await,
    };
    let on_domain = match &link.domain {
        Domain::Default => String::new(),
        Domain::Named(name) => format!("?domain={name}"),
    };
    response.insert_header((LOCATION, format!("/api/v1/links/{}{on_domain}", link.code.as_segment())));
    // A new link has used nothing, and a failed read must not hide that it was made.
    Ok(respond(response, &links.view_with(link, 0)))
}

/// Show a link
#[utoipa::path(get, path = "/api/v1/links/{code}", tag = "links",
    params(("code" = String, Path, description = "A slash in it is `%2F`"), OnDomain),
    responses((status = 200, description = "The link", body = LinkView)))]
async fn get_link(
    Reader(caller): Reader,
    links: web::Data<Links>,
    code: web::Path<String>,
    Query(OnDomain { domain }): Query<OnDomain>,
) -> Result<HttpResponse, Problem> {
    let link = links.live(&links.key(&caller, domain.as_deref(), &code).await?).await?;
    answer(HttpResponse::Ok(), &links, link).await
}

/// Edit a link
#[utoipa::path(patch, path = "/api/v1/links/{code}", tag = "links", request_body = LinkFields,
    params(("code" = String, Path), OnDomain, ("If-Match" = Option<String>, Header, nullable = false, description = "The link's `etag`; 412 if it has changed")),
    responses((status = 200, description = "The link", body = LinkView)))]
async fn edit_link(
    Writer(caller): Writer,
    links: web::Data<Links>,
    request: HttpRequest,
    code: web::Path<String>,
    Query(OnDomain { domain }): Query<OnDomain>,
    Json(body): Json<Map<String, Value>>,
) -> Result<HttpResponse, Problem> {
    let key = links.key(&caller, domain.as_deref(), &code).await?;
    let link = links.edit(&caller, &key, editable(body)?, precondition(&request)).await?;
    answer(HttpResponse::Ok(), &links, link).await
}

/// Delete a link
///
/// It answers 410 from then on, and keeps its code unless it is purged.
#[utoipa::path(delete, path = "/api/v1/links/{code}", tag = "links",
    params(("code" = String, Path), Deletion, ("If-Match" = Option<String>, Header, nullable = false)),
    responses((status = 204, description = "It is deleted")))]
async fn delete_link(
    Writer(caller): Writer,
    links: web::Data<Links>,
    request: HttpRequest,
    code: web::Path<String>,
    Query(Deletion { domain, purge }): Query<Deletion>,
) -> Result<HttpResponse, Problem> {
    let key = links.key(&caller, domain.as_deref(), &code).await?;
    links.remove(&caller, &key, purge == Some(true), precondition(&request)).await?;
    Ok(HttpResponse::NoContent().finish())
}

fn precondition(request: &HttpRequest) -> Precondition<'_> {
    // A value that is not text fits no link.
    Precondition(request.headers().get(IF_MATCH).map(|value| value.to_str().unwrap_or_default()))
}

async fn answer(response: HttpResponseBuilder, links: &Links, link: Link) -> Result<HttpResponse, Problem> {
    Ok(respond(response, &links.view(link).await?))
}

fn respond(mut response: HttpResponseBuilder, view: &LinkView) -> HttpResponse {
    response.insert_header((ETAG, view.etag.as_str())).json(view)
}
