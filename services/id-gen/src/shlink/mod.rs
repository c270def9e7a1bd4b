//! The API of Shlink, for its clients. It only translates: what happens is decided in the operations.

mod domains;
mod input;
mod refusal;
mod rules;
mod short_urls;
mod tags;
mod visits;

use actix_web::http::{Method, StatusCode};
use actix_web::{FromRequest, HttpRequest, HttpResponse, web};
use firn_access::Actor;
use firn_api::admission::unless_abandoned;
use firn_api::{Json, Problem, foreign};
use firn_core::UnixMillis;
use firn_core::visit::decoded;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use self::input::Query;
use self::refusal::Refusal;
use crate::compatible::{Clicks, Compatible, LONG_READS, Whose};

pub(crate) const PATHS: &[&str] = &["/rest/{version:v[123]}/{route:.*}", "/rest/health"];
/// The web client shows features by it. This version has the rules that Firn has, and no browser rules.
const VERSION: &str = "5.0.0";

type Answer = Result<HttpResponse, Refusal>;

struct Call<'a> {
    service: &'a Compatible,
    request: &'a HttpRequest,
    actor: Actor,
    query: Query,
}

pub(crate) async fn answer(
    service: web::Data<Compatible>,
    request: HttpRequest,
    body: web::Payload,
) -> HttpResponse {
    // Clients leave the slashes of a code or a tag as they are, so a route is known by its two ends.
    let path = decoded(request.path());
    let route = path.splitn(4, '/').nth(3).unwrap_or("health").trim_end_matches('/');
    let outcome = match (request.method(), route) {
        (&Method::OPTIONS, _) => Ok(HttpResponse::NoContent().finish()),
        (&Method::GET | &Method::HEAD, "health") => Ok(health(&service)),
        _ => async { Call::sign_in(&service, &request, route).await?.follow(route, body).await }.await,
    };
    outcome.unwrap_or_else(Refusal::into_response)
}

fn health(service: &Compatible) -> HttpResponse {
    let (mut response, status) = match service.context.health.is_ready() {
        true => (HttpResponse::Ok(), "pass"),
        false => (HttpResponse::ServiceUnavailable(), "fail"),
    };
    let own = service.context.directory.public_url();
    let links = json!({ "about": format!("{own}/app"), "project": format!("{own}/api/docs") });
    response
        .content_type("application/health+json")
        .json(json!({ "status": status, "version": VERSION, "links": links }))
}

impl<'a> Call<'a> {
    async fn sign_in(
        service: &'a Compatible,
        request: &'a HttpRequest,
        route: &str,
    ) -> Result<Self, Refusal> {
        let (query, auth) = (Query::of(request), &service.context.auth);
        let is_one_step = route == "short-urls/shorten";
        let in_header = request.headers().get("x-api-key").and_then(|key| key.to_str().ok());
        let key = query
            .get("apiKey")
            .filter(|_| is_one_step)
            .or(in_header)
            .map(str::trim)
            .filter(|key| !key.is_empty());
        let key = key
            .ok_or_else(|| Problem::unauthorized("missing_key", "send an API key of Firn's in X-Api-Key"))?;
        let actor = auth.sign_ins().with_key(key, service.client(request)).await?;
        foreign::admit(auth, request, &actor, is_one_step || !request.method().is_safe())?;
        Ok(Self { service, request, actor, query })
    }

    async fn follow(&self, route: &str, body: web::Payload) -> Answer {
        let (list, rest) = route.split_once('/').unwrap_or((route, ""));
        let (owner, part) = rest.rsplit_once('/').unwrap_or_default();
        match (self.request.method().as_str(), list, rest, part) {
            ("GET", "short-urls", "", _) => self.long(self.list_short_urls()).await,
            ("POST", "short-urls", "", _) => self.create_short_url(self.read(body).await?).await,
            ("GET", "short-urls", "shorten", _) => self.shorten().await,
            ("GET", "short-urls", _, "redirect-rules") => self.show_rules(owner).await,
            ("POST", "short-urls", _, "redirect-rules") => {
                self.set_rules(owner, self.read(body).await?).await
            }
            ("GET", "short-urls", _, "visits") => {
                self.long(self.visits(Whose::Link(&self.link(owner).await?))).await
            }
            ("DELETE", "short-urls", _, "visits") | ("DELETE", "visits", "orphan", _) => {
                Err(visits::cannot_be_deleted())
            }
            ("GET", "short-urls", code, _) => self.show_short_url(code).await,
            ("PATCH", "short-urls", code, _) => self.edit_short_url(code, self.read(body).await?).await,
            ("DELETE", "short-urls", code, _) => self.delete_short_url(code).await,
            ("GET", "visits", "", _) => self.long(self.overview()).await,
            ("GET", "visits", "non-orphan", _) => self.long(self.visits(Whose::All)).await,
            ("GET", "visits", "orphan", _) => self.orphan_visits(),
            ("GET", "tags", "", _) => self.long(self.list_tags(false)).await,
            ("GET", "tags", "stats", _) => self.long(self.list_tags(true)).await,
            ("GET", "tags", _, "visits") => self.long(self.tag_visits(owner)).await,
            ("PUT", "tags", "", _) => self.rename_tag(self.read(body).await?).await,
            ("DELETE", "tags", "", _) => self.delete_tags().await,
            ("GET", "domains", "", _) => self.list_domains().await,
            ("PATCH", "domains", "redirects", _) => self.set_redirects(self.read(body).await?).await,
            ("GET", "domains", _, "visits") => self.long(self.domain_visits(owner)).await,
            ("GET", "mercure-info", "", _) => Err(Refusal::new(
                StatusCode::NOT_IMPLEMENTED,
                "mercure-not-configured",
                "Firn has no Mercure hub",
            )),
            _ => Err(Problem::not_found("Firn does not have this route of Shlink's").into()),
        }
    }

    /// Waits for a turn, and stops if the client hangs up.
    async fn long(&self, read: impl Future<Output = Answer>) -> Answer {
        let in_turn = async {
            let _turn = LONG_READS.take(self.actor.id()).await?;
            Ok(read.await)
        };
        unless_abandoned(self.request, in_turn).await?
    }

    async fn read<T: DeserializeOwned>(&self, body: web::Payload) -> Result<T, Problem> {
        Ok(Json::from_request(self.request, &mut body.into_inner()).await?.0)
    }
}

fn time(instant: UnixMillis) -> String {
    instant.timestamp().strftime("%FT%T+00:00").to_string()
}

fn summary(Clicks { people, bots }: Clicks) -> Value {
    json!({ "total": people + bots, "nonBots": people, "bots": bots })
}
