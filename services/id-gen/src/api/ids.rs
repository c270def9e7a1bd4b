//! `/api/v1/ids`.

use actix_web::http::Method;
use actix_web::web::{self, Data, Path};
use firn_access::Action;
use firn_api::{Json, Problem, Routes, SignedIn};
use firn_core::Id;
use firn_core::snowflake::{Parts, parse_id};
use serde::{Deserialize, Serialize};
use utoipa::openapi::RefOr;
use utoipa::{OpenApi, ToSchema};

use super::workers;
use crate::ids::desk::Desk;

pub(crate) fn routes() -> Routes {
    Routes::default()
        .route(Method::POST, "/ids", Action::MintIds, mint)
        .route(Method::GET, "/ids/{id}", Action::DecodeIds, decode)
        .route(Method::GET, "/workers", Action::ReadWorkers, workers::list)
}

pub fn openapi() -> utoipa::openapi::OpenApi {
    #[derive(OpenApi)]
    #[openapi(paths(mint, decode, workers::list))]
    struct Description;
    let mut description = Description::openapi();
    // No body mints one ID.
    let minting = description.paths.paths.get_mut("/api/v1/ids").and_then(|path| path.post.as_mut());
    if let Some(RefOr::T(body)) = minting.and_then(|operation| operation.request_body.as_mut()) {
        body.required = None;
    }
    description
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct MintRequest {
    /// How many IDs to mint. The default is 1.
    #[schema(minimum = 1, maximum = 10_000)]
    count: Option<i64>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = MintedIds)]
pub struct Minted {
    /// In rising order.
    pub ids: Vec<Id>,
}

/// Mint IDs
///
/// Needs the `write` scope.
#[utoipa::path(
    post,
    path = "/api/v1/ids",
    operation_id = "mint_ids",
    tag = "IDs",
    request_body = MintRequest,
    responses((status = 200, description = "IDs that were never issued before", body = Minted)),
)]
async fn mint(
    SignedIn(actor): SignedIn,
    desk: Data<Desk>,
    Json(request): Json<MintRequest>,
) -> Result<web::Json<Minted>, Problem> {
    Ok(web::Json(Minted { ids: desk.mint(&actor, request.count.unwrap_or(1)).await? }))
}

/// Take an ID apart
///
/// By this server's epoch and split. It does not say whether the ID was ever issued.
#[utoipa::path(
    get,
    path = "/api/v1/ids/{id}",
    operation_id = "decode_id",
    tag = "IDs",
    params(("id" = String, Path, description = "In decimal, or in Base62 if it is not all digits", example = "104148763141017605")),
    responses((status = 200, description = "What the ID says", body = Parts)),
)]
async fn decode(
    SignedIn(actor): SignedIn,
    desk: Data<Desk>,
    id: Path<String>,
) -> Result<web::Json<Parts>, Problem> {
    let id = parse_id(&id).map_err(|cause| Problem::invalid("id", cause))?;
    Ok(web::Json(desk.decode(&actor, id)?))
}
