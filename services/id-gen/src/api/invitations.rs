//! `/api/v1/invitations`. A token travels in a body or a URL's fragment, which no proxy logs.

use actix_web::{HttpRequest, HttpResponse, web};
use firn_api::{Json, Page, Problem, Query, SignedIn, Stranger};
use firn_core::person::Invitation;
use firn_core::workspace::Role;
use firn_core::{Id, UnixMillis, Workspace};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::account::AccountView;
use super::paging::Paging;
use super::sessions::{client, signed_in};
use crate::operations::Operations;
use crate::people::Acceptance;

#[derive(Serialize, ToSchema)]
#[schema(as = Invitation)]
struct InvitationView {
    id: Id,
    workspace: Workspace,
    email: String,
    role: Role,
    invited_by: String,
    created_at: UnixMillis,
    expires_at: UnixMillis,
    /// Answered once, when the invitation is made.
    #[serde(skip_serializing_if = "Option::is_none")]
    token: Option<String>,
    /// Answered once too: the link to pass on.
    #[serde(skip_serializing_if = "Option::is_none")]
    url: Option<String>,
    /// Only to the token's holder: whether the address has a password already.
    #[serde(skip_serializing_if = "Option::is_none")]
    has_account: Option<bool>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewInvitation {
    email: String,
    role: Role,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct InvitationToken {
    token: String,
}

/// List open invitations
#[utoipa::path(get, path = "/api/v1/invitations", tag = "people", params(Paging),
    responses((status = 200, description = "A page of invitations, without their tokens", body = Page<InvitationView>)))]
pub(super) async fn list_invitations(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    Query(paging): Query<Paging>,
) -> Result<HttpResponse, Problem> {
    let views = operations.people.invitations(&actor).await?.into_iter().map(view);
    Ok(HttpResponse::Ok().json(paging.cut(views, |invitation| format!("{:019}", invitation.id.get()))))
}

/// Invite someone
///
/// Firn sends no mail, so pass the `url` on. It is good once, for 7 days.
#[utoipa::path(post, path = "/api/v1/invitations", tag = "people", request_body = NewInvitation,
    responses((status = 201, description = "The invitation, with its token", body = InvitationView)))]
pub(super) async fn create_invitation(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    Json(new): Json<NewInvitation>,
) -> Result<HttpResponse, Problem> {
    let (invitation, token) = operations.people.invite(&actor, &new.email, new.role).await?;
    let url = Some(format!("{}/app/join#token={token}", operations.links.directory.public_url()));
    Ok(HttpResponse::Created().json(InvitationView { token: Some(token), url, ..view(invitation) }))
}

/// Withdraw an invitation
#[utoipa::path(delete, path = "/api/v1/invitations/{id}", tag = "people", params(("id" = String, Path)),
    responses((status = 204, description = "It is withdrawn")))]
pub(super) async fn revoke_invitation(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    id: web::Path<String>,
) -> Result<HttpResponse, Problem> {
    operations.people.revoke_invitation(&actor, &id).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Show what a token invites to
#[utoipa::path(post, path = "/api/v1/invitations/inspect", tag = "people", security(()), request_body = InvitationToken,
    responses((status = 200, description = "The invitation", body = InvitationView)))]
pub(super) async fn inspect_invitation(
    operations: web::Data<Operations>,
    Json(InvitationToken { token }): Json<InvitationToken>,
) -> Result<HttpResponse, Problem> {
    let (invitation, has_account) = operations.people.inspect(&token).await?;
    Ok(HttpResponse::Ok().json(InvitationView { has_account: Some(has_account), ..view(invitation) }))
}

/// Accept an invitation, and sign in
#[utoipa::path(post, path = "/api/v1/invitations/accept", tag = "people", security(()), request_body = Acceptance,
    responses((status = 201, description = "The account, with a session's cookie", body = AccountView)))]
pub(super) async fn accept_invitation(
    stranger: Stranger,
    operations: web::Data<Operations>,
    request: HttpRequest,
    Json(asked): Json<Acceptance>,
) -> Result<HttpResponse, Problem> {
    let session =
        operations.people.accept(asked, stranger.actor.as_ref(), &client(&stranger, &request)).await?;
    Ok(signed_in(&operations, &request, session))
}

fn view(
    Invitation { id, workspace, email, role, created_at, expires_at, invited_by_name, .. }: Invitation,
) -> InvitationView {
    let (token, url, has_account) = (None, None, None);
    InvitationView {
        id,
        workspace,
        email,
        role,
        invited_by: invited_by_name,
        created_at,
        expires_at,
        token,
        url,
        has_account,
    }
}
