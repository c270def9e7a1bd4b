//! A link as the API shows it.

use firn_api::Problem;
use firn_core::link::{DeadDestination, Preview, RedirectStatus, State};
use firn_core::rule::Rule;
use firn_core::template::Template;
use firn_core::{Code, Destination, Id, Link, UnixMillis, Workspace};
use firn_directory::Directory;
use serde::Serialize;
use utoipa::ToSchema;

use crate::links::{Links, Warning, version_tag};

#[derive(Serialize, ToSchema)]
#[schema(as = Link)]
pub(crate) struct LinkView {
    pub id: Id,
    pub domain: String,
    pub code: Code,
    pub short_url: String,
    /// Its other codes, which lead to it too.
    pub aliases: Vec<Code>,
    pub url: Destination,
    #[schema(required)]
    pub title: Option<String>,
    pub tags: Vec<String>,
    pub state: State,
    /// It leads to a blocked host, so visitors are refused whatever its state.
    pub blocked: bool,
    /// Its domain was removed, so visitors are refused whatever its state.
    pub domain_removed: bool,
    /// Only `with_deleted`, and a list with `deleted`, find such a link.
    pub deleted: bool,
    pub workspace: Workspace,
    /// The e-mail address of the person, or the name of the key, that made it.
    #[schema(required)]
    pub created_by: Option<String>,
    /// The person who made it, directly or with a key, or who was handed it.
    #[schema(required)]
    pub owner: Option<OwnerView>,
    pub created_at: UnixMillis,
    pub updated_at: UnixMillis,
    pub disabled: bool,
    #[schema(required)]
    pub starts_at: Option<UnixMillis>,
    #[schema(required)]
    pub expires_at: Option<UnixMillis>,
    #[schema(required)]
    pub max_clicks: Option<u64>,
    /// How much of `max_clicks` is gone.
    #[schema(required)]
    pub used_clicks: Option<u64>,
    #[schema(required)]
    pub fallback_url: Option<Destination>,
    pub redirect_status: RedirectStatus,
    pub forward_query: bool,
    pub forward_path: bool,
    pub track_conversions: bool,
    pub has_password: bool,
    pub rules: Vec<Rule>,
    #[schema(required)]
    pub note: Option<String>,
    #[schema(required)]
    pub template: Option<Template>,
    pub confirm: bool,
    #[schema(required)]
    pub preview: Option<Preview>,
    /// What the check of destinations has found. Visitors are still sent there.
    pub dead_destinations: Vec<DeadDestination>,
    /// Only in a list that is sorted by them: people's clicks, with the imported ones.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub clicks: Option<u64>,
    /// The total that another shortener had counted.
    pub imported_clicks: u64,
    /// For `If-Match`. A single link's answer has it as the `ETag` header too.
    pub etag: String,
    /// What is probably a mistake. Lists leave these out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(required = false)]
    pub warnings: Vec<Warning>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Owner)]
pub(crate) struct OwnerView {
    id: Id,
    /// Their e-mail address, where they have one.
    name: String,
}

impl OwnerView {
    pub fn of(id: Option<Id>, name: Option<String>) -> Option<Self> {
        Some(Self { id: id?, name: name.unwrap_or_default() })
    }
}

impl LinkView {
    pub async fn read(links: &Links, link: Link) -> Result<Self, Problem> {
        let used = links.used_clicks(&link).await?;
        Ok(Self::with_warnings(links, link, used).await)
    }

    pub async fn with_warnings(links: &Links, link: Link, used: u64) -> Self {
        let warnings = if link.deleted { Vec::new() } else { links.warnings(&link).await };
        Self { warnings, ..Self::new(&links.directory, link, used) }
    }

    pub fn new(directory: &Directory, link: Link, used: u64) -> Self {
        let snapshot = directory.snapshot();
        let blocked = link.destinations().any(|destination| snapshot.blocker_of(destination).is_some());
        Self {
            domain: directory.domain_name(&link.domain).into(),
            short_url: directory.short_url(&link.shown_key()),
            code: link.shown_code().clone(),
            aliases: link.other_codes(),
            clicks: None,
            state: link.state(UnixMillis::now(), used),
            blocked,
            domain_removed: snapshot
                .domains
                .get(link.domain.as_stored())
                .is_some_and(|record| record.removed),
            deleted: link.deleted,
            warnings: Vec::new(),
            etag: format!("\"{}\"", version_tag(&link)),
            used_clicks: link.max_clicks.map(|_| used),
            has_password: link.password_hash.is_some(),
            id: link.id,
            workspace: link.workspace,
            created_by: link.created_by,
            owner: OwnerView::of(link.owner, link.owner_name),
            url: link.url,
            title: link.title,
            tags: link.tags,
            created_at: link.created_at,
            updated_at: link.updated_at,
            disabled: link.disabled,
            starts_at: link.starts_at,
            expires_at: link.expires_at,
            max_clicks: link.max_clicks,
            fallback_url: link.fallback_url,
            redirect_status: link.redirect_status,
            forward_query: link.forward_query,
            forward_path: link.forward_path,
            track_conversions: link.track_conversions,
            rules: link.rules,
            note: link.note,
            template: link.template,
            confirm: link.confirm,
            preview: Some(link.preview).filter(|preview| !preview.is_empty()),
            dead_destinations: link.dead_destinations,
            imported_clicks: link.imported_clicks,
        }
    }
}
