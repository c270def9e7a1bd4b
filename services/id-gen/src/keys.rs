//! Making, listing and revoking API keys.

use actix_web::HttpResponse;
use actix_web::web::{self, ServiceConfig};
use firn_core::key::{ApiKey, Scope};
use firn_core::{Id, UnixMillis};
use firn_runtime::api::{Json, Page, Query};
use firn_runtime::auth::{Admin, Reader, hash_secret, new_secret};
use firn_runtime::{Context, Problem};
use serde::{Deserialize, Serialize};
use utoipa::{OpenApi, ToSchema};

use crate::links::{Links, checks};
use crate::registered::{Paging, require_room};

const MAX_DOMAINS_A_KEY: usize = 100;

#[derive(OpenApi)]
#[openapi(paths(list_keys, create_key, revoke_key, current_key))]
pub(crate) struct Routes;

pub(crate) fn routes(routes: &mut ServiceConfig) {
    routes
        .service(web::resource("/keys").get(list_keys).post(create_key))
        .service(web::resource("/keys/{id}").delete(revoke_key))
        .service(web::resource("/me").get(current_key));
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewKey {
    /// A link's history shows it.
    name: String,
    /// `write` includes `read`, and `admin` includes both. The default is `read` and `write`.
    scopes: Option<Vec<Scope>>,
    /// Holds the key to these domains. Without it, the key reaches all.
    domains: Option<Vec<String>>,
    expires_at: Option<UnixMillis>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Key)]
struct KeyView {
    id: Id,
    name: String,
    /// The secret. It is answered once, when the key is made.
    #[serde(skip_serializing_if = "Option::is_none")]
    key: Option<String>,
    scopes: Vec<Scope>,
    #[schema(required)]
    domains: Option<Vec<String>>,
    created_at: UnixMillis,
    #[schema(required)]
    expires_at: Option<UnixMillis>,
}

/// List keys
///
/// Oldest first. The server's own admin key is a setting, and is not among them.
#[utoipa::path(get, path = "/api/v1/keys", tag = "keys", params(Paging),
    responses((status = 200, description = "A page of keys, without their secrets", body = Page<KeyView>)))]
async fn list_keys(
    _: Admin,
    context: web::Data<Context>,
    Query(paging): Query<Paging>,
) -> Result<HttpResponse, Problem> {
    let keys = context.store.registry.all::<ApiKey>().await?.iter().map(|key| view(&context, key)).collect();
    Ok(HttpResponse::Ok().json(paging.page(keys, |key| format!("{:019}", key.id.get()))))
}

/// Create a key
#[utoipa::path(post, path = "/api/v1/keys", tag = "keys", request_body = NewKey,
    responses((status = 201, description = "The key, with its secret", body = KeyView)))]
async fn create_key(
    _: Admin,
    links: web::Data<Links>,
    Json(new): Json<NewKey>,
) -> Result<HttpResponse, Problem> {
    let (context, now) = (&links.context, UnixMillis::now());
    let name = checks::name("name", &new.name)?;
    let mut scopes = new.scopes.unwrap_or_else(|| vec![Scope::Read, Scope::Write]);
    scopes.sort();
    scopes.dedup();
    if scopes.is_empty() {
        return Err(Problem::invalid("scopes", "a key needs at least one of read, write and admin"));
    }
    if new.expires_at.is_some_and(|end| end <= now) {
        return Err(Problem::invalid("expires_at", "this time has passed"));
    }
    let mut domains = None;
    if let Some(names) = new.domains {
        if !(1..=MAX_DOMAINS_A_KEY).contains(&names.len()) || names.contains(&String::new()) {
            return Err(Problem::invalid(
                "domains",
                format!("name from 1 to {MAX_DOMAINS_A_KEY} domains, or leave this out for all"),
            ));
        }
        for name in names {
            domains
                .get_or_insert_with(Vec::new)
                .push(context.directory.domain_named("domains", Some(&name)).await?);
        }
    }
    require_room(context.directory.snapshot().key_count(), "keys")?;

    let secret = new_secret();
    let id = links.ids.next().await?;
    let key = ApiKey {
        id,
        name,
        hash: hash_secret(&secret),
        scopes,
        domains,
        created_at: now,
        expires_at: new.expires_at,
    };
    context.store.registry.set(&key).await?;
    context.directory.publish_change().await;
    Ok(HttpResponse::Created().json(KeyView { key: Some(secret), ..view(context, &key) }))
}

/// Revoke a key
///
/// Every process refuses it within 60 seconds, and within one while the broker is up.
#[utoipa::path(delete, path = "/api/v1/keys/{id}", tag = "keys", params(("id" = String, Path)),
    responses((status = 204, description = "It is revoked")))]
async fn revoke_key(
    _: Admin,
    context: web::Data<Context>,
    id: web::Path<String>,
) -> Result<HttpResponse, Problem> {
    let keys = context.store.registry.all::<ApiKey>().await?;
    let key = keys
        .iter()
        .find(|key| id.parse() == Ok(key.id))
        .ok_or_else(|| Problem::not_found(format!("no key has the ID {id}")))?;
    context.store.registry.remove::<ApiKey>(&key.hash).await?;
    context.directory.publish_change().await;
    Ok(HttpResponse::NoContent().finish())
}

/// Show the key that is calling
#[utoipa::path(get, path = "/api/v1/me", tag = "keys", responses((status = 200, description = "The key", body = KeyView)))]
async fn current_key(Reader(caller): Reader, context: web::Data<Context>) -> HttpResponse {
    HttpResponse::Ok().json(view(&context, &caller))
}

fn view(context: &Context, key: &ApiKey) -> KeyView {
    let names = |domains: &Vec<_>| {
        domains.iter().map(|domain| context.directory.domain_name(domain).to_owned()).collect()
    };
    KeyView {
        id: key.id,
        name: key.name.clone(),
        key: None,
        scopes: key.scopes.clone(),
        domains: key.domains.as_ref().map(names),
        created_at: key.created_at,
        expires_at: key.expires_at,
    }
}
