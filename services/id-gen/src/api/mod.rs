//! The REST API. A handler reads its request, calls one operation and shows the result. `problems` maps the errors.

mod blocks;
mod bulk;
pub(crate) mod docs;
mod domains;
mod export;
pub(crate) mod ids;
mod import;
mod keys;
mod link_input;
mod link_list;
mod link_view;
mod links;
mod paging;
mod problems;
pub(crate) mod qr;
mod tags;
mod upload;
pub(crate) mod workers;

use actix_web::http::Method;
use firn_access::Action;
use firn_api::Routes;
use utoipa::OpenApi;

/// Without those for IDs, which are a service of their own.
pub(crate) fn routes() -> Routes {
    Routes::default()
        .route(Method::POST, "/links", Action::WriteLinks, links::create_link)
        .route(Method::GET, "/links", Action::ReadLinks, link_list::list_links)
        .route(Method::GET, "/links/{code}", Action::ReadLinks, links::get_link)
        .route(Method::PATCH, "/links/{code}", Action::WriteLinks, links::edit_link)
        .route(Method::DELETE, "/links/{code}", Action::WriteLinks, links::delete_link)
        .route(Method::GET, "/links/{code}/history", Action::ReadLinks, link_list::link_history)
        .route(Method::GET, "/links/{code}/qr", Action::ReadLinks, qr::link_qr)
        .route(Method::POST, "/bulk", Action::WriteLinks, bulk::bulk)
        .route(Method::GET, "/tags", Action::ReadLinks, tags::list_tags)
        .route(Method::POST, "/tags", Action::ManageTags, tags::add_tag)
        .route(Method::DELETE, "/tags", Action::ManageTags, tags::remove_tag_by_query)
        .route(Method::DELETE, "/tags/{name}", Action::ManageTags, tags::remove_tag)
        .route(Method::GET, "/domains", Action::ReadDomains, domains::list_domains)
        .route(Method::POST, "/domains", Action::ManageDomains, domains::add_domain)
        .route(Method::GET, "/domains/{name}", Action::ReadDomains, domains::get_domain)
        .route(Method::PATCH, "/domains/{name}", Action::ManageDomains, domains::edit_domain)
        .route(Method::DELETE, "/domains/{name}", Action::ManageDomains, domains::remove_domain)
        .route(Method::GET, "/keys", Action::ManageKeys, keys::list_keys)
        .route(Method::POST, "/keys", Action::ManageKeys, keys::create_key)
        .route(Method::DELETE, "/keys/{id}", Action::ManageKeys, keys::revoke_key)
        .route(Method::GET, "/me", Action::ReadOwnKey, keys::current_key)
        .route(Method::GET, "/blocked-hosts", Action::ManageBlockedHosts, blocks::list_blocked_hosts)
        .route(Method::POST, "/blocked-hosts", Action::ManageBlockedHosts, blocks::block_host)
        .route(Method::GET, "/blocked-hosts/{name}", Action::ManageBlockedHosts, blocks::show_blocker)
        .route(Method::DELETE, "/blocked-hosts/{name}", Action::ManageBlockedHosts, blocks::unblock_host)
        .route(Method::GET, "/block-lists", Action::ManageBlockedHosts, blocks::list_block_lists)
        .route(Method::PUT, "/block-lists/{name}", Action::ManageBlockedHosts, blocks::load_block_list)
        .route(Method::DELETE, "/block-lists/{name}", Action::ManageBlockedHosts, blocks::remove_block_list)
        .route(Method::POST, "/import", Action::WriteLinks, import::import_links)
        .route(Method::GET, "/export", Action::ReadLinks, export::export_links)
}

/// This service's part of the API description.
pub fn openapi() -> utoipa::openapi::OpenApi {
    #[derive(OpenApi)]
    #[openapi(
        paths(
            links::create_link,
            link_list::list_links,
            links::get_link,
            links::edit_link,
            links::delete_link,
            link_list::link_history,
            qr::link_qr,
            bulk::bulk,
            tags::list_tags,
            tags::add_tag,
            tags::remove_tag,
            tags::remove_tag_by_query,
            domains::list_domains,
            domains::add_domain,
            domains::get_domain,
            domains::edit_domain,
            domains::remove_domain,
            keys::list_keys,
            keys::create_key,
            keys::revoke_key,
            keys::current_key,
            blocks::list_blocked_hosts,
            blocks::block_host,
            blocks::show_blocker,
            blocks::unblock_host,
            blocks::list_block_lists,
            blocks::load_block_list,
            blocks::remove_block_list,
            import::import_links,
            export::export_links,
        ),
        components(schemas(firn_import::report::DetailsEvent))
    )]
    struct Description;
    Description::openapi().merge_from(ids::openapi())
}
