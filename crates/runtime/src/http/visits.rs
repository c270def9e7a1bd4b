//! The requests that no route takes. Most can be answered from their head alone, and those never enter the router.

use std::future::ready;
use std::rc::Rc;
use std::sync::Arc;

use actix_http::Request;
use actix_service::{Service, ServiceFactory, apply_fn_factory};
use actix_web::dev::{AppConfig, RequestHead, ServiceRequest, ServiceResponse};
use actix_web::{Error, HttpResponse};
use futures_util::TryFutureExt;
use futures_util::future::{Either, LocalBoxFuture};

use crate::health::Health;

/// One HTTP worker's answers to visitors.
pub trait Visits {
    /// It sees every request before any route does, so it must leave their paths alone.
    fn answer_at_once(&self, request: &RequestHead) -> Option<HttpResponse>;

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
) -> impl ServiceFactory<Request, Config = AppConfig, Response = HttpResponse, Error = Error, InitError = ()>
{
    apply_fn_factory(routes, move |request: Request, routes| {
        // While the server drains, a route may decline the request.
        let visits = visits.as_ref().filter(|_| !health.is_draining());
        match visits.and_then(|visits| visits.answer_at_once(request.head())) {
            Some(response) => Either::Left(ready(Ok(response))),
            None => Either::Right(routes.call(request).map_ok(HttpResponse::from)),
        }
    })
}
