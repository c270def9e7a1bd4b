//! Signing in with `Authorization: Bearer`. Nothing below `/api/v1` is reached without it.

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

/// Who is calling, as a handler's first argument.
pub struct SignedIn(pub Actor);

impl FromRequest for SignedIn {
    type Error = Problem;
    type Future = Ready<Result<Self, Problem>>;
    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(Caller::of(request).map(|caller| Self(caller.0)))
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

/// Whether an admin is finding a key or revoking it. No other load may keep that waiting.
pub(crate) fn is_revoking(request: &ServiceRequest, actor: &Actor) -> bool {
    let (method, path) = (request.method(), request.match_info().unprocessed());
    let is_route =
        method == Method::GET && path == "/keys" || method == Method::DELETE && path.starts_with("/keys/");
    is_route && actor.may(Action::ManageKeys, Resource::Server).is_ok()
}

pub(crate) async fn require_key(
    api: web::Data<ApiSettings>,
    request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> actix_web::Result<ServiceResponse> {
    let authorization = request.headers().get(AUTHORIZATION).map(|value| value.as_bytes());
    let within_rate = |actor| {
        if !is_revoking(&request, &actor) {
            api.auth.0.count_request(&actor)?;
        }
        Ok(actor)
    };
    match api.auth.sign_in(authorization, api.proxies.client(request.head())).await.and_then(within_rate) {
        Ok(actor) => {
            request.extensions_mut().insert(Caller(actor));
            Ok(next.call(request).await?.map_into_boxed_body())
        }
        Err(problem) => Ok(request.error_response(problem)),
    }
}
