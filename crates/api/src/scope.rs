//! `/api/v1`, and what every request passes on its way to a route.

use std::sync::Arc;

use actix_cors::Cors;
use actix_web::dev::{HttpServiceFactory, ServiceResponse};
use actix_web::http::header::{
    ALLOW, CACHE_CONTROL, ETAG, HeaderName, LOCATION, RETRY_AFTER, X_CONTENT_TYPE_OPTIONS,
};
use actix_web::http::{Method, StatusCode};
use actix_web::middleware::{Condition, DefaultHeaders, ErrorHandlerResponse, ErrorHandlers, from_fn};
use actix_web::web::{self, ServiceConfig};
use actix_web::{HttpRequest, HttpResponse, ResponseError};

use crate::auth::{self, Authenticator};
use crate::observe::observe_request;
use crate::proxies::Proxies;
use crate::{Problem, admission};

pub struct ApiSettings {
    pub(crate) auth: Arc<Authenticator>,
    pub(crate) proxies: Proxies,
    cors_origins: Vec<String>,
    quick_paths: Vec<&'static str>,
    /// The scheme, host and port of the public URL.
    pub(crate) public_origin: String,
    pub(crate) open_routes: Vec<(Method, &'static str)>,
}

impl ApiSettings {
    /// `quick_paths` are those whose requests wait for no store, whatever their method.
    pub fn new(
        auth: Arc<Authenticator>,
        proxies: Proxies,
        cors_origins: Vec<String>,
        quick_paths: Vec<&'static str>,
    ) -> Self {
        Self {
            auth,
            proxies,
            cors_origins,
            quick_paths,
            public_origin: String::new(),
            open_routes: Vec::new(),
        }
    }

    /// `open_routes` need no key.
    pub fn for_browsers(self, public_origin: String, open_routes: Vec<(Method, &'static str)>) -> Self {
        Self { public_origin, open_routes, ..self }
    }
}

/// The last wrapper sees a request first.
pub fn scope(api: ApiSettings, routes: &dyn Fn(&mut ServiceConfig)) -> impl HttpServiceFactory + use<> {
    let (origins, quick_paths) = (api.cors_origins.clone(), api.quick_paths.clone());
    web::scope("/api/v1")
        .app_data(web::Data::new(api))
        .configure(routes)
        .default_service(web::to(no_such_route))
        .wrap(ErrorHandlers::new().handler(StatusCode::METHOD_NOT_ALLOWED, no_such_method))
        .wrap(from_fn(move |request, next| admission::admit(&quick_paths, request, next)))
        .wrap(from_fn(auth::require_key))
        .wrap(private_answers())
        .wrap(Condition::new(!origins.is_empty(), cors(&origins)))
        .wrap(from_fn(observe_request))
}

pub(crate) fn private_answers() -> DefaultHeaders {
    DefaultHeaders::new().add((CACHE_CONTROL, "no-store")).add((X_CONTENT_TYPE_OPTIONS, "nosniff"))
}

pub(crate) fn cors(origins: &[String]) -> Cors {
    let cors = Cors::default()
        .allow_any_method()
        .allow_any_header()
        .expose_headers([ETAG, LOCATION, RETRY_AFTER])
        .expose_headers(["firn-covers-from", "firn-stale-regions"].map(HeaderName::from_static))
        .max_age(3600);
    if origins.iter().any(|origin| origin == "*") {
        cors.allow_any_origin()
    } else {
        origins.iter().fold(cors, |cors, origin| cors.allowed_origin(origin))
    }
}

pub async fn no_such_route(request: HttpRequest) -> HttpResponse {
    Problem::not_found(format!("there is no route {}; /api/docs lists them", request.path())).error_response()
}

fn no_such_method<B>(refusal: ServiceResponse<B>) -> actix_web::Result<ErrorHandlerResponse<B>> {
    let detail = format!("this route does not answer {}", refusal.request().method());
    let mut response =
        Problem::new(StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed", detail).error_response();
    if let Some(allowed) = refusal.headers().get(ALLOW) {
        response.headers_mut().insert(ALLOW, allowed.clone());
    }
    Ok(ErrorHandlerResponse::Response(refusal.into_response(response).map_into_right_body()))
}
