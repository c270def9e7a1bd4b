//! The REST API. A handler reads its request, calls one operation and shows the result. `problems` maps the errors.

mod account;
mod aliases;
mod audit;
mod blocks;
mod bulk;
pub(crate) mod docs;
mod domains;
mod export;
pub(crate) mod ids;
mod images;
mod import;
mod invitations;
mod keys;
mod link_input;
mod link_list;
pub(crate) mod link_view;
mod links;
mod members;
mod paging;
mod problems;
pub(crate) mod qr;
mod replace;
mod sessions;
mod shares;
mod sheets;
mod sign_on;
mod stripe;
mod tags;
mod upload;
mod webhooks;
pub(crate) mod workers;
mod workspaces;

use actix_web::http::Method;
use firn_access::Action;
use firn_api::Routes;
use utoipa::OpenApi;

use self::import::DescribeUpdates;

/// Without those for IDs, which are a service of their own.
pub(crate) fn routes() -> Routes {
    Routes::default()
        .route(Method::POST, "/links", Action::CreateLinks, links::create_link)
        .route(Method::GET, "/links", Action::ReadLinks, link_list::list_links)
        .route(Method::GET, "/links/{code}", Action::ReadLinks, links::get_link)
        .route(Method::PATCH, "/links/{code}", Action::WriteLinks, links::edit_link)
        .route(Method::DELETE, "/links/{code}", Action::WriteLinks, links::delete_link)
        .route(Method::GET, "/links/{code}/history", Action::ReadLinks, link_list::link_history)
        .route(Method::GET, "/links/{code}/qr", Action::ReadLinks, qr::link_qr)
        .route(Method::POST, "/links/{code}/move", Action::MoveLinks, links::move_link)
        .route(Method::POST, "/links/{code}/restore", Action::WriteLinks, links::restore_link)
        .route(Method::POST, "/links/{code}/check", Action::WriteLinks, links::check_link)
        .route(Method::POST, "/links/{code}/aliases", Action::WriteLinks, aliases::add_alias)
        .route(Method::DELETE, "/links/{code}/aliases/{alias}", Action::WriteLinks, aliases::remove_alias)
        .route(Method::POST, "/replace", Action::WriteLinks, replace::replace_destinations)
        .route(Method::POST, "/sheets", Action::CreateLinks, sheets::shorten_sheet)
        .route(Method::POST, "/images", Action::WriteLinks, images::upload_image)
        .route(Method::GET, "/qr", Action::ReadLinks, qr::qr_zip)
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
        .route(Method::POST, "/domains/{name}/certificate", Action::ManageDomains, domains::retry_certificate)
        .route(Method::PUT, "/domains/{name}/logo", Action::ManageDomains, domains::set_logo)
        .route(Method::DELETE, "/domains/{name}/logo", Action::ManageDomains, domains::remove_logo)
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
        .route(Method::POST, "/import", Action::ImportLinks, import::import_links)
        .route(Method::GET, "/export", Action::ReadLinks, export::export_links)
        .route(Method::GET, "/workspaces", Action::ReadOwnKey, workspaces::list_workspaces)
        .route(Method::POST, "/workspaces", Action::ManageWorkspaces, workspaces::create_workspace)
        .route(Method::GET, "/members", Action::ManageMembers, members::list_members)
        .route(Method::GET, "/members/{id}", Action::ManageMembers, members::get_member)
        .route(Method::PATCH, "/members/{id}", Action::ManageMembers, members::edit_member)
        .route(Method::DELETE, "/members/{id}", Action::ManageMembers, members::remove_member)
        .route(Method::POST, "/members/{id}/reset", Action::ManageMembers, members::issue_reset)
        .route(Method::GET, "/invitations", Action::ManageMembers, invitations::list_invitations)
        .route(Method::POST, "/invitations", Action::ManageMembers, invitations::create_invitation)
        .open(Method::POST, "/invitations/inspect", invitations::inspect_invitation)
        .open(Method::POST, "/invitations/accept", invitations::accept_invitation)
        .route(Method::DELETE, "/invitations/{id}", Action::ManageMembers, invitations::revoke_invitation)
        .open(Method::GET, "/sign-in", sessions::sign_in_options)
        .open(Method::POST, "/sessions", sessions::create_session)
        .route(Method::GET, "/sessions", Action::ManageAccount, sessions::list_sessions)
        .route(Method::DELETE, "/sessions/{id}", Action::ManageAccount, sessions::end_session)
        .route(Method::PATCH, "/account", Action::ManageAccount, account::edit_account)
        .route(Method::POST, "/account/password", Action::ManageAccount, account::change_password)
        .open(Method::POST, "/account/reset", account::reset_password)
        .route(Method::POST, "/account/totp", Action::ManageAccount, account::begin_totp)
        .route(Method::POST, "/account/totp/confirm", Action::ManageAccount, account::confirm_totp)
        .route(Method::POST, "/account/totp/remove", Action::ManageAccount, account::remove_totp)
        .open(Method::GET, "/oidc/start", sign_on::start_sign_on)
        .open(Method::GET, "/oidc/callback", sign_on::finish_sign_on)
        .route(Method::GET, "/audit", Action::ReadAudit, audit::list_audit)
        .route(Method::GET, "/webhooks", Action::ManageWebhooks, webhooks::list_webhooks)
        .route(Method::POST, "/webhooks", Action::ManageWebhooks, webhooks::create_webhook)
        .route(Method::GET, "/webhooks/{id}", Action::ManageWebhooks, webhooks::get_webhook)
        .route(Method::PATCH, "/webhooks/{id}", Action::ManageWebhooks, webhooks::edit_webhook)
        .route(Method::DELETE, "/webhooks/{id}", Action::ManageWebhooks, webhooks::remove_webhook)
        .route(Method::POST, "/webhooks/{id}/secret", Action::ManageWebhooks, webhooks::rotate_secret)
        .route(Method::POST, "/webhooks/{id}/test", Action::ManageWebhooks, webhooks::test_webhook)
        .route(Method::GET, "/webhooks/{id}/deliveries", Action::ManageWebhooks, webhooks::list_deliveries)
        .route(
            Method::GET,
            "/webhooks/{id}/deliveries/{delivery}",
            Action::ManageWebhooks,
            webhooks::get_delivery,
        )
        .route(
            Method::POST,
            "/webhooks/{id}/deliveries/{delivery}/resend",
            Action::ManageWebhooks,
            webhooks::resend_delivery,
        )
        .route(Method::GET, "/stripe", Action::ManageWebhooks, stripe::get_stripe)
        .route(Method::PUT, "/stripe", Action::ManageWebhooks, stripe::connect_stripe)
        .route(Method::DELETE, "/stripe", Action::ManageWebhooks, stripe::disconnect_stripe)
        .route(Method::GET, "/shares", Action::ShareReports, shares::list_shares)
        .route(Method::POST, "/shares", Action::ShareReports, shares::create_share)
        .open(Method::POST, "/shares/open", shares::open_share)
        .route(Method::DELETE, "/shares/{id}", Action::ShareReports, shares::remove_share)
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
            links::move_link,
            links::restore_link,
            links::check_link,
            aliases::add_alias,
            aliases::remove_alias,
            replace::replace_destinations,
            sheets::shorten_sheet,
            images::upload_image,
            qr::qr_zip,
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
            domains::retry_certificate,
            domains::set_logo,
            domains::remove_logo,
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
            workspaces::list_workspaces,
            workspaces::create_workspace,
            members::list_members,
            members::get_member,
            members::edit_member,
            members::remove_member,
            members::issue_reset,
            invitations::list_invitations,
            invitations::create_invitation,
            invitations::inspect_invitation,
            invitations::accept_invitation,
            invitations::revoke_invitation,
            sessions::sign_in_options,
            sessions::create_session,
            sessions::list_sessions,
            sessions::end_session,
            account::edit_account,
            account::change_password,
            account::reset_password,
            account::begin_totp,
            account::confirm_totp,
            account::remove_totp,
            sign_on::start_sign_on,
            sign_on::finish_sign_on,
            audit::list_audit,
            webhooks::list_webhooks,
            webhooks::create_webhook,
            webhooks::get_webhook,
            webhooks::edit_webhook,
            webhooks::remove_webhook,
            webhooks::rotate_secret,
            webhooks::test_webhook,
            webhooks::list_deliveries,
            webhooks::get_delivery,
            webhooks::resend_delivery,
            stripe::get_stripe,
            stripe::connect_stripe,
            stripe::disconnect_stripe,
            shares::list_shares,
            shares::create_share,
            shares::open_share,
            shares::remove_share,
        ),
        components(schemas(firn_import::report::DetailsEvent, firn_import::report::Updates)),
        modifiers(&DescribeUpdates)
    )]
    struct Description;
    Description::openapi().merge_from(ids::openapi())
}
