//! Tags: those that links carry, and those that were registered ahead of use.

use actix_web::HttpResponse;
use actix_web::web::{self, ServiceConfig};
use firn_core::link::Tag;
use firn_runtime::api::{Json, Page, Query};
use firn_runtime::auth::{Reader, Writer};
use firn_runtime::{Context, Problem};
use firn_store::Swap;
use firn_store::links::LinkQuery;
use utoipa::OpenApi;

use crate::links::{Links, checks};
use crate::registered::{Paging, require_room};

/// Taking a tag off a link is an edit, and a call makes no more of them than a bulk call may.
const MAX_LINKS_TO_UNTAG: usize = 1000;

#[derive(OpenApi)]
#[openapi(paths(list_tags, add_tag, remove_tag))]
pub(crate) struct Routes;

pub(crate) fn routes(routes: &mut ServiceConfig) {
    routes
        .service(web::resource("/tags").get(list_tags).post(add_tag))
        .service(web::resource("/tags/{name}").delete(remove_tag));
}

/// List tags
///
/// A key that is held to some domains sees only the tags of their links.
#[utoipa::path(get, path = "/api/v1/tags", tag = "tags", params(Paging),
    responses((status = 200, description = "A page of tags, by name", body = Page<Tag>)))]
async fn list_tags(
    Reader(caller): Reader,
    context: web::Data<Context>,
    Query(paging): Query<Paging>,
) -> Result<HttpResponse, Problem> {
    let after = paging.cursor.as_deref().unwrap_or_default();
    let carried = context.store.links.tags(caller.domains.as_deref(), after, paging.limit.get() + 1).await?;
    let mut tags: Vec<Tag> =
        if caller.domains.is_none() { context.store.registry.all().await? } else { Vec::new() };
    tags.retain(|tag| !carried.contains(&tag.name));
    tags.extend(carried.into_iter().map(|name| Tag { name }));
    Ok(HttpResponse::Ok().json(paging.page(tags, |tag| tag.name.clone())))
}

/// Register a tag
///
/// It is then listed before any link carries it. A link can carry a tag that was never registered.
#[utoipa::path(post, path = "/api/v1/tags", tag = "tags", request_body = Tag,
    responses((status = 201, description = "The tag", body = Tag)))]
async fn add_tag(
    Writer(caller): Writer,
    context: web::Data<Context>,
    Json(tag): Json<Tag>,
) -> Result<HttpResponse, Problem> {
    caller.require_every_domain()?;
    let tag = Tag { name: checks::name("name", &tag.name)? };
    require_room(context.store.registry.all::<Tag>().await?.len(), "registered tags")?;
    match context.store.registry.put(None, &tag).await? {
        Swap::Done => Ok(HttpResponse::Created().json(tag)),
        Swap::Stale => {
            Err(Problem::conflict("tag_exists", "this tag is registered already").in_field("name"))
        }
    }
}

/// Remove a tag
///
/// It is taken off every link that carries it, of which there may be at most 1,000.
#[utoipa::path(delete, path = "/api/v1/tags/{name}", tag = "tags", params(("name" = String, Path)),
    responses((status = 204, description = "It is removed")))]
async fn remove_tag(
    Writer(caller): Writer,
    links: web::Data<Links>,
    name: web::Path<String>,
) -> Result<HttpResponse, Problem> {
    caller.require_every_domain()?;
    let (store, name) = (&links.context.store, checks::name("name", &name)?);
    let mut query =
        LinkQuery { tag: Some(name.clone()), limit: MAX_LINKS_TO_UNTAG + 1, ..LinkQuery::default() };
    let mut carriers = Vec::new();
    loop {
        let page = store.links.list(&query).await?;
        carriers.extend(page.links);
        if carriers.len() > MAX_LINKS_TO_UNTAG {
            let detail = format!(
                "more than {MAX_LINKS_TO_UNTAG} links carry this tag; take it off them with /api/v1/bulk first"
            );
            return Err(Problem::conflict("tag_in_use", detail));
        }
        query.cursor = page.next;
        if query.cursor.is_none() {
            break;
        }
    }
    for carrier in &carriers {
        let untag = |link: &mut firn_core::Link| {
            link.tags.retain(|tag| *tag != name);
            Ok(())
        };
        match links.change(&caller, &carrier.key(), untag).await {
            // A link that was deleted meanwhile carries nothing.
            Err(problem) if problem.status() != 404 => return Err(problem),
            _ => {}
        }
    }
    if !store.registry.remove::<Tag>(&name).await? && carriers.is_empty() {
        return Err(Problem::not_found(format!("there is no tag {name}")));
    }
    Ok(HttpResponse::NoContent().finish())
}
