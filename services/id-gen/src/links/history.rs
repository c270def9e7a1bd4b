//! A link's history: which key changed what, and when.

use actix_web::web;
use firn_core::{Link, UnixMillis};
use firn_runtime::Problem;
use firn_runtime::api::{Limit, Page, Query};
use firn_runtime::auth::{Caller, Reader};
use firn_store::links::{Action, Event, FieldChange};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::{IntoParams, ToSchema};

use super::Links;

pub(super) fn event(caller: &Caller, old: &Link, new: &Link) -> Event {
    let pairs = writable(old).into_iter().zip(writable(new));
    let changes = pairs.filter(|((_, from), (_, to))| from != to).map(|((field, from), (_, to))| {
        // A history says only whether there was a password.
        let shown = |value: Value| if field == "password" { value.is_string().into() } else { value };
        FieldChange { field: field.into(), from: shown(from), to: shown(to) }
    });
    let action = if new.deleted { Action::Deleted } else { Action::Edited };
    Event {
        version: new.version,
        at: new.updated_at,
        by: caller.name.clone(),
        action,
        changes: changes.collect(),
    }
}

fn writable(link: &Link) -> [(&'static str, Value); 13] {
    [
        ("url", json!(link.url)),
        ("title", json!(link.title)),
        ("tags", json!(link.tags)),
        ("disabled", json!(link.disabled)),
        ("starts_at", json!(link.starts_at)),
        ("expires_at", json!(link.expires_at)),
        ("max_clicks", json!(link.max_clicks)),
        ("fallback_url", json!(link.fallback_url)),
        ("redirect_status", json!(link.redirect_status)),
        ("forward_query", json!(link.forward_query)),
        ("forward_path", json!(link.forward_path)),
        ("password", json!(link.password_hash)),
        ("rules", json!(link.rules)),
    ]
}

#[derive(Serialize, ToSchema)]
pub(super) struct LinkEvent {
    version: u32,
    at: UnixMillis,
    /// The name of the key, where it is known.
    #[schema(required)]
    by: Option<String>,
    /// `created`, `edited` or `deleted`.
    #[schema(value_type = String)]
    action: Action,
    /// Each has a `field`, and its value `from` and `to`.
    #[schema(value_type = Vec<Object>)]
    changes: Vec<FieldChange>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct HistoryQuery {
    domain: Option<String>,
    #[serde(default)]
    #[param(value_type = Option<u16>, minimum = 1, maximum = 1000)]
    limit: Limit,
    #[param(value_type = Option<String>)]
    cursor: Option<u32>,
}

/// Show a link's history
///
/// Newest first. A deleted link keeps it until it is purged.
#[utoipa::path(get, path = "/api/v1/links/{code}/history", tag = "links", params(("code" = String, Path), HistoryQuery),
    responses((status = 200, description = "A page of events", body = Page<LinkEvent>)))]
pub(super) async fn link_history(
    Reader(caller): Reader,
    links: web::Data<Links>,
    code: web::Path<String>,
    Query(query): Query<HistoryQuery>,
) -> Result<web::Json<Page<LinkEvent>>, Problem> {
    let link = links.stored(&links.key(&caller, query.domain.as_deref(), &code).await?).await?;
    let before = query.cursor.unwrap_or(u32::MAX);
    let changes = links.context.store.links.history(link.id, before, query.limit.get() + 1).await?;
    let changes = changes.into_iter().map(|Event { version, at, by, action, changes }| LinkEvent {
        version,
        at,
        by: Some(by),
        action,
        changes,
    });
    let creation = LinkEvent {
        version: 1,
        at: link.created_at,
        by: link.created_by,
        action: Action::Created,
        changes: Vec::new(),
    };
    let events = changes.chain((before > 1).then_some(creation));
    Ok(web::Json(Page::cut(events, query.limit, |event| event.version.to_string())))
}
