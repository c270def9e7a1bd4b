//! `/api/v1/domains`.

use std::time::Duration;

use actix_web::{HttpRequest, HttpResponse, web};
use firn_access::Action;
use firn_api::{Field, Json, Page, Problem, Query, SignedIn};
use firn_core::domain::{DomainRecord, display_name, shared_by};
use firn_core::{Destination, Domain, UnixMillis, Workspace};
use firn_runtime::https::Https;
use firn_tls::RetryError;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::paging::Paging;
use super::upload::into_memory;
use crate::domains::DomainFields;
use crate::images::MAX_IMAGE_BYTES;
use crate::names;
use crate::operations::Operations;

type MaybeHttps = Option<web::Data<Https>>;

#[derive(Serialize, ToSchema)]
#[schema(as = Domain)]
pub(super) struct DomainView {
    name: String,
    /// The name for people: `bücher.example` for `xn--bcher-kva.example`.
    display_name: String,
    /// Another product owns this host, as Bitly does `bit.ly`, so no visit to it reaches Firn.
    unservable: bool,
    /// The fields whose URL is on a blocked host. Visitors are not sent there.
    blocked_targets: Vec<&'static str>,
    /// The domain of `--public-url`, which also answers for any host that was never registered.
    default: bool,
    base_url: String,
    #[schema(required)]
    root_url: Option<Destination>,
    #[schema(required)]
    not_found_url: Option<Destination>,
    forward_not_found: bool,
    /// `null` if all workspaces share it.
    #[schema(required)]
    workspace: Option<Workspace>,
    /// `null` unless Firn itself serves HTTPS for it.
    #[schema(required)]
    certificate: Option<firn_tls::Status>,
    #[schema(required)]
    brand_name: Option<String>,
    #[schema(required)]
    logo_url: Option<String>,
    #[schema(required, value_type = Option<Object>)]
    apple_app_site_association: Option<Value>,
    #[schema(required, value_type = Option<Vec<Object>>)]
    asset_links: Option<Value>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewDomain {
    #[schema(examples("go.example.com"))]
    name: String,
    #[serde(default)]
    #[schema(value_type = Option<String>)]
    root_url: Field<String>,
    #[serde(default)]
    #[schema(value_type = Option<String>)]
    not_found_url: Field<String>,
    #[serde(default)]
    #[schema(value_type = Option<bool>)]
    forward_not_found: Field<bool>,
    /// Without it, the caller's. A server's admin may name another, or share the domain with `null`.
    #[serde(default)]
    #[schema(value_type = Option<String>)]
    workspace: Field<String>,
    #[serde(default)]
    #[schema(value_type = Option<String>, max_length = 100)]
    brand_name: Field<String>,
    #[serde(default)]
    #[schema(value_type = Option<Object>)]
    apple_app_site_association: Field<Value>,
    #[serde(default)]
    #[schema(value_type = Option<Vec<Object>>)]
    asset_links: Field<Value>,
}

/// List domains
///
/// The default one comes first.
#[utoipa::path(get, path = "/api/v1/domains", tag = "domains", params(Paging),
    responses((status = 200, description = "The domains that the key reaches", body = Page<DomainView>)))]
pub(super) async fn list_domains(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    https: MaybeHttps,
    Query(paging): Query<Paging>,
) -> Result<web::Json<Page<DomainView>>, Problem> {
    let position = |view: &DomainView| if view.default { "!".into() } else { view.name.clone() };
    let views =
        operations.domains.list(&actor).await?.into_iter().map(|record| view(&operations, &https, record));
    Ok(web::Json(paging.cut(views, position)))
}

/// Add a domain
///
/// Adding one that was removed brings back its links, and the targets that are not sent anew.
#[utoipa::path(post, path = "/api/v1/domains", tag = "domains", request_body = NewDomain,
    responses((status = 201, description = "The domain", body = DomainView)))]
pub(super) async fn add_domain(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    https: MaybeHttps,
    Json(new): Json<NewDomain>,
) -> Result<HttpResponse, Problem> {
    let NewDomain {
        name,
        root_url,
        not_found_url,
        forward_not_found,
        workspace,
        brand_name,
        apple_app_site_association,
        asset_links,
    } = new;
    let (name, fields) = (
        names::domain("name", &name)?,
        DomainFields {
            root_url,
            not_found_url,
            forward_not_found,
            workspace,
            brand_name,
            apple_app_site_association,
            asset_links,
            logo: Field::Absent,
        },
    );
    Ok(HttpResponse::Created().json(view(
        &operations,
        &https,
        operations.domains.add(&actor, name, fields).await?,
    )))
}

/// Show a domain
#[utoipa::path(get, path = "/api/v1/domains/{name}", tag = "domains", params(("name" = String, Path)),
    responses((status = 200, description = "The domain", body = DomainView)))]
pub(super) async fn get_domain(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    https: MaybeHttps,
    name: web::Path<String>,
) -> Result<HttpResponse, Problem> {
    Ok(HttpResponse::Ok().json(view(&operations, &https, operations.domains.get(&actor, &name).await?)))
}

