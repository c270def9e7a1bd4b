//! The HTTP servers. The application has no middleware of its own and only literal routes at its root, so even a
//! redirect that has to wait passes through nothing and meets no pattern.

mod accept;
mod connections;
mod plain;
mod protocols;
mod socket;
mod visits;
mod workers;

use std::io;
use std::net::TcpListener;
use std::sync::Arc;
use std::time::Duration;

use actix_service::IntoServiceFactory;
use actix_web::dev::{Server, fn_service};
use actix_web::{App, HttpRequest, HttpResponse, HttpServer, ResponseError, guard, web};
use firn_api::{ApiSettings, OverTls, Problem, no_such_route};
use futures_util::FutureExt;

use self::protocols::{Application, Protocols};
pub use self::visits::Visits;
use self::workers::{Serve, Workers};
use crate::health::Health;
use crate::https::Https;
use crate::telemetry::Telemetry;
use crate::{Context, Service};

/// actix looks at this limit before it reads, so a process that wakes from a pause would blame the visitor for it. The
/// gateway has given up on a visit by then.
const HEAD_WITHIN: Duration = Duration::from_secs(30);
/// A gateway sends this header if it takes a 502 to mean "untouched: try another replica". It cannot retry a request
/// that merely loses its connection, as that one may have been counted.
const MAY_DECLINE: &str = "firn-decline";

pub(crate) fn services(
    listener: TcpListener,
    secure: Option<(Https, TcpListener)>,
    context: &Context,
    services: &[Arc<dyn Service>],
) -> anyhow::Result<Workers> {
    let (settings, has_api) = (&context.settings, services.iter().any(|service| service.has_api()));
    let (https, secure_listener) = secure.unzip();
    let tls = https.as_ref().map(|https| https.certificates.server_config()).transpose()?;
    // The API watches a connection over TLS through a copy of its descriptor.
    let max_connections = connections::limit(if has_api && tls.is_some() { 2 } else { 1 });
    let (shared, services, https) =
        (web::Data::new(context.clone()), services.to_vec(), https.map(web::Data::new));
    let prepare = async move |draining| {
        let protocols = Protocols { keep_alive: shared.settings.keep_alive, has_api, draining };
        let application = |is_secure| application(&shared, &services, https.clone(), is_secure);
        let mut ports = vec![protocols.plain(application(false)).await?];
        if let Some(tls) = tls {
            ports.push(protocols.secure(application(true), tls).await?);
        }
        let serve: Serve = Box::new(move |connection| ports[connection.port](connection));
        Ok(serve)
    };
    let listeners = [listener].into_iter().chain(secure_listener).collect();
    let workers = settings.workers.map_or_else(std::thread::available_parallelism, Ok)?;
    Workers::start(listeners, workers, max_connections, &context.tasks, prepare)
}

fn application(
    context: &web::Data<Context>,
    services: &[Arc<dyn Service>],
    https: Option<web::Data<Https>>,
    is_secure: bool,
) -> impl Application + use<> {
    let api = ApiSettings::new(
        context.auth.clone(),
        context.settings.trusted_proxies.clone(),
        context.settings.cors_origins.clone(),
        services.iter().flat_map(|service| service.quick_paths()).copied().collect(),
    )
    .for_browsers(
        context.directory.public_url().origin().into(),
        services.iter().flat_map(|service| service.open_routes()).collect(),
    );
    let api = firn_api::scope(api, &|routes| services.iter().for_each(|service| service.api(routes)));
    let health = context.health.clone();
    let declines = guard::fn_guard(move |request| {
        health.is_draining() && request.head().headers().contains_key(MAY_DECLINE)
    });
    let visits = services.iter().find_map(|service| service.visits());
    let routes = match https {
        Some(https) if is_secure => App::new().app_data(https).app_data(OverTls),
        Some(https) => App::new().app_data(https).configure(plain::routes),
        None => App::new(),
    };
    let routes = routes
        .app_data(context.clone())
        .service(api)
        .configure(|routes| context.health.routes(routes))
        .service(web::scope("").guard(declines).default_service(web::to(async || decline())))
        .configure(|routes| services.iter().for_each(|service| service.pages(routes)));
    let routes = match visits.clone() {
        Some(visits) => {
            routes.default_service(fn_service(move |request| visits.clone().answer(request).map(Ok)))
        }
        None => routes.default_service(web::to(no_such_route)),
    };
    visits::ahead_of(
        routes.into_factory(),
        visits,
        context.health.clone(),
        !context.settings.keep_alive.is_zero(),
    )
}

/// Holds the port while the services wait for their store and broker.
pub(crate) fn stand_by(listener: TcpListener, health: Arc<Health>) -> io::Result<Server> {
    let starting = async |request: HttpRequest| {
        if request.headers().contains_key(MAY_DECLINE) {
            return decline();
        }
        Problem::unavailable("starting", "Firn is starting; /readyz says what it waits for").error_response()
    };
    let application =
        move || App::new().configure(|routes| health.routes(routes)).default_service(web::to(starting));
    Ok(HttpServer::new(application)
        .workers(1)
        .client_request_timeout(HEAD_WITHIN)
        .keep_alive(None)
        .auto_h2c(false)
        .shutdown_timeout(1)
        .disable_signals()
        .listen(listener)?
        .run())
}

pub(crate) fn ops(listener: TcpListener, health: Arc<Health>, telemetry: Telemetry) -> io::Result<Server> {
    let application = move || {
        App::new().configure(|routes| health.routes(routes)).configure(|routes| telemetry.routes(routes))
    };
    let server = HttpServer::new(application)
        .workers(1)
        .client_request_timeout(HEAD_WITHIN)
        .auto_h2c(false)
        .disable_signals();
    Ok(server.listen(listener)?.run())
}

fn decline() -> HttpResponse {
    HttpResponse::BadGateway().force_close().finish()
}
