//! The domains that links live on.

use actix_web::HttpResponse;
use actix_web::web::{self, ServiceConfig};
use firn_core::domain::{DomainRecord, HostName};
use firn_core::{Destination, Domain, UnixMillis};
use firn_runtime::api::{Field, Json, Page, Query};
use firn_runtime::auth::{Admin, Reader};
use firn_runtime::{Context, Problem};
use firn_store::Swap;
use serde::{Deserialize, Serialize};
use utoipa::{OpenApi, ToSchema};

use crate::links::Links;
use crate::registered::{Paging, require_room};

#[derive(OpenApi)]
#[openapi(paths(list_domains, add_domain, get_domain, edit_domain, remove_domain))]
pub(crate) struct Routes;

pub(crate) fn routes(routes: &mut ServiceConfig) {
    routes
        .service(web::resource("/domains").get(list_domains).post(add_domain))
        .service(web::resource("/domains/{name}").get(get_domain).patch(edit_domain).delete(remove_domain));
}

#[derive(Serialize, ToSchema)]
#[schema(as = Domain)]
struct DomainView {
    name: String,
    /// The domain of `--public-url`, which also answers for any host that was never registered.
    default: bool,
    base_url: String,
    #[schema(required)]
    root_url: Option<Destination>,
    #[schema(required)]
    not_found_url: Option<Destination>,
    forward_not_found: bool,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewDomain {
    name: HostName,
    root_url: Option<String>,
    not_found_url: Option<String>,
    forward_not_found: Option<bool>,
}

/// Only the fields that are sent change. `null` clears one.
#[derive(Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct DomainFields {
    /// Where `/` leads.
    #[serde(default)]
    #[schema(value_type = Option<String>)]
    root_url: Field<String>,
    /// Where unknown codes lead.
    #[serde(default)]
    #[schema(value_type = Option<String>)]
    not_found_url: Field<String>,
    /// Appends the unknown path and its query to `not_found_url`, for an old shortener to answer.
    #[serde(default)]
    #[schema(value_type = Option<bool>)]
    forward_not_found: Field<bool>,
}

/// List domains
///
/// The default one comes first.
#[utoipa::path(get, path = "/api/v1/domains", tag = "domains", params(Paging),
    responses((status = 200, description = "The domains that the key reaches", body = Page<DomainView>)))]
async fn list_domains(
    Reader(caller): Reader,
    context: web::Data<Context>,
    Query(paging): Query<Paging>,
) -> Result<web::Json<Page<DomainView>>, Problem> {
    context.directory.reread().await?;
    let snapshot = context.directory.snapshot();
    let records = snapshot.domains.values().chain([&snapshot.default_domain]);
    let views = records
        .filter(|record| !record.removed && caller.reaches(&record.domain))
        .map(|record| view(&context, record.clone()));
    Ok(web::Json(
        paging.page(views.collect(), |view| if view.default { "!".into() } else { view.name.clone() }),
    ))
}

/// Add a domain
///
/// Adding one that was removed brings its links back.
#[utoipa::path(post, path = "/api/v1/domains", tag = "domains", request_body = NewDomain,
    responses((status = 201, description = "The domain", body = DomainView)))]
async fn add_domain(
    _: Admin,
    links: web::Data<Links>,
    Json(new): Json<NewDomain>,
) -> Result<HttpResponse, Problem> {
    let fields = DomainFields {
        root_url: new.root_url.into(),
        not_found_url: new.not_found_url.into(),
        forward_not_found: new.forward_not_found.into(),
    };
    let exists = || {
        Problem::conflict("domain_exists", format!("{} is already one of the domains", new.name))
            .in_field("name")
    };
    if links.context.directory.find_domain(&new.name) == Some(Domain::Default) {
        return Err(exists());
    }
    let record = write(&links.context, Domain::Named(new.name.clone()), |record| {
        if !std::mem::take(&mut record.removed) {
            return Err(exists());
        }
        apply(&links, fields.clone(), record)
    });
    Ok(HttpResponse::Created().json(view(&links.context, record.await?)))
}

/// Show a domain
#[utoipa::path(get, path = "/api/v1/domains/{name}", tag = "domains", params(("name" = String, Path)),
    responses((status = 200, description = "The domain", body = DomainView)))]
async fn get_domain(
    Reader(caller): Reader,
    context: web::Data<Context>,
    name: web::Path<String>,
) -> Result<HttpResponse, Problem> {
    let record = find(&context, &name).await?;
    caller.require_domain(&record.domain)?;
    Ok(HttpResponse::Ok().json(view(&context, record)))
}

/// Edit a domain
#[utoipa::path(patch, path = "/api/v1/domains/{name}", tag = "domains", params(("name" = String, Path)), request_body = DomainFields,
    responses((status = 200, description = "The domain", body = DomainView)))]
