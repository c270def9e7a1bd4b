//! `/api/v1/sessions`, and the ways to begin one.

use actix_web::http::header::{HeaderName, USER_AGENT};
use actix_web::{HttpRequest, HttpResponse, web};
use firn_api::auth::browser::SESSION;
use firn_api::{Json, Page, Problem, Query, SignedIn, Stranger};
use firn_core::person::Session;
use firn_core::{Id, UnixMillis};
use serde::Serialize;
use utoipa::ToSchema;

use super::account::AccountView;
use super::paging::Paging;
use crate::operations::Operations;
use crate::people::{Client, Credentials, NewSession};

#[derive(Serialize, ToSchema)]
struct SignInOptions {
    passwords: bool,
    /// Where a browser begins single sign-on, if that is set up.
    #[schema(required)]
    single_sign_on: Option<String>,
    /// Until someone has an account, there is only the admin key.
    has_accounts: bool,
    /// Whether the request came with a session's cookie.
    signed_in: bool,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Session)]
struct SessionView {
    id: Id,
    /// It made this request.
    current: bool,
    created_at: UnixMillis,
    expires_at: UnixMillis,
    #[schema(required)]
    browser: Option<String>,
    #[schema(required)]
    os: Option<String>,
}

/// Show the ways to sign in
#[utoipa::path(get, path = "/api/v1/sign-in", tag = "account", security(()),
    responses((status = 200, description = "The ways", body = SignInOptions)))]
pub(super) async fn sign_in_options(
    stranger: Stranger,
    operations: web::Data<Operations>,
) -> Result<HttpResponse, Problem> {
    let (settings, server) = (&operations.people.settings, operations.links.directory.public_url());
    Ok(HttpResponse::Ok().json(SignInOptions {
        has_accounts: operations.people.has_accounts().await?,
        passwords: !settings.no_passwords,
        single_sign_on: settings.oidc_issuer.as_ref().map(|_| format!("{server}/api/v1/oidc/start")),
        signed_in: stranger.actor.is_some(),
    }))
}

/// Sign in with a password
///
/// An account that asks for a code answers 401 with `totp_required`. A write by cookie needs an `Origin` of this server.
#[utoipa::path(post, path = "/api/v1/sessions", tag = "account", security(()), request_body = Credentials,
    responses((status = 201, description = "The account, with a session's cookie", body = AccountView)))]
pub(super) async fn create_session(
    stranger: Stranger,
    operations: web::Data<Operations>,
    request: HttpRequest,
    Json(credentials): Json<Credentials>,
) -> Result<HttpResponse, Problem> {
    let session = operations.people.sign_in(credentials, &client(&stranger, &request)).await?;
    Ok(signed_in(&operations, &request, session))
}

/// List your sessions
#[utoipa::path(get, path = "/api/v1/sessions", tag = "account", params(Paging),
    responses((status = 200, description = "A page of sessions, oldest first", body = Page<SessionView>)))]
pub(super) async fn list_sessions(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    Query(paging): Query<Paging>,
) -> Result<HttpResponse, Problem> {
    let own = actor.session().map(|(_, id)| id);
    let views = operations.people.sessions(&actor)?.into_iter().map(
        |Session { id, created_at, expires_at, browser, os, .. }| SessionView {
            id,
            current: own == Some(id),
            created_at,
            expires_at,
            browser,
            os,
        },
    );
    Ok(HttpResponse::Ok()
        .json(paging.cut(views, |session| format!("{:019}.{}", session.created_at.0, session.id))))
}

/// End a session
#[utoipa::path(delete, path = "/api/v1/sessions/{id}", tag = "account",
    params(("id" = String, Path, description = "A session's ID, or `current`")),
    responses((status = 204, description = "It has ended")))]
pub(super) async fn end_session(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    request: HttpRequest,
    id: web::Path<String>,
) -> Result<HttpResponse, Problem> {
    let mut response = HttpResponse::NoContent();
    if operations.people.end_session(&actor, &id).await? {
        response.insert_header(SESSION.clear(&request));
    }
    Ok(response.finish())
}

pub(super) fn client(stranger: &Stranger, request: &HttpRequest) -> Client {
    let agent = request.headers().get(USER_AGENT).and_then(|agent| agent.to_str().ok());
    Client { address: stranger.address, user_agent: agent.unwrap_or_default().into() }
}

pub(super) fn cookie(
    operations: &Operations,
    request: &HttpRequest,
    session: &NewSession,
) -> (HeaderName, String) {
    SESSION.set(request, &session.token, operations.people.settings.session_lifetime)
}

pub(super) fn signed_in(operations: &Operations, request: &HttpRequest, session: NewSession) -> HttpResponse {
    HttpResponse::Created()
        .insert_header(cookie(operations, request, &session))
        .json(AccountView::from(&session.person))
}
