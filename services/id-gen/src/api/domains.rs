//! `/api/v1/domains`.

use actix_web::{HttpResponse, web};
use firn_api::{Field, Json, Page, Problem, Query, SignedIn};
use firn_core::domain::{DomainRecord, shared_by};
use firn_core::{Destination, Domain, Workspace};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::paging::Paging;
use crate::domains::DomainFields;
use crate::names;
use crate::operations::Operations;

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
}

/// List domains
///
/// The default one comes first.
#[utoipa::path(get, path = "/api/v1/domains", tag = "domains", params(Paging),
    responses((status = 200, description = "The domains that the key reaches", body = Page<DomainView>)))]
pub(super) async fn list_domains(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    Query(paging): Query<Paging>,
) -> Result<web::Json<Page<DomainView>>, Problem> {
    let position = |view: &DomainView| if view.default { "!".into() } else { view.name.clone() };
    let views = operations.domains.list(&actor).await?.into_iter().map(|record| view(&operations, record));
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
    Json(new): Json<NewDomain>,
) -> Result<HttpResponse, Problem> {
    let NewDomain { name, root_url, not_found_url, forward_not_found, workspace } = new;
    let (name, fields) = (
        names::domain("name", &name)?,
        DomainFields { root_url, not_found_url, forward_not_found, workspace },
    );
    Ok(HttpResponse::Created().json(view(&operations, operations.domains.add(&actor, name, fields).await?)))
}

/// Show a domain
#[utoipa::path(get, path = "/api/v1/domains/{name}", tag = "domains", params(("name" = String, Path)),
    responses((status = 200, description = "The domain", body = DomainView)))]
pub(super) async fn get_domain(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    name: web::Path<String>,
) -> Result<HttpResponse, Problem> {
    Ok(HttpResponse::Ok().json(view(&operations, operations.domains.get(&actor, &name).await?)))
}

/// Edit a domain
#[utoipa::path(patch, path = "/api/v1/domains/{name}", tag = "domains", params(("name" = String, Path)), request_body = DomainFields,
    responses((status = 200, description = "The domain", body = DomainView)))]
pub(super) async fn edit_domain(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    name: web::Path<String>,
    Json(fields): Json<DomainFields>,
) -> Result<HttpResponse, Problem> {
    Ok(HttpResponse::Ok().json(view(&operations, operations.domains.edit(&actor, &name, fields).await?)))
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

fn view(operations: &Operations, record: DomainRecord) -> DomainView {
    let (name, snapshot) =
        (operations.domains.directory.domain_name(&record.domain), operations.domains.directory.snapshot());
    let blocked = |(field, url): (_, &Option<Destination>)| snapshot.blocker_of(url.as_ref()?).map(|_| field);
    DomainView {
        name: name.into(),
        display_name: if name.contains("xn--") && !name.contains(':') {
            url::quirks::domain_to_unicode(name)
        } else {
            name.into()
        },
        unservable: shared_by(name).is_some(),
        blocked_targets: [("root_url", &record.root_url), ("not_found_url", &record.not_found_url)]
            .into_iter()
            .filter_map(blocked)
            .collect(),
        default: record.domain == Domain::Default,
        base_url: operations.domains.directory.base_url(&record.domain),
        workspace: snapshot.owners().get(&record.domain).and_then(|owner| owner.workspace.clone()),
        root_url: record.root_url,
        not_found_url: record.not_found_url,
        forward_not_found: record.forward_not_found,
    }
}
