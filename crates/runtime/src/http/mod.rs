//! The HTTP servers. The application has no middleware of its own and only literal routes at its root, so even a
//! redirect that has to wait passes through nothing and meets no pattern.

mod connections;
mod plain;
mod visits;

use std::any::Any;
use std::io;
use std::net::TcpListener;
use std::sync::Arc;
use std::time::Duration;

use actix_http::Request;
use actix_service::{IntoServiceFactory, ServiceFactory, fn_factory_with_config};
use actix_tls::accept::rustls_0_23::TlsStream;
use actix_web::dev::{AppConfig, Extensions, Server, fn_service};
use actix_web::{App, Error, HttpRequest, HttpResponse, HttpServer, ResponseError, guard, web};
use firn_api::{ApiSettings, Problem, admission, no_such_route};
use futures_util::FutureExt;
use tokio::net::TcpStream;

pub use self::visits::Visits;
use crate::health::Health;
use crate::https::Https;
use crate::telemetry::Telemetry;
use crate::{Context, Service};

const DRAIN_SECONDS: u64 = 15;
/// actix looks at this limit before it reads, so a process that wakes from a pause would blame the visitor for it. The
/// gateway has given up on a visit by then.
const HEAD_WITHIN: Duration = Duration::from_secs(30);
/// Long enough for a phone with a weak signal.
const HANDSHAKE_WITHIN: Duration = Duration::from_secs(10);
/// For each worker. With actix's 256, a few idle connections would shut every visitor out.
const HANDSHAKES_AT_ONCE: usize = 8192;
/// HTTP/2 has no limits of its own. The second is that of HTTP/1.
const H2_STREAMS: u32 = 128;
const H2_HEAD_BYTES: u32 = 128 << 10;
/// A gateway sends this header if it takes a 502 to mean "untouched: try another replica". It cannot retry a request
/// that merely loses its connection, as that one may have been counted.
const MAY_DECLINE: &str = "firn-decline";

pub(crate) fn services(
    listener: TcpListener,
    secure: Option<(Https, TcpListener)>,
    context: &Context,
    services: &[Arc<dyn Service>],
) -> anyhow::Result<Server> {
    let (settings, has_api) = (context.settings.clone(), services.iter().any(|service| service.has_api()));
    let (context, services) = (web::Data::new(context.clone()), services.to_vec());
    let https = secure.as_ref().map(|(https, _)| web::Data::new(https.clone()));
    let for_each_port = move || {
        let (context, services, https) = (context.clone(), services.clone(), https.clone());
        fn_factory_with_config(move |port: AppConfig| {
            application(&context, &services, https.clone(), port.secure()).new_service(port)
        })
    };
    let workers = settings.workers.map_or_else(std::thread::available_parallelism, Ok)?;
    let server = HttpServer::new(for_each_port)
        .workers(workers.get())
        .max_connections(connections::for_each(workers, if has_api { 2 } else { 1 }))
        .client_request_timeout(HEAD_WITHIN)
        .keep_alive(settings.keep_alive)
        .shutdown_timeout(DRAIN_SECONDS)
        .auto_h2c(false)
        .h2_max_concurrent_streams(H2_STREAMS)
        .h2_max_header_list_size(H2_HEAD_BYTES)
        .tls_handshake_timeout(HANDSHAKE_WITHIN)
        .max_connection_rate(HANDSHAKES_AT_ONCE)
        .disable_signals();
    let mut server = if has_api { server.on_connect(note_socket) } else { server };
    if let Some((https, listener)) = secure {
        server = server.listen_rustls_0_23(listener, https.certificates.server_config()?)?;
    }
    Ok(server.listen(listener)?.run())
}

fn application(
    context: &web::Data<Context>,
    services: &[Arc<dyn Service>],
    https: Option<web::Data<Https>>,
    is_secure: bool,
) -> impl ServiceFactory<Request, Config = AppConfig, Response = HttpResponse, Error = Error, InitError = ()> + use<>
{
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
        Some(https) if is_secure => App::new().app_data(https),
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
    visits::ahead_of(routes.into_factory(), visits, context.health.clone())
}

fn note_socket(connection: &dyn Any, data: &mut Extensions) {
    match connection.downcast_ref::<TlsStream<TcpStream>>() {
        Some(secure) => admission::note_socket(secure.get_ref().0, data),
        None => admission::note_socket(connection, data),
    }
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