async fn edit_domain(
    _: Admin,
    links: web::Data<Links>,
    name: web::Path<String>,
    Json(fields): Json<DomainFields>,
) -> Result<HttpResponse, Problem> {
    let domain = find(&links.context, &name).await?.domain;
    let record = write(&links.context, domain, |record| apply(&links, fields.clone(), record)).await?;
    Ok(HttpResponse::Ok().json(view(&links.context, record)))
}

/// Remove a domain
///
/// It answers 410 from then on. Its links and their statistics are kept.
#[utoipa::path(delete, path = "/api/v1/domains/{name}", tag = "domains", params(("name" = String, Path)),
    responses((status = 204, description = "It is removed")))]
async fn remove_domain(
    _: Admin,
    context: web::Data<Context>,
    name: web::Path<String>,
) -> Result<HttpResponse, Problem> {
    let domain = find(&context, &name).await?.domain;
    if domain == Domain::Default {
        return Err(Problem::conflict(
            "default_domain",
            "the default domain cannot be removed; it follows --public-url",
        ));
    }
    write(&context, domain, |record| {
        record.removed = true;
        Ok(())
    })
    .await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Registers `name`, unless it is registered already. A removed domain comes back.
pub(crate) async fn register(context: &Context, name: HostName) -> Result<(), Problem> {
    let add = |record: &mut DomainRecord| {
        record.removed = false;
        Ok(())
    };
    write(context, Domain::Named(name), add).await.map(drop)
}

/// A new link on a removed domain could not be visited.
pub(crate) fn require_in_use(context: &Context, domain: &Domain) -> Result<(), Problem> {
    match domain {
        Domain::Named(name)
            if context.directory.snapshot().domains.get(name).is_some_and(|record| record.removed) =>
        {
            Err(Problem::invalid("domain", format!("{name} was removed; add it again first"))
                .with_code("unknown_domain"))
        }
        _ => Ok(()),
    }
}

async fn find(context: &Context, name: &str) -> Result<DomainRecord, Problem> {
    context.directory.reread().await?;
    let snapshot = context.directory.snapshot();
    let record = match name.parse().ok().and_then(|name| context.directory.find_domain(&name)) {
        Some(Domain::Default) => Some(&snapshot.default_domain),
        Some(Domain::Named(name)) => snapshot.domains.get(&name).filter(|record| !record.removed),
        None => None,
    };
    record.cloned().ok_or_else(|| Problem::not_found(format!("{name} is not one of the domains")))
}

/// `change` sees a domain that was never registered as a removed one.
async fn write(
    context: &Context,
    domain: Domain,
    change: impl Fn(&mut DomainRecord) -> Result<(), Problem>,
) -> Result<DomainRecord, Problem> {
    loop {
        let (revision, mut record) = match context.store.registry.get(domain.as_stored()).await? {
            Some(stored) => (Some(stored.revision), stored.record),
            None => {
                require_room(context.directory.snapshot().domains.len(), "domains")?;
                let (removed, created_at) = (domain != Domain::Default, UnixMillis::now());
                (
                    None,
                    DomainRecord { domain: domain.clone(), created_at, removed, ..DomainRecord::default() },
                )
            }
        };
        change(&mut record)?;
        if context.store.registry.put(revision, &record).await? == Swap::Done {
            context.directory.publish_change().await;
            return Ok(record);
        }
    }
}

fn apply(links: &Links, fields: DomainFields, record: &mut DomainRecord) -> Result<(), Problem> {
    let target = |field, text: String| {
        let destination = links.destination(field, &text)?;
        links.check_unblocked(field, &destination).map(|()| destination)
    };
    fields.root_url.try_map(|text| target("root_url", text))?.store_in(&mut record.root_url);
    fields.not_found_url.try_map(|text| target("not_found_url", text))?.store_in(&mut record.not_found_url);
    fields.forward_not_found.store_or(&mut record.forward_not_found, false);

    let path_here = |target: &Option<Destination>| links.path_on(&record.domain, target.as_ref()?);
    let circle = |field| {
        Err(Problem::invalid(field, "this would send visitors round in a circle").with_code("self_link"))
    };
    if path_here(&record.root_url).is_some_and(|path| path.is_empty()) {
        return circle("root_url");
    }
    if record.forward_not_found && path_here(&record.not_found_url).is_some() {
        return circle("not_found_url");
    }
    Ok(())
}

fn view(context: &Context, record: DomainRecord) -> DomainView {
    DomainView {
        name: context.directory.domain_name(&record.domain).into(),
        default: record.domain == Domain::Default,
        base_url: context.directory.base_url(&record.domain),
        root_url: record.root_url,
        not_found_url: record.not_found_url,
        forward_not_found: record.forward_not_found,
    }
}
