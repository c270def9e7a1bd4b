//! `POST /api/v1/images`.

use actix_web::{HttpRequest, HttpResponse, web};
use firn_access::Action;
use firn_api::{Problem, Query, SignedIn};
use serde::Serialize;
use utoipa::ToSchema;

use super::links::OnDomain;
use super::upload::into_memory;
use crate::error::domain_named;
use crate::images::{self, MAX_IMAGE_BYTES, Purpose};
use crate::links::LinkError;
use crate::operations::Operations;

#[derive(Serialize, ToSchema)]
#[schema(as = Image)]
struct ImageView {
    /// For a link's `preview.image`.
    url: String,
}

/// Upload a picture for a preview
///
/// The body is a PNG, JPEG or WebP file of up to 16 MiB. It is stored as a JPEG of up to 1,200 pixels a side, which
/// anyone who knows its URL can fetch.
#[utoipa::path(post, path = "/api/v1/images", tag = "links", params(OnDomain),
    request_body(content((String = "application/octet-stream"))),
    responses((status = 201, description = "Where it is served", body = ImageView)))]
pub(super) async fn upload_image(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    Query(OnDomain { domain }): Query<OnDomain>,
    request: HttpRequest,
    body: web::Payload,
) -> Result<HttpResponse, Problem> {
    let links = &operations.links;
    let domain = domain_named::<LinkError>(
        &links.directory,
        (&actor, Action::WriteLinks),
        "domain",
        domain.as_deref(),
    )
    .await?;
    let file = into_memory(&request, body, MAX_IMAGE_BYTES).await?;
    let name = images::store::<LinkError>(&links.store.registry, &actor, Purpose::Picture, file).await?;
    Ok(HttpResponse::Created().json(ImageView { url: links.directory.image_url(&domain, &name) }))
}
