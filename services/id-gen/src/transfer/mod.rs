//! Import and export.

mod export;
mod import;

use actix_web::web::{self, ServiceConfig};
use utoipa::OpenApi;

#[derive(OpenApi)]
#[openapi(paths(import::import_links, export::export_links))]
struct Routes;

pub(crate) fn routes(routes: &mut ServiceConfig) {
    routes
        .service(web::resource("/import").post(import::import_links))
        .service(web::resource("/export").get(export::export_links));
}

pub(crate) fn openapi() -> utoipa::openapi::OpenApi {
    Routes::openapi()
}
