//! A service's table of routes. A route cannot be added without the action that its caller must be allowed.

use actix_web::body::BoxBody;
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::http::Method;
use actix_web::middleware::{Next, from_fn};
use actix_web::web::{self, ServiceConfig};
use actix_web::{FromRequest, Handler, Responder, Route};
use firn_access::{Action, Resource};

use crate::auth::Caller;

#[derive(Default)]
#[must_use]
pub struct Routes(Vec<(&'static str, Route)>, Vec<(Method, &'static str)>);

impl Routes {
    /// `path` is below `/api/v1`. A caller who may not do `action` at all is refused before the request is read. The
    /// operation asks again, about the link or domain that the request names.
    pub fn route<Args: FromRequest + 'static>(
        mut self,
        method: Method,
        path: &'static str,
        action: Action,
        handler: impl Handler<Args, Output: Responder + 'static>,
    ) -> Self {
        self.0.push((path, guarded(web::method(method).to(handler), action)));
        self
    }

    /// A route that needs no key. Its path has no pattern, and its service must answer with [`Routes::open_ones`].
    pub fn open<Args: FromRequest + 'static>(
        mut self,
        method: Method,
        path: &'static str,
        handler: impl Handler<Args, Output: Responder + 'static>,
    ) -> Self {
        self.0.push((path, web::method(method.clone()).to(handler)));
        self.1.push((method, path));
        self
    }

    pub fn open_ones(self) -> Vec<(Method, &'static str)> {
        self.1
    }

    /// The routes of one path share a resource, which answers any other method with 405.
    #[expect(clippy::disallowed_methods, reason = "every route here is guarded, or was declared open")]
    pub fn mount(mut self, config: &mut ServiceConfig) {
        while let Some(&(path, _)) = self.0.first() {
            let routes = self.0.extract_if(.., |(other, _)| *other == path);
            config.service(routes.fold(web::resource(path), |resource, (_, route)| resource.route(route)));
        }
    }
}

fn guarded(route: Route, action: Action) -> Route {
    route.wrap(from_fn(move |request: ServiceRequest, next: Next<BoxBody>| async move {
        match Caller::of(request.request()).and_then(|caller| Ok(caller.0.may(action, Resource::Any)?)) {
            Ok(()) => next.call(request).await,
            Err(problem) => Ok::<ServiceResponse, _>(request.error_response(problem)),
        }
    }))
}
