//! The API's description, and the page that shows it.
//!
//! The description covers analytics too, which this service does not import. So it is served from `openapi.json`,
//! which a test of the `firn` crate derives from the code of both.

use std::sync::Arc;

use actix_web::http::header::{CONTENT_SECURITY_POLICY, ContentType, LOCATION};
use actix_web::web::{self, ServiceConfig};
use actix_web::{HttpRequest, HttpResponse};
use firn_api::Problem;
use utoipa_swagger_ui::Config;

const DESCRIPTION: &str = include_str!("../../openapi.json");

#[expect(clippy::disallowed_methods, reason = "the description needs no key")]
pub(crate) fn routes(routes: &mut ServiceConfig) {
    let description = async || HttpResponse::Ok().content_type(ContentType::json()).body(DESCRIPTION);
    routes
        .service(web::resource("/api/openapi.json").get(description))
        .service(web::scope("/api/docs").default_service(web::get().to(page)));
}

async fn page(request: HttpRequest) -> Result<HttpResponse, Problem> {
    let Some(file) = request.path().strip_prefix("/api/docs/") else {
        // The page names its files relative to itself.
        return Ok(HttpResponse::Found().insert_header((LOCATION, "docs/")).finish());
    };
    // Left to itself, the page would send the description to a validator on the internet.
    let config = Config::from("../openapi.json").validator_url("none").use_base_layout();
    let found =
        utoipa_swagger_ui::serve(file, Arc::new(config)).map_err(|error| Problem::internal(&*error))?;
    let file = found.ok_or_else(|| Problem::not_found("the API docs have no such file"))?;
    let policy = "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'";
    Ok(HttpResponse::Ok()
        .content_type(file.content_type)
        .insert_header((CONTENT_SECURITY_POLICY, policy))
        .body(file.bytes.into_owned()))
}
