//! `/api/v1/keys` and `/api/v1/me`.

use actix_web::{HttpResponse, web};
use firn_access::{Action, Resource, scope_of};
use firn_api::{Json, Page, Problem, Query, SignedIn};
use firn_core::key::{OwnedKey, Scope};
use firn_core::workspace::Role;
use firn_core::{Id, UnixMillis, Workspace};
use serde::Serialize;
use utoipa::ToSchema;

use super::account::AccountView;
use super::link_view::OwnerView;
use super::paging::Paging;
use crate::keys::{KeyError, NewKey};
use crate::operations::Operations;

#[derive(Serialize, ToSchema)]
#[schema(as = Key)]
pub(super) struct KeyView {
    id: Id,
    name: String,
    /// The secret. It is answered once, when the key is made, unless it was imported.
    #[serde(skip_serializing_if = "Option::is_none")]
    key: Option<String>,
    scopes: Vec<Scope>,
    /// It was given the scope `convert`, which `scopes` does not list.
    converts: bool,
    #[schema(required)]
    domains: Option<Vec<String>>,
    created_at: UnixMillis,
    #[schema(required)]
    expires_at: Option<UnixMillis>,
    workspace: Workspace,
    /// The person or the key that made it, where that is known.
    #[schema(required)]
    created_by: Option<String>,
    /// It ends when this person leaves the workspace.
    #[schema(required)]
    owner: Option<OwnerView>,
    /// To within a minute.
    #[schema(required)]
    last_used_at: Option<UnixMillis>,
    /// It takes YOURLS's time-limited signatures, so its secret is stored.
    timed_signatures: bool,
    /// Only from `/me`.
    #[serde(skip_serializing_if = "Option::is_none")]
    role: Option<Role>,
    /// Only from `/me`: whether the caller may change what all workspaces share.
    #[serde(skip_serializing_if = "Option::is_none")]
    server_admin: Option<bool>,
    /// Only from `/me`, for a session.
    #[serde(skip_serializing_if = "Option::is_none")]
    account: Option<AccountView>,
}

/// List keys
///
/// Oldest first. The server's own admin key is a setting, and is not among them.
#[utoipa::path(get, path = "/api/v1/keys", tag = "keys", params(Paging),
    responses((status = 200, description = "A page of keys, without their secrets", body = Page<KeyView>)))]
pub(super) async fn list_keys(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    Query(paging): Query<Paging>,
) -> Result<HttpResponse, Problem> {
    let after = Some(paging.after()).filter(|cursor| !cursor.is_empty()).map(str::parse).transpose();
    let after =
        after.map_err(|_| Problem::invalid("cursor", "expected the `next_cursor` of an earlier page"))?;
    let keys = operations.keys.list(&actor, after, paging.wanted()).await?;
    let views = keys.iter().map(|(key, last_use)| view(&operations, key, *last_use));
    Ok(HttpResponse::Ok().json(Page::cut(views, paging.limit, |key| format!("{:019}", key.id.get()))))
}

/// Create a key
#[utoipa::path(post, path = "/api/v1/keys", tag = "keys", request_body = NewKey,
    responses((status = 201, description = "The key, with its secret", body = KeyView)))]
pub(super) async fn create_key(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    Json(new): Json<NewKey>,
) -> Result<HttpResponse, Problem> {
    let (key, secret) = operations.keys.create(&actor, new).await?;
    Ok(HttpResponse::Created().json(KeyView { key: secret, ..view(&operations, &key, None) }))
}

/// Revoke a key
///
/// Every process refuses it within 60 seconds, and within one while the broker is up.
#[utoipa::path(delete, path = "/api/v1/keys/{id}", tag = "keys", params(("id" = String, Path)),
    responses((status = 204, description = "It is revoked")))]
pub(super) async fn revoke_key(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    id: web::Path<String>,
) -> Result<HttpResponse, Problem> {
    operations.keys.revoke(&actor, id.parse().map_err(|_| KeyError::NotFound(id.to_string()))?).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Show who is calling
///
/// A session is shown as a key too, with its `account`.
#[utoipa::path(get, path = "/api/v1/me", tag = "keys", responses((status = 200, description = "The key", body = KeyView)))]
pub(super) async fn current_key(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
) -> HttpResponse {
    let mut me = view(&operations, actor.owned_key(), Some(UnixMillis::now()));
    me.workspace = actor.workspace().clone();
    me.role = Some(actor.role());
    me.server_admin = Some(actor.may(Action::ManageWorkspaces, Resource::Server).is_ok());
    if let Some((person, _)) = actor.session() {
        (me.scopes, me.account) = (vec![scope_of(actor.role())], Some(person.into()));
    }
    HttpResponse::Ok().json(me)
}

pub(super) fn view(operations: &Operations, owned: &OwnedKey, last_used_at: Option<UnixMillis>) -> KeyView {
    let key = &owned.key;
    let names = |domains: &Vec<_>| {
        domains.iter().map(|domain| operations.keys.directory.domain_name(domain).to_owned()).collect()
    };
    KeyView {
        id: key.id,
        name: key.name.clone(),
        key: None,
        scopes: key.scopes.clone(),
        converts: owned.converts,
        domains: key.domains.as_ref().map(names),
        created_at: key.created_at,
        expires_at: key.expires_at,
        workspace: owned.workspace.clone(),
        created_by: owned.created_by.clone(),
        owner: OwnerView::of(owned.owner, owned.owner_name.clone()),
        last_used_at,
        timed_signatures: owned.timed_signatures,
        role: None,
        server_admin: None,
        account: None,
    }
}
