//! `/api/v1/account`: a person's name, password and second step.

use actix_web::{HttpResponse, web};
use firn_api::{Json, Problem, SignedIn};
use firn_core::Id;
use firn_core::person::Person;
use qrcode::QrCode;
use qrcode::render::svg;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::workspaces::WorkspaceView;
use crate::operations::Operations;

#[derive(Serialize, ToSchema)]
#[schema(as = Account)]
pub(super) struct AccountView {
    id: Id,
    email: String,
    name: String,
    single_sign_on: bool,
    has_totp: bool,
    recovery_codes_left: usize,
    /// In the order of joining. Without `Firn-Workspace`, a session is in the first.
    workspaces: Vec<WorkspaceView>,
}

impl From<&Person> for AccountView {
    fn from(person: &Person) -> Self {
        let workspaces = person
            .memberships
            .iter()
            .map(|its| WorkspaceView { name: its.workspace.clone(), role: its.role() });
        Self {
            id: person.id,
            email: person.email.clone(),
            name: person.name.clone(),
            single_sign_on: person.issuer.is_some(),
            has_totp: person.has_totp(),
            recovery_codes_left: person.totp.as_ref().map_or(0, |totp| totp.recovery_hashes.len()),
            workspaces: workspaces.collect(),
        }
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct AccountFields {
    name: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct PasswordChange {
    current_password: String,
    /// From 8 to 1,000 characters.
    password: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct PasswordReset {
    token: String,
    password: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Password {
    password: String,
}

#[derive(Serialize, ToSchema)]
struct TotpSecret {
    /// In Base32, for typing into an app.
    secret: String,
    url: String,
    /// `url` as a QR code.
    svg: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct TotpCode {
    totp: String,
}

#[derive(Serialize, ToSchema)]
struct RecoveryCodes {
    /// Each works once in place of a code from the app. They are never shown again.
    recovery_codes: Vec<String>,
}

/// Change your name
#[utoipa::path(patch, path = "/api/v1/account", tag = "account", request_body = AccountFields,
    responses((status = 200, description = "The account", body = AccountView)))]
pub(super) async fn edit_account(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    Json(AccountFields { name }): Json<AccountFields>,
) -> Result<HttpResponse, Problem> {
    Ok(HttpResponse::Ok().json(AccountView::from(&operations.people.rename(&actor, &name).await?)))
}

/// Change your password
///
/// Your other sessions end.
#[utoipa::path(post, path = "/api/v1/account/password", tag = "account", request_body = PasswordChange,
    responses((status = 204, description = "It is changed")))]
pub(super) async fn change_password(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    Json(change): Json<PasswordChange>,
) -> Result<HttpResponse, Problem> {
    operations.people.change_password(&actor, change.current_password, change.password).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Set a password with a reset link
///
/// Every session ends. Sign in afterwards.
#[utoipa::path(post, path = "/api/v1/account/reset", tag = "account", security(()), request_body = PasswordReset,
    responses((status = 200, description = "The account", body = AccountView)))]
pub(super) async fn reset_password(
    operations: web::Data<Operations>,
    Json(PasswordReset { token, password }): Json<PasswordReset>,
) -> Result<HttpResponse, Problem> {
    Ok(HttpResponse::Ok().json(AccountView::from(&operations.people.reset_password(&token, password).await?)))
}

/// Begin to set up an authenticator app
#[utoipa::path(post, path = "/api/v1/account/totp", tag = "account", request_body = Password,
    responses((status = 201, description = "The secret for the app", body = TotpSecret)))]
pub(super) async fn begin_totp(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    Json(Password { password }): Json<Password>,
) -> Result<HttpResponse, Problem> {
    let (secret, url) = operations.people.begin_totp(&actor, password).await?;
    let svg = QrCode::new(&url)
        .map_err(|error| Problem::invalid("email", format!("no QR code can hold this address: {error}")))?
        .render::<svg::Color<'_>>()
        .build();
    Ok(HttpResponse::Created().json(TotpSecret { secret, url, svg }))
}

/// Confirm the app with its first code
///
/// From then on, a sign-in needs a code.
#[utoipa::path(post, path = "/api/v1/account/totp/confirm", tag = "account", request_body = TotpCode,
    responses((status = 200, description = "The recovery codes", body = RecoveryCodes)))]
pub(super) async fn confirm_totp(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    Json(TotpCode { totp }): Json<TotpCode>,
) -> Result<HttpResponse, Problem> {
    Ok(HttpResponse::Ok()
        .json(RecoveryCodes { recovery_codes: operations.people.confirm_totp(&actor, &totp).await? }))
}

/// Stop asking for a code
#[utoipa::path(post, path = "/api/v1/account/totp/remove", tag = "account", request_body = Password,
    responses((status = 204, description = "It is turned off")))]
pub(super) async fn remove_totp(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    Json(Password { password }): Json<Password>,
) -> Result<HttpResponse, Problem> {
    operations.people.remove_totp(&actor, password).await?;
    Ok(HttpResponse::NoContent().finish())
}