/// Edit a domain
#[utoipa::path(patch, path = "/api/v1/domains/{name}", tag = "domains", params(("name" = String, Path)), request_body = DomainFields,
    responses((status = 200, description = "The domain", body = DomainView)))]
pub(super) async fn edit_domain(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    https: MaybeHttps,
    name: web::Path<String>,
    Json(fields): Json<DomainFields>,
) -> Result<HttpResponse, Problem> {
    Ok(HttpResponse::Ok().json(view(
        &operations,
        &https,
        operations.domains.edit(&actor, &name, fields).await?,
    )))
}

/// Set a domain's logo
///
/// The body is a PNG, JPEG or WebP file of up to 16 MiB. Visitors' pages show the logo, and QR codes can.
#[utoipa::path(put, path = "/api/v1/domains/{name}/logo", tag = "domains", params(("name" = String, Path)),
    request_body(content((String = "application/octet-stream"))),
    responses((status = 200, description = "The domain", body = DomainView)))]
pub(super) async fn set_logo(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    https: MaybeHttps,
    name: web::Path<String>,
    request: HttpRequest,
    body: web::Payload,
) -> Result<HttpResponse, Problem> {
    let file = into_memory(&request, body, MAX_IMAGE_BYTES).await?;
    let record = operations.domains.set_logo(&actor, &name, Some(file)).await?;
    Ok(HttpResponse::Ok().json(view(&operations, &https, record)))
}

/// Take a domain's logo off
#[utoipa::path(delete, path = "/api/v1/domains/{name}/logo", tag = "domains", params(("name" = String, Path)),
    responses((status = 204, description = "It has none")))]
pub(super) async fn remove_logo(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    name: web::Path<String>,
) -> Result<HttpResponse, Problem> {
    operations.domains.set_logo(&actor, &name, None).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Remove a domain
///
/// It answers 410 from then on. Its links and their statistics are kept.
#[utoipa::path(delete, path = "/api/v1/domains/{name}", tag = "domains", params(("name" = String, Path)),
    responses((status = 204, description = "It is removed")))]
pub(super) async fn remove_domain(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    name: web::Path<String>,
) -> Result<HttpResponse, Problem> {
    operations.domains.remove(&actor, &name).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Try again to get a domain's certificate
///
/// After a failure Firn waits longer and longer. This ends the wait, as far as the authority's rate limits allow.
#[utoipa::path(post, path = "/api/v1/domains/{name}/certificate", tag = "domains", params(("name" = String, Path)),
    responses((status = 202, description = "The domain. Its certificate is ordered if it needs one", body = DomainView)))]
pub(super) async fn retry_certificate(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    https: MaybeHttps,
    name: web::Path<String>,
) -> Result<HttpResponse, Problem> {
    let record = operations.domains.get(&actor, &name).await?;
    operations.domains.directory.may(&actor, Action::ManageDomains, &record.domain)?;
    let acme = https.as_ref().and_then(|https| https.acme.as_ref());
    let acme = acme.ok_or_else(|| {
        Problem::conflict("no_authority", "this server orders no certificates; --https makes it")
    })?;
    acme.retry(host(&operations, &record.domain)).await.map_err(|error| match error {
        RetryError::TooSoon(at) => {
            let wait = Duration::from_millis((at.0 - UnixMillis::now().0).max(0).unsigned_abs());
            Problem::rate_limited(error.to_string(), wait)
        }
        RetryError::Store(error) => error.into(),
    })?;
    Ok(HttpResponse::Accepted().json(view(&operations, &https, record)))
}

fn host<'a>(operations: &'a Operations, domain: &'a Domain) -> &'a str {
    match domain {
        Domain::Default => operations.domains.directory.public_url().host(),
        Domain::Named(name) => name.as_str(),
    }
}

fn view(operations: &Operations, https: &MaybeHttps, record: DomainRecord) -> DomainView {
    let (name, snapshot) =
        (operations.domains.directory.domain_name(&record.domain), operations.domains.directory.snapshot());
    let blocked = |(field, url): (_, &Option<Destination>)| snapshot.blocker_of(url.as_ref()?).map(|_| field);
    let identity = snapshot.identity(&record.domain);
    let json = |text: &Option<String>| serde_json::from_str(text.as_ref()?).ok();
    DomainView {
        name: name.into(),
        display_name: display_name(name),
        brand_name: identity.brand_name.clone(),
        logo_url: identity
            .logo
            .as_ref()
            .map(|name| operations.domains.directory.image_url(&record.domain, name)),
        apple_app_site_association: json(&identity.apple_app_site_association),
        asset_links: json(&identity.asset_links),
        unservable: shared_by(name).is_some(),
        blocked_targets: [("root_url", &record.root_url), ("not_found_url", &record.not_found_url)]
            .into_iter()
            .filter_map(blocked)
            .collect(),
        default: record.domain == Domain::Default,
        base_url: operations.domains.directory.base_url(&record.domain),
        workspace: snapshot.owners().get(&record.domain).and_then(|owner| owner.workspace.clone()),
        certificate: https
            .as_ref()
            .and_then(|https| https.certificates.status(host(operations, &record.domain))),
        root_url: record.root_url,
        not_found_url: record.not_found_url,
        forward_not_found: record.forward_not_found,
    }
}
