//! The hosts that no link may lead to.

use actix_web::HttpResponse;
use actix_web::web::{self, ServiceConfig};
use firn_core::UnixMillis;
use firn_core::domain::{BlockedHost, HostName};
use firn_runtime::api::{Json, Page, Query};
use firn_runtime::auth::Admin;
use firn_runtime::{Context, Problem};
use firn_store::Swap;
use serde::Deserialize;
use utoipa::{OpenApi, ToSchema};

use crate::registered::{Paging, require_room};

#[derive(OpenApi)]
#[openapi(paths(list_blocked_hosts, block_host, unblock_host))]
pub(crate) struct Routes;

pub(crate) fn routes(routes: &mut ServiceConfig) {
    routes
        .service(web::resource("/blocked-hosts").get(list_blocked_hosts).post(block_host))
        .service(web::resource("/blocked-hosts/{name}").delete(unblock_host));
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewBlockedHost {
    name: HostName,
}

/// List blocked hosts
#[utoipa::path(get, path = "/api/v1/blocked-hosts", tag = "blocked hosts", params(Paging),
    responses((status = 200, description = "A page of hosts, by name", body = Page<BlockedHost>)))]
async fn list_blocked_hosts(
    _: Admin,
    context: web::Data<Context>,
    Query(paging): Query<Paging>,
) -> Result<HttpResponse, Problem> {
    let hosts = context.store.registry.all::<BlockedHost>().await?;
    Ok(HttpResponse::Ok().json(paging.page(hosts, |host| host.name.to_string())))
}

/// Block a host
///
/// With its subdomains. New links to it are refused, and existing ones stop redirecting.
#[utoipa::path(post, path = "/api/v1/blocked-hosts", tag = "blocked hosts", request_body = NewBlockedHost,
    responses((status = 201, description = "The host", body = BlockedHost)))]
async fn block_host(
    _: Admin,
    context: web::Data<Context>,
    Json(new): Json<NewBlockedHost>,
) -> Result<HttpResponse, Problem> {
    require_room(context.directory.snapshot().blocked_hosts.len(), "blocked hosts")?;
    let host = BlockedHost { name: new.name, created_at: UnixMillis::now() };
    if context.store.registry.put(None, &host).await? == Swap::Stale {
        return Err(
            Problem::conflict("host_blocked", format!("{} is blocked already", host.name)).in_field("name")
        );
    }
    context.directory.publish_change().await;
    Ok(HttpResponse::Created().json(host))
}

/// Unblock a host
#[utoipa::path(delete, path = "/api/v1/blocked-hosts/{name}", tag = "blocked hosts", params(("name" = String, Path)),
    responses((status = 204, description = "Its links redirect again")))]
async fn unblock_host(
    _: Admin,
    context: web::Data<Context>,
    name: web::Path<String>,
) -> Result<HttpResponse, Problem> {
    let not_blocked = || Problem::not_found(format!("{name} is not on the list of blocked hosts"));
    let host: HostName = name.parse().map_err(|_| not_blocked())?;
    if !context.store.registry.remove::<BlockedHost>(host.as_str()).await? {
        return Err(not_blocked());
    }
    context.directory.publish_change().await;
    Ok(HttpResponse::NoContent().finish())
}
