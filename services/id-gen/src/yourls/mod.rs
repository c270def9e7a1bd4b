//! The API of YOURLS, for its clients. It only translates: what happens is decided in the operations.

mod actions;
mod parameters;
mod reply;
mod sign_in;

use actix_web::http::Method;
use actix_web::{HttpRequest, HttpResponse, web};
use firn_api::{Problem, foreign};

use self::actions::Call;
use self::parameters::Parameters;
use self::reply::{Format, Reply};
use crate::compatible::Compatible;

pub(crate) const PATHS: &[&str] = &["/yourls-api.php"];

pub(crate) async fn answer(
    service: web::Data<Compatible>,
    request: HttpRequest,
    body: web::Payload,
) -> HttpResponse {
    let mut parameters = Parameters::of_query(&request);
    let read = parameters.add_body(&request, body).await;
    let (format, outcome) = match Format::asked_for(&parameters) {
        Ok(format) => (format, async { read.map(|()| act(&service, &request, &parameters))?.await }.await),
        Err(problem) => (Format::Json, Err(problem)),
    };
    outcome.unwrap_or_else(|problem| Reply::refusal(&problem, &parameters)).into_response(&format)
}

/// Sign-in comes before the action, since a client may send none to try its key.
async fn act(service: &Compatible, request: &HttpRequest, parameters: &Parameters) -> Result<Reply, Problem> {
    // A scanner's HEAD must not make a link.
    if ![Method::GET, Method::POST].contains(request.method()) {
        return Err(Problem::new(
            actix_web::http::StatusCode::METHOD_NOT_ALLOWED,
            "method",
            "use GET or POST",
        ));
    }
    let (actor, action) = (sign_in::actor(service, request, parameters).await?, parameters.get("action"));
    foreign::admit(&service.context.auth, request, &actor, action == Some("shorturl"))?;
    let call = Call::new(service, request, actor, parameters);
    match action {
        Some("shorturl") => call.shorten().await,
        Some("expand") => call.expand().await,
        Some("url-stats") => call.url_stats().await,
        Some("stats") => call.stats().await,
        Some("db-stats") => call.db_stats().await,
        Some("version") => Ok(call.version()),
        _ => Err(Problem::malformed(
            "`action` must be shorturl, expand, url-stats, stats, db-stats or version",
        )),
    }
}
