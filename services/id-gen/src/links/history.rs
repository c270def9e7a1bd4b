//! A link's history: who changed what, and when.

use firn_access::Actor;
use firn_core::{Link, UnixMillis};
use firn_store::links::{Action, Event, FieldChange};
use serde::Serialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::{LinkError, LinkName, Links};

/// A restore is stored as an edit of this field, which every release can read.
const RESTORED: &str = "deleted";

#[derive(Serialize, ToSchema)]
pub(crate) struct LinkEvent {
    pub version: u32,
    at: UnixMillis,
    /// A person's e-mail address or a key's name, where it is known.
    #[schema(required)]
    by: Option<String>,
    /// `created`, `edited`, `deleted` or `restored`.
    action: &'static str,
    /// Each has a `field`, and its value `from` and `to`.
    #[schema(value_type = Vec<Object>)]
    changes: Vec<FieldChange>,
}

impl Links {
    /// Newest first, from the version below `before`. It may answer with one more than `limit`.
    pub(crate) async fn history(
        &self,
        actor: &Actor,
        name: LinkName<'_>,
        before: u32,
        limit: usize,
    ) -> Result<Vec<LinkEvent>, LinkError> {
        let link = self.get_even_if_deleted(actor, name).await?;
        let changes = self.store.links.history(link.id, before, limit).await?;
        let changes = changes.into_iter().map(|Event { version, at, by, action, mut changes }| {
            let action = match action {
                _ if changes.pop_if(|change| change.field == RESTORED).is_some() => "restored",
                Action::Created => "created",
                Action::Edited => "edited",
                Action::Deleted => "deleted",
            };
            LinkEvent { version, at, by: Some(by), action, changes }
        });
        let creation = LinkEvent {
            version: 1,
            at: link.created_at,
            by: link.created_by,
            action: "created",
            changes: Vec::new(),
        };
        Ok(changes.chain((before > 1).then_some(creation)).collect())
    }

    /// The title, tags and click limit that the link was made with.
    pub(crate) async fn as_first_made(&self, link: &Link) -> Result<Link, firn_store::StoreError> {
        let mut first = link.clone();
        let events = if link.version > 1 {
            self.store.links.history(link.id, u32::MAX, 1000).await?
        } else {
            Vec::new()
        };
        for FieldChange { field, from, .. } in events.into_iter().flat_map(|event| event.changes) {
            match field.as_str() {
                "title" => first.title = serde_json::from_value(from)?,
                "tags" => first.tags = serde_json::from_value(from)?,
                "max_clicks" => first.max_clicks = serde_json::from_value(from)?,
                "password" if from == false => first.password_hash = None,
                _ => {}
            }
        }
        Ok(first)
    }
}

pub(super) fn event(actor: &Actor, old: &Link, new: &Link) -> Event {
    let mut changes = changes(old, new);
    if old.deleted && !new.deleted {
        changes.push(FieldChange { field: RESTORED.into(), from: true.into(), to: false.into() });
    }
    let action = if new.deleted { Action::Deleted } else { Action::Edited };
    Event { version: new.version, at: new.updated_at, by: actor.name().into(), action, changes }
}

pub(crate) fn changes(old: &Link, new: &Link) -> Vec<FieldChange> {
    let pairs = writable(old).into_iter().zip(writable(new));
    let changes = pairs.filter(|((_, from), (_, to))| from != to).map(|((field, from), (_, to))| {
        // A history says only whether there was a password.
        let shown = |value: Value| if field == "password" { value.is_string().into() } else { value };
        FieldChange { field: field.into(), from: shown(from), to: shown(to) }
    });
    changes.collect()
}

fn writable(link: &Link) -> [(&'static str, Value); 26] {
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
        ("track_conversions", json!(link.track_conversions)),
        ("password", json!(link.password_hash)),
        ("rules", json!(link.rules)),
        ("note", json!(link.note)),
        ("template", json!(link.template)),
        ("confirm", json!(link.confirm)),
        ("preview_title", json!(link.preview.title)),
        ("preview_description", json!(link.preview.description)),
        ("preview_image", json!(link.preview.image)),
        ("code", json!(link.shown_code())),
        ("aliases", json!(link.other_codes())),
        ("dead_destinations", link.dead_destinations.iter().map(|dead| dead.url.as_str()).collect()),
        ("imported_clicks", json!(link.imported_clicks)),
        ("workspace", json!(link.workspace)),
        ("owner", json!(link.owner_name)),
    ]
}
