//! `/api/v1/oidc`: the two ends of a browser's trip to the identity provider.

use actix_web::http::header::{ACCEPT, LOCATION};
use actix_web::{HttpRequest, HttpResponse, web};
use firn_api::auth::browser::SIGN_ON;
use firn_api::{Problem, Query, Stranger};
use serde::Deserialize;
use utoipa::IntoParams;

use super::sessions::{client, cookie};
use crate::operations::Operations;
use crate::people::{FLOW_LIFETIME, PeopleError};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Start {
    /// The token of an invitation to accept on the way.
    invitation: Option<String>,
}

/// Providers add parameters of their own.
#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Callback {
    state: Option<String>,
    code: Option<String>,
    error: Option<String>,
}

/// Begin single sign-on
#[utoipa::path(get, path = "/api/v1/oidc/start", tag = "account", security(()), params(Start),
    responses((status = 302, description = "To the identity provider")))]
pub(super) async fn start_sign_on(
    operations: web::Data<Operations>,
    request: HttpRequest,
    Query(Start { invitation }): Query<Start>,
) -> Result<HttpResponse, Problem> {
    match operations.people.start_sign_on(invitation.filter(|token| !token.is_empty())).await {
        Ok((url, kept)) => Ok(HttpResponse::Found()
            .insert_header((LOCATION, url))
            .insert_header(SIGN_ON.set(&request, &kept, FLOW_LIFETIME))
            .finish()),
        Err(error) => refuse(&operations, &request, error),
    }
}

/// Finish single sign-on
///
/// Register this address with the provider as the redirect URI.
#[utoipa::path(get, path = "/api/v1/oidc/callback", tag = "account", security(()), params(Callback),
    responses((status = 302, description = "To the dashboard, with a session's cookie")))]
pub(super) async fn finish_sign_on(
    stranger: Stranger,
    operations: web::Data<Operations>,
    request: HttpRequest,
    Query(Callback { state, code, error }): Query<Callback>,
) -> Result<HttpResponse, Problem> {
    let (kept, client) = (SIGN_ON.read(&request), client(&stranger, &request));
    let answer = code.as_deref().ok_or(error.as_deref().unwrap_or("it sent no code"));
    match operations.people.finish_sign_on(kept.as_deref(), &state.unwrap_or_default(), answer, &client).await
    {
        Ok(session) => Ok(HttpResponse::Found()
            .insert_header((LOCATION, format!("{}/app/", operations.links.directory.public_url())))
            .append_header(cookie(&operations, &request, &session))
            .append_header(SIGN_ON.clear(&request))
            .finish()),
        Err(error) => refuse(&operations, &request, error),
    }
}

/// A browser is sent to the sign-in page, with only the problem's code, so that no link can put words on that page.
fn refuse(
    operations: &Operations,
    request: &HttpRequest,
    error: PeopleError,
) -> Result<HttpResponse, Problem> {
    let (problem, accepts) =
        (Problem::from(error), request.headers().get(ACCEPT).and_then(|types| types.to_str().ok()));
    if !accepts.is_some_and(|types| types.contains("text/html")) {
        return Err(problem);
    }
    let page = format!("{}/app/#refused={}", operations.links.directory.public_url(), problem.report().code);
    Ok(HttpResponse::Found().insert_header((LOCATION, page)).finish())
}
