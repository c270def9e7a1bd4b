//! `/api/v1/blocked-hosts` and `/api/v1/block-lists`.

use std::time::Duration;

use actix_web::{HttpRequest, HttpResponse, web};
use firn_access::Turns;
use firn_api::{Json, Page, Problem, Query, SignedIn};
use firn_core::UnixMillis;
use firn_core::domain::{BlockedHost, HostName};
use firn_directory::BlockList;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::paging::Paging;
use super::upload;
use crate::blocks::{MAX_FILE_BYTES, SkippedLine};
use crate::names;
use crate::operations::Operations;

/// Each holds its file in memory.
static UPLOADS: Turns = Turns::new("uploads of block lists", 2, 1, Duration::from_secs(120));

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewBlockedHost {
    #[schema(examples("bad.example"))]
    name: String,
}

/// List blocked hosts
#[utoipa::path(get, path = "/api/v1/blocked-hosts", tag = "blocked hosts", params(Paging),
    responses((status = 200, description = "A page of hosts, by name", body = Page<BlockedHost>)))]
pub(super) async fn list_blocked_hosts(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    Query(paging): Query<Paging>,
) -> Result<HttpResponse, Problem> {
    let hosts = operations.blocks.hosts(&actor, paging.after(), paging.wanted()).await?;
    Ok(HttpResponse::Ok().json(Page::cut(hosts, paging.limit, |host| host.name.to_string())))
}

/// Block a host
///
/// With its subdomains. New links to it are refused, and existing ones stop redirecting.
#[utoipa::path(post, path = "/api/v1/blocked-hosts", tag = "blocked hosts", request_body = NewBlockedHost,
    responses((status = 201, description = "The host", body = BlockedHost)))]
pub(super) async fn block_host(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    Json(new): Json<NewBlockedHost>,
) -> Result<HttpResponse, Problem> {
    Ok(HttpResponse::Created().json(operations.blocks.block(&actor, names::host("name", &new.name)?).await?))
}

#[derive(Serialize, ToSchema)]
struct Blocker {
    /// The host itself, or a parent of it.
    #[schema(required)]
    blocked_by: Option<HostName>,
    /// The block list that has that entry, if one does.
    #[schema(required)]
    list: Option<String>,
}

/// Show what blocks a host
#[utoipa::path(get, path = "/api/v1/blocked-hosts/{name}", tag = "blocked hosts", params(("name" = String, Path)),
    responses((status = 200, description = "The entry, or `null` if the host is not blocked", body = Blocker)))]
pub(super) async fn show_blocker(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    name: web::Path<String>,
) -> Result<HttpResponse, Problem> {
    let (blocked_by, list) = operations.blocks.blocker(&actor, &names::host("name", &name)?).await?.unzip();
    Ok(HttpResponse::Ok().json(Blocker { blocked_by, list: list.flatten() }))
}

/// Unblock a host
#[utoipa::path(delete, path = "/api/v1/blocked-hosts/{name}", tag = "blocked hosts", params(("name" = String, Path)),
    responses((status = 204, description = "Its links redirect again, unless a parent or a block list still blocks it")))]
pub(super) async fn unblock_host(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    name: web::Path<String>,
) -> Result<HttpResponse, Problem> {
    operations.blocks.unblock(&actor, &name).await?;
    Ok(HttpResponse::NoContent().finish())
}

#[derive(Serialize, ToSchema)]
#[schema(as = BlockList)]
struct BlockListView {
    name: String,
    /// How many it blocks.
    hosts: usize,
    loaded_at: UnixMillis,
}

#[derive(Serialize, ToSchema)]
struct LoadedBlockList {
    #[serde(flatten)]
    list: BlockListView,
    /// Lines that block nothing, since they name no whole host. Comments and blank lines are not among them.
    skipped: u64,
    first_skipped: Vec<SkippedLine>,
}

impl From<BlockList> for BlockListView {
    fn from(list: BlockList) -> Self {
        Self { name: list.name, hosts: list.hosts, loaded_at: list.loaded_at }
    }
}

/// List block lists
#[utoipa::path(get, path = "/api/v1/block-lists", tag = "blocked hosts", params(Paging),
    responses((status = 200, description = "A page of lists, by name", body = Page<BlockListView>)))]
pub(super) async fn list_block_lists(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    Query(paging): Query<Paging>,
) -> Result<HttpResponse, Problem> {
    let lists =
        operations.blocks.lists(&actor).await?.into_iter().filter(|list| list.name.as_str() > paging.after());
    Ok(HttpResponse::Ok()
        .json(Page::cut(lists.map(BlockListView::from), paging.limit, |list| list.name.clone())))
}

/// Load a block list
///
/// The body is the file: one host a line, a hosts file or an ad blocker's list, of up to 1,000,000 hosts. It replaces
/// the list of this name.
#[utoipa::path(put, path = "/api/v1/block-lists/{name}", tag = "blocked hosts", params(("name" = String, Path)),
    request_body(content((String = "text/plain"))),
    responses((status = 200, description = "Its hosts are blocked, with their subdomains", body = LoadedBlockList)))]
pub(super) async fn load_block_list(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    name: web::Path<String>,
    request: HttpRequest,
    body: web::Payload,
) -> Result<HttpResponse, Problem> {
    let _turn = UPLOADS.take(actor.id()).await?;
    let file = upload::into_memory(&request, body, MAX_FILE_BYTES).await?;
    let loaded = operations.blocks.load_list(&actor, &name, file).await?;
    Ok(HttpResponse::Ok().json(LoadedBlockList {
        list: loaded.list.into(),
        skipped: loaded.skipped,
        first_skipped: loaded.first_skipped,
    }))
}

/// Remove a block list
#[utoipa::path(delete, path = "/api/v1/block-lists/{name}", tag = "blocked hosts", params(("name" = String, Path)),
    responses((status = 204, description = "It blocks nothing any more")))]
pub(super) async fn remove_block_list(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    name: web::Path<String>,
) -> Result<HttpResponse, Problem> {
    operations.blocks.remove_list(&actor, &name).await?;
    Ok(HttpResponse::NoContent().finish())
}
