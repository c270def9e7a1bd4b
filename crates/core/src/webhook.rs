//! Webhooks, as they are stored.

use serde::{Deserialize, Serialize};

use crate::{Id, UnixMillis, Workspace};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, utoipa::ToSchema)]
#[non_exhaustive]
pub enum EventType {
    #[serde(rename = "link.created")]
    LinkCreated,
    #[serde(rename = "link.updated")]
    LinkUpdated,
    #[serde(rename = "link.deleted")]
    LinkDeleted,
    #[serde(rename = "clicks.recorded")]
    ClicksRecorded,
    #[serde(rename = "conversion.created")]
    ConversionCreated,
    #[serde(rename = "conversion.refunded")]
    ConversionRefunded,
}

impl EventType {
    pub const ALL: [Self; 6] = [
        Self::LinkCreated,
        Self::LinkUpdated,
        Self::LinkDeleted,
        Self::ClicksRecorded,
        Self::ConversionCreated,
        Self::ConversionRefunded,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::LinkCreated => "link.created",
            Self::LinkUpdated => "link.updated",
            Self::LinkDeleted => "link.deleted",
            Self::ClicksRecorded => "clicks.recorded",
            Self::ConversionCreated => "conversion.created",
            Self::ConversionRefunded => "conversion.refunded",
        }
    }
}

/// `json` is for programs. The others are messages for people.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = WebhookFormat)]
#[non_exhaustive]
pub enum Format {
    Json,
    Slack,
    Discord,
}

/// Its serde form is stored, so fields are only ever added, with defaults.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Webhook {
    pub id: Id,
    pub workspace: Workspace,
    pub url: String,
    pub format: Format,
    pub events: Vec<EventType>,
    /// Only links that carry it.
    pub tag: Option<String>,
    /// The feed's cursor as of when it began to take clicks.
    pub clicks_from: Option<String>,
    /// `whsec_` and Base64.
    pub secret: String,
    /// The secret before the last rotation, and until when it signs too.
    pub old_secret: Option<(String, UnixMillis)>,
    /// Why it is off, if it is.
    pub disabled: Option<String>,
    /// Raised by every edit, which ends the pause after a failure.
    pub version: u32,
    pub created_at: UnixMillis,
}

impl Webhook {
    pub fn name_of(workspace: &Workspace, id: Id) -> String {
        format!("{workspace}/{id}")
    }

    /// `tags` are those of the link that the event is about.
    pub fn wants(&self, event: EventType, tags: &[String]) -> bool {
        self.disabled.is_none()
            && self.events.contains(&event)
            && self.tag.as_ref().is_none_or(|tag| tags.contains(tag))
    }
}
