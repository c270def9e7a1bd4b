//! Import and export.

pub fn routes(_routes: &mut actix_web::web::ServiceConfig) {}

pub fn openapi() -> utoipa::openapi::OpenApi {
    utoipa::openapi::OpenApi::default()
}
