//! HTTP/1 on a plain connection, and HTTP/1 or HTTP/2 over TLS.

use std::time::Duration;

use actix_http::{HttpService, HttpServiceBuilder, Request, TlsAcceptorConfig};
use actix_service::{Service, ServiceFactory, map_config};
use actix_tls::accept::rustls_0_23::TlsStream;
use actix_web::dev::AppConfig;
use actix_web::{Error, HttpResponse};
use anyhow::{Result, anyhow};
use firn_api::admission;
use futures_util::FutureExt;
use tokio::net::TcpStream;
use tokio_util::sync::CancellationToken;

use super::HEAD_WITHIN;
use super::socket::Socket;
use super::workers::Serve;

/// How long a client that is refused in the middle of its upload has to read the answer.
const DISCONNECT_WITHIN: Duration = Duration::from_secs(1);
/// Long enough for a phone with a weak signal.
const HANDSHAKE_WITHIN: Duration = Duration::from_secs(10);
/// HTTP/2 has no limits of its own. The second is that of HTTP/1.
const H2_STREAMS: u32 = 128;
const H2_HEAD_BYTES: u32 = 128 << 10;

pub(super) trait Application:
    ServiceFactory<Request, Config = AppConfig, Response = HttpResponse, Error = Error, InitError = ()> + 'static
{
}

impl<T> Application for T where
    T: ServiceFactory<Request, Config = AppConfig, Response = HttpResponse, Error = Error, InitError = ()>
        + 'static
{
}

/// For one worker.
pub(super) struct Protocols {
    pub keep_alive: Duration,
    /// Only the API asks whether a client has hung up.
    pub has_api: bool,
    pub draining: CancellationToken,
}

impl Protocols {
    pub async fn plain(&self, application: impl Application) -> Result<Serve> {
        let builder = self.builder().on_connect_ext(Socket::note);
        let factory = builder.h1(map_config(application, |()| AppConfig::default()));
        let service = factory.new_service(()).await.map_err(|()| anyhow!("cannot set up the routes"))?;
        Ok(Box::new(move |connection| {
            service.call((Socket::new(connection.socket), Some(connection.peer))).map(drop).boxed_local()
        }))
    }

    pub async fn secure(&self, application: impl Application, tls: rustls::ServerConfig) -> Result<Serve> {
        let builder =
            self.builder().h2_max_concurrent_streams(H2_STREAMS).h2_max_header_list_size(H2_HEAD_BYTES);
        let builder = match self.has_api {
            true => builder.on_connect_ext(|secure: &TlsStream<TcpStream>, data| {
                admission::note_socket(secure.get_ref().0, data);
            }),
            false => builder,
        };
        let factory = builder
            .finish(map_config(application, |()| AppConfig::default()))
            .rustls_0_23_with_config(tls, TlsAcceptorConfig::default().handshake_timeout(HANDSHAKE_WITHIN));
        let service = factory.new_service(()).await.map_err(|()| anyhow!("cannot set up the routes"))?;
        // It is never asked whether it is ready, which would let a few idle handshakes shut every visitor out.
        Ok(Box::new(move |connection| match TcpStream::from_std(connection.socket.into()) {
            Ok(stream) => service.call(stream).map(drop).boxed_local(),
            Err(_) => async {}.boxed_local(),
        }))
    }

    fn builder<T, S>(&self) -> HttpServiceBuilder<T, S>
    where
        S: ServiceFactory<Request, Config = (), Response = HttpResponse, Error = Error, InitError = ()>
            + 'static,
    {
        let draining = self.draining.clone();
        HttpService::build()
            .keep_alive(self.keep_alive)
            .client_request_timeout(HEAD_WITHIN)
            .client_disconnect_timeout(DISCONNECT_WITHIN)
            .graceful_shutdown_signal(move || draining.clone().cancelled_owned())
    }
}
