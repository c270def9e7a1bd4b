//! What a browser sends and keeps: cookies, and the origin of the page that makes a request.

use actix_web::HttpRequest;
use actix_web::http::header::{COOKIE, HeaderName, ORIGIN, SET_COOKIE};
use actix_web::web::Data;
use cookie::time::Duration;
use cookie::{Cookie, SameSite};

use crate::{ApiSettings, Problem, authority_of};

/// No script can read it.
pub struct PrivateCookie {
    pub name: &'static str,
    same_site: SameSite,
}

pub const SESSION: PrivateCookie = PrivateCookie { name: "firn_session", same_site: SameSite::Strict };
/// A single sign-on that is under way. It must come back with the provider's redirect.
pub const SIGN_ON: PrivateCookie = PrivateCookie { name: "firn_sign_on", same_site: SameSite::Lax };

impl PrivateCookie {
    pub fn read(&self, request: &HttpRequest) -> Option<String> {
        // Other sites on this host may have set cookies that are not ASCII.
        let lines = request.headers().get_all(COOKIE).map(|line| String::from_utf8_lossy(line.as_bytes()));
        let own = lines.flat_map(Cookie::split_parse).flatten().find(|cookie| cookie.name() == self.name);
        own.map(|cookie| cookie.value().into())
    }

    pub fn set(
        &self,
        request: &HttpRequest,
        value: &str,
        lifetime: std::time::Duration,
    ) -> (HeaderName, String) {
        let origin = header(request, ORIGIN).or(settings(request).map(|api| api.public_origin.as_str()));
        let cookie = Cookie::build((self.name, value))
            .path("/")
            .http_only(true)
            .secure(origin.is_some_and(|origin| origin.starts_with("https:")))
            .same_site(self.same_site)
            .max_age(lifetime.try_into().unwrap_or(Duration::MAX));
        (SET_COOKIE, cookie.to_string())
    }

    pub fn clear(&self, request: &HttpRequest) -> (HeaderName, String) {
        self.set(request, "", std::time::Duration::ZERO)
    }
}

/// A browser names the origin of every write, so a form on another site gives itself away. A script need not name
/// one, unless it relies on a cookie.
pub(super) fn check_origin(request: &HttpRequest, has_cookie: bool) -> Result<(), Problem> {
    let is_own = |origin: &str| {
        settings(request).is_some_and(|api| api.public_origin == origin)
            || origin
                .split_once("://")
                .map(|(_, authority)| authority)
                .is_some_and(|authority| Some(authority) == authority_of(request))
    };
    let passes =
        request.headers().get(ORIGIN).map_or(!has_cookie, |origin| origin.to_str().is_ok_and(is_own));
    if passes || request.method().is_safe() {
        return Ok(());
    }
    let detail = "this needs an `Origin` header that names this server; behind a proxy, check --public-url";
    Err(Problem::forbidden("other_origin", detail))
}

fn header(request: &HttpRequest, name: HeaderName) -> Option<&str> {
    request.headers().get(name)?.to_str().ok()
}

fn settings(request: &HttpRequest) -> Option<&ApiSettings> {
    request.app_data::<Data<ApiSettings>>().map(Data::get_ref)
}
