//! The plain port of a server that has HTTPS. It answers short links in one hop, proves names to the certificate
//! authority, and sends the API and the dashboard to HTTPS.

use actix_web::http::header::LOCATION;
use actix_web::web::{self, ServiceConfig};
use actix_web::{HttpRequest, HttpResponse};
use firn_api::Problem;
use firn_core::domain::HostName;

use crate::Context;
use crate::https::Https;

const CHALLENGES: &str = "/.well-known/acme-challenge";

/// They must come before the routes that they hide.
pub(super) fn routes(routes: &mut ServiceConfig) {
    routes.service(web::scope(CHALLENGES).default_service(web::to(prove)));
    for path in ["/api", "/app"] {
        routes.service(web::scope(path).default_service(web::to(send_to_https)));
    }
}

/// 308 keeps the method and the body.
async fn send_to_https(context: web::Data<Context>, request: HttpRequest) -> HttpResponse {
    let rest = request.uri().path_and_query().map_or("/", |rest| rest.as_str());
    let location = format!("{}{rest}", context.directory.public_url().origin());
    HttpResponse::PermanentRedirect().insert_header((LOCATION, location)).finish()
}

async fn prove(https: web::Data<Https>, request: HttpRequest) -> Result<HttpResponse, Problem> {
    let token = request.path().rsplit('/').next().unwrap_or_default();
    let name = firn_api::authority_of(&request).and_then(|host| host.parse::<HostName>().ok());
    let proof = match https.acme.as_ref().zip(name) {
        Some((acme, name)) => acme.proof(name.as_str(), token).await?,
        None => None,
    };
    let proof = proof.ok_or_else(|| Problem::not_found("this server has not asked for that certificate"))?;
    Ok(HttpResponse::Ok().content_type("application/octet-stream").body(proof))
}
