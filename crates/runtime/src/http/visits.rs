//! The requests that no route takes. Most can be answered from their head alone, and those never enter the router.

use std::future::ready;
use std::rc::Rc;
use std::sync::Arc;

use actix_http::Request;
use actix_service::{Service, ServiceFactory, apply_fn_factory};
use actix_web::dev::{AppConfig, Payload, RequestHead, ServiceRequest, ServiceResponse};
use actix_web::http::ConnectionType;
use actix_web::{Error, HttpResponse};
use futures_util::future::{Either, LocalBoxFuture};
use futures_util::{FutureExt, TryFutureExt};

use super::socket::Socket;
use crate::health::Health;

/// One HTTP worker's answers to visitors.
pub trait Visits {
    /// It sees every request before any route does, so it must leave their paths alone.
    fn answer_at_once(&self, request: &RequestHead) -> Option<HttpResponse>;

    /// Takes a request that has to wait, if no route could be meant by its path.
    fn answer_past_routes(
        self: Rc<Self>,
        request: Request,
    ) -> Result<LocalBoxFuture<'static, HttpResponse>, Request> {
        Err(request)
    }

    fn answer(self: Rc<Self>, request: ServiceRequest) -> LocalBoxFuture<'static, ServiceResponse>;
}

pub(super) fn ahead_of(
    routes: impl ServiceFactory<
        Request,
        Config = AppConfig,
        Response = ServiceResponse,
        Error = Error,
        InitError = (),
    >,
    visits: Option<Rc<dyn Visits>>,
    health: Arc<Health>,
    keeps_connections: bool,
) -> impl ServiceFactory<Request, Config = AppConfig, Response = HttpResponse, Error = Error, InitError = ()>
{
    apply_fn_factory(routes, move |mut request: Request, routes| {
        // While the server drains, a route may decline the request.
        let unanswered = match visits.as_ref().filter(|_| !health.is_draining()) {
            Some(visits) => match visits.answer_at_once(request.head()) {
                Some(response) => {
                    let closes =
                        !keeps_connections || request.head().connection_type() == ConnectionType::Close;
                    if closes && matches!(request.payload(), Payload::None) {
                        Socket::closes_after(&request);
                    }
                    return Either::Left(ready(Ok(response)));
                }
                None => visits.clone().answer_past_routes(request),
            },
            None => Err(request),
        };
        Either::Right(match unanswered {
            Ok(answering) => Either::Left(answering.map(Ok)),
            Err(request) => Either::Right(routes.call(request).map_ok(HttpResponse::from)),
        })
    })
}
