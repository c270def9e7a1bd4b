//! `/api/v1/tags`.

use actix_web::{HttpResponse, web};
use firn_api::{Json, Page, Problem, Query, SignedIn};
use firn_core::link::Tag;
use serde::Deserialize;
use utoipa::IntoParams;

use super::paging::Paging;
use crate::operations::Operations;

/// List tags
///
/// A key that is held to some domains sees only the tags of their links.
#[utoipa::path(get, path = "/api/v1/tags", tag = "tags", params(Paging),
    responses((status = 200, description = "A page of tags, by name", body = Page<Tag>)))]
pub(super) async fn list_tags(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    Query(paging): Query<Paging>,
) -> Result<HttpResponse, Problem> {
    let names = operations.tags.list(&actor, paging.after(), paging.wanted()).await?;
    Ok(HttpResponse::Ok()
        .json(Page::cut(names.into_iter().map(|name| Tag { name }), paging.limit, |tag| tag.name.clone())))
}

/// Register a tag
///
/// It is then listed before any link carries it. A link can carry a tag that was never registered.
#[utoipa::path(post, path = "/api/v1/tags", tag = "tags", request_body = Tag,
    responses((status = 201, description = "The tag", body = Tag)))]
pub(super) async fn add_tag(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    Json(tag): Json<Tag>,
) -> Result<HttpResponse, Problem> {
    Ok(HttpResponse::Created().json(operations.tags.register(&actor, &tag.name).await?))
}

/// Remove a tag
///
/// It is taken off every link that carries it. If the call is interrupted, repeat it.
#[utoipa::path(delete, path = "/api/v1/tags/{name}", tag = "tags", params(("name" = String, Path)),
    responses((status = 204, description = "It is removed")))]
pub(super) async fn remove_tag(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    name: web::Path<String>,
) -> Result<HttpResponse, Problem> {
    operations.tags.remove(&actor, &name).await?;
    Ok(HttpResponse::NoContent().finish())
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Named {
    name: String,
}

/// Remove a tag of any name
///
/// A client would tidy a tag such as `..` out of a path.
#[utoipa::path(delete, path = "/api/v1/tags", tag = "tags", params(Named),
    responses((status = 204, description = "It is removed")))]
pub(super) async fn remove_tag_by_query(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    Query(Named { name }): Query<Named>,
) -> Result<HttpResponse, Problem> {
    operations.tags.remove(&actor, &name).await?;
    Ok(HttpResponse::NoContent().finish())
}
