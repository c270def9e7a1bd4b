//! `/api/v1/members`.

use actix_web::{HttpResponse, web};
use firn_access::Actor;
use firn_api::{Json, Page, Problem, Query, SignedIn};
use firn_core::person::Person;
use firn_core::workspace::Role;
use firn_core::{Id, UnixMillis};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::keys::{self, KeyView};
use super::paging::Paging;
use crate::operations::Operations;
use crate::people::{Offboarding, PeopleError};

#[derive(Serialize, ToSchema)]
#[schema(as = Member)]
struct MemberView {
    id: Id,
    email: String,
    name: String,
    role: Role,
    /// What their groups at the identity provider give them. They get it back at each sign-in.
    #[schema(required)]
    role_from_groups: Option<Role>,
    single_sign_on: bool,
    has_totp: bool,
    joined_at: UnixMillis,
    #[schema(required)]
    signed_in_at: Option<UnixMillis>,
    /// Only for a single member: how many links they own here.
    #[serde(skip_serializing_if = "Option::is_none")]
    links: Option<usize>,
    /// Only for a single member: the keys that end when they leave.
    #[serde(skip_serializing_if = "Option::is_none")]
    keys: Option<Vec<KeyView>>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct MemberFields {
    role: Role,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Removal {
    /// The ID or e-mail address of the member who gets their links. Without it, the links keep their owner's name.
    links_to: Option<String>,
    /// The IDs of keys that go on working, with commas between. They become the caller's.
    keep_keys: Option<String>,
    /// Removes them from every workspace. For the server's admins.
    everywhere: Option<bool>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewReset {
    /// For someone who has also lost their authenticator app and their recovery codes.
    remove_totp: Option<bool>,
}

#[derive(Serialize, ToSchema)]
struct ResetLink {
    token: String,
    url: String,
    expires_at: UnixMillis,
}

/// List members
#[utoipa::path(get, path = "/api/v1/members", tag = "people", params(Paging),
    responses((status = 200, description = "A page of members", body = Page<MemberView>)))]
pub(super) async fn list_members(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    Query(paging): Query<Paging>,
) -> Result<HttpResponse, Problem> {
    let views =
        operations.people.members(&actor).await?.into_iter().filter_map(|person| view(&actor, person));
    Ok(HttpResponse::Ok().json(paging.cut(views, |member| format!("{:019}", member.id.get()))))
}

/// Show a member, and what they own
#[utoipa::path(get, path = "/api/v1/members/{id}", tag = "people", params(("id" = String, Path)),
    responses((status = 200, description = "The member", body = MemberView)))]
pub(super) async fn get_member(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    id: web::Path<String>,
) -> Result<HttpResponse, Problem> {
    let (person, owned) = operations.people.holdings(&actor, member_id(&id)?).await?;
    let keys =
        Some(owned.keys.iter().map(|(key, last_use)| keys::view(&operations, key, *last_use)).collect());
    Ok(HttpResponse::Ok().json(view(&actor, person).map(|member| MemberView {
        links: Some(owned.links),
        keys,
        ..member
    })))
}

/// Change a member's role
///
/// With a lower role, their keys lose the scopes that it lacks, and their open invitations are withdrawn.
#[utoipa::path(patch, path = "/api/v1/members/{id}", tag = "people", params(("id" = String, Path)), request_body = MemberFields,
    responses((status = 200, description = "The member", body = MemberView)))]
pub(super) async fn edit_member(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    id: web::Path<String>,
    Json(MemberFields { role }): Json<MemberFields>,
) -> Result<HttpResponse, Problem> {
    Ok(HttpResponse::Ok()
        .json(view(&actor, operations.people.set_role(&actor, member_id(&id)?, role).await?)))
}

/// Remove a member
///
/// Their sessions, keys and open invitations end, and their links go on working. With `links_to`, it can be repeated
/// after they have left.
#[utoipa::path(delete, path = "/api/v1/members/{id}", tag = "people", params(("id" = String, Path), Removal),
    responses((status = 204, description = "They are removed")))]
pub(super) async fn remove_member(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    id: web::Path<String>,
    Query(Removal { links_to, keep_keys, everywhere }): Query<Removal>,
) -> Result<HttpResponse, Problem> {
    let ids = keep_keys.iter().flat_map(|ids| ids.split(',')).map(str::trim).filter(|id| !id.is_empty());
    let how = Offboarding {
        links_to: links_to.filter(|heir| !heir.is_empty()),
        keep_keys: ids
            .map(str::parse)
            .collect::<Result<_, _>>()
            .map_err(|error| Problem::invalid("keep_keys", error))?,
        everywhere: everywhere == Some(true),
    };
    operations.people.remove_member(&actor, member_id(&id)?, how).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Issue a link that sets a new password
///
/// It is good once, for a day. The caller must be an admin of every workspace that the person is in.
#[utoipa::path(post, path = "/api/v1/members/{id}/reset", tag = "people", params(("id" = String, Path)), request_body = NewReset,
    responses((status = 201, description = "The link, to pass on", body = ResetLink)))]
pub(super) async fn issue_reset(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    id: web::Path<String>,
    Json(NewReset { remove_totp }): Json<NewReset>,
) -> Result<HttpResponse, Problem> {
    let (token, expires_at) =
        operations.people.issue_reset(&actor, member_id(&id)?, remove_totp == Some(true)).await?;
    let url = format!("{}/app/reset#token={token}", operations.links.directory.public_url());
    Ok(HttpResponse::Created().json(ResetLink { token, url, expires_at }))
}

fn member_id(text: &str) -> Result<Id, PeopleError> {
    text.parse().map_err(|_| PeopleError::no_member(text))
}

fn view(actor: &Actor, person: Person) -> Option<MemberView> {
    let membership = person.membership(actor.workspace())?;
    Some(MemberView {
        role: membership.role()?,
        role_from_groups: membership.from_groups,
        joined_at: membership.joined_at,
        single_sign_on: person.issuer.is_some(),
        has_totp: person.has_totp(),
        signed_in_at: person.signed_in_at,
        id: person.id,
        email: person.email,
        name: person.name,
        links: None,
        keys: None,
    })
}
