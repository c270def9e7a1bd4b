//! `/api/v1/links/{code}/aliases`.

use actix_web::{HttpRequest, HttpResponse, web};
use firn_api::{Json, Problem, Query, SignedIn};
use firn_core::Code;
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use super::link_view::LinkView;
use super::links::{OnDomain, answer, if_match};
use crate::links::LinkName;
use crate::operations::Operations;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewAlias {
    code: Code,
    /// Makes it the link's `code`. The one that was shown goes on working.
    primary: Option<bool>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Removal {
    /// Without it, the default domain.
    domain: Option<String>,
    /// Also frees the code for other links.
    purge: Option<bool>,
}

/// Give a link a further code
///
/// All of a link's codes share its ID, click limit and statistics. With a code that it has already, `primary` chooses
/// which one is shown.
#[utoipa::path(post, path = "/api/v1/links/{code}/aliases", tag = "links", request_body = NewAlias,
    params(("code" = String, Path), OnDomain, ("If-Match" = Option<String>, Header, nullable = false)),
    responses((status = 201, description = "The link", body = LinkView)))]
pub(super) async fn add_alias(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    request: HttpRequest,
    code: web::Path<String>,
    Query(OnDomain { domain }): Query<OnDomain>,
    Json(alias): Json<NewAlias>,
) -> Result<HttpResponse, Problem> {
    let (name, alias) =
        (LinkName { domain: domain.as_deref(), code: &code }, (&alias.code, alias.primary == Some(true)));
    let link = operations.links.add_alias(&actor, name, alias, if_match(&request)).await?;
    answer(HttpResponse::Created(), &operations, link).await
}

/// Take a further code off a link
///
/// That code answers 410 from then on, and no other link can have it unless it is purged.
#[utoipa::path(delete, path = "/api/v1/links/{code}/aliases/{alias}", tag = "links",
    params(("code" = String, Path), ("alias" = String, Path), Removal, ("If-Match" = Option<String>, Header, nullable = false)),
    responses((status = 200, description = "The link", body = LinkView)))]
pub(super) async fn remove_alias(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    request: HttpRequest,
    path: web::Path<(String, String)>,
    Query(Removal { domain, purge }): Query<Removal>,
) -> Result<HttpResponse, Problem> {
    let (name, alias) =
        (LinkName { domain: domain.as_deref(), code: &path.0 }, (path.1.as_str(), purge == Some(true)));
    let link = operations.links.remove_alias(&actor, name, alias, if_match(&request)).await?;
    answer(HttpResponse::Ok(), &operations, link).await
}
