//! Signing in with `Authorization: Bearer`, or with a session's cookie. Below `/api/v1`, only the routes that are
//! declared open are reached without one of them.

pub mod browser;
mod caller;

use std::future::{Ready, ready};
use std::net::IpAddr;

use actix_web::body::MessageBody;
use actix_web::dev::{Payload, ServiceRequest, ServiceResponse};
use actix_web::http::Method;
use actix_web::http::header::AUTHORIZATION;
use actix_web::middleware::Next;
use actix_web::{FromRequest, HttpMessage, HttpRequest, web};
pub use caller::{Admin, Caller, Reader, Writer};
use firn_access::{Action, Actor, Resource, SignIn};

use crate::{ApiSettings, Problem};

pub const WORKSPACE_HEADER: &str = "firn-workspace";

/// Who is calling, as a handler's first argument.
pub struct SignedIn(pub Actor);

impl FromRequest for SignedIn {
    type Error = Problem;
    type Future = Ready<Result<Self, Problem>>;
    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(Caller::of(request).map(|caller| Self(caller.0)))
    }
}

/// Who calls an open route.
#[derive(Clone)]
pub struct Stranger {
    pub address: Option<IpAddr>,
    /// If their cookie holds a session.
    pub actor: Option<Actor>,
}

impl FromRequest for Stranger {
    type Error = Problem;
    type Future = Ready<Result<Self, Problem>>;
    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(request.extensions().get().cloned().ok_or_else(|| Problem::not_found("this route is not open")))
    }
}

/// Reads the `Authorization` header, of HTTP or of gRPC.
pub struct Authenticator(SignIn);

impl Authenticator {
    pub fn new(sign_in: SignIn) -> Self {
        Self(sign_in)
    }

    pub fn set_admin_key(&self, secret: &str) {
        self.0.set_admin_key(secret);
    }

    pub fn sign_ins(&self) -> &SignIn {
        &self.0
    }

    /// `authorization` is the header's whole value. It counts against the key's rate limit.
    pub async fn authenticate(
        &self,
        authorization: Option<&[u8]>,
        client: Option<IpAddr>,
    ) -> Result<Caller, Problem> {
        let actor = self.sign_in(authorization, client).await?;
        self.0.count_request(&actor)?;
        Ok(Caller(actor))
    }

    async fn sign_in(&self, authorization: Option<&[u8]>, client: Option<IpAddr>) -> Result<Actor, Problem> {
        let secret = authorization
            .and_then(|value| str::from_utf8(value).ok()?.trim().split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .map(|(_, secret)| secret.trim())
            .ok_or_else(|| {
                Problem::unauthorized("missing_key", "send an API key as `Authorization: Bearer KEY`")
            })?;
        Ok(self.0.with_key(secret, client).await?)
    }
}

/// Whether an admin is finding a key or a member, or ending one. No other load may keep that waiting.
pub(crate) fn is_revoking(request: &ServiceRequest, actor: &Actor) -> bool {
    let (method, path) = (request.method(), request.match_info().unprocessed());
    let is_route = |list| match path.strip_prefix(list) {
        Some("") => method == Method::GET,
        rest => method == Method::DELETE && rest.is_some_and(|rest| rest.starts_with('/')),
    };
    ["/keys", "/members"].into_iter().any(is_route)
        && actor.may(Action::ManageKeys, Resource::Workspace).is_ok()
}

pub(crate) async fn require_key(
    api: web::Data<ApiSettings>,
    request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> actix_web::Result<ServiceResponse> {
    let is_open = api
        .open_routes
        .iter()
        .any(|(method, path)| method == request.method() && *path == request.match_info().unprocessed());
    let admitted = if is_open { welcome(&api, &request).await } else { identify(&api, &request).await };
    match admitted {
        Ok(()) => Ok(next.call(request).await?.map_into_boxed_body()),
        Err(problem) => Ok(request.error_response(problem)),
    }
}

async fn welcome(api: &ApiSettings, request: &ServiceRequest) -> Result<(), Problem> {
    let (address, mut actor) = (api.proxies.client(request.head()), None);
    browser::check_origin(request.request(), false)?;
    if let Some(token) = browser::SESSION.read(request.request())
        && browser::check_origin(request.request(), true).is_ok()
    {
        actor = api.auth.0.with_session(&token, address).await.ok();
    }
    request.extensions_mut().insert(Stranger { address, actor });
    Ok(())
}

async fn identify(api: &ApiSettings, request: &ServiceRequest) -> Result<(), Problem> {
    let authorization = request.headers().get(AUTHORIZATION).map(|value| value.as_bytes());
    // A proxy in front may ask for a password of its own, which a browser then sends along.
    let has_key = authorization
        .is_some_and(|value| value.get(..6).is_some_and(|scheme| scheme.eq_ignore_ascii_case(b"bearer")));
    let client = api.proxies.client(request.head());
    let mut actor = match (!has_key).then(|| browser::SESSION.read(request.request())).flatten() {
        Some(token) => {
            browser::check_origin(request.request(), true)?;
            api.auth.0.with_session(&token, client).await?
        }
        None => api.auth.sign_in(authorization, client).await?,
    };
    if let Some(name) = request.headers().get(WORKSPACE_HEADER).filter(|name| !name.is_empty()) {
        let name = String::from_utf8_lossy(name.as_bytes())
            .parse()
            .map_err(|error| Problem::invalid("Firn-Workspace", error))?;
        actor = api
            .auth
            .0
            .enter(&actor, &name)
            .await?
            .ok_or_else(|| Problem::other_workspace("Firn-Workspace"))?;
    }
    if !is_revoking(request, &actor) {
        api.auth.0.count_request(&actor)?;
    }
    request.extensions_mut().insert(Caller(actor));
    Ok(())
}
