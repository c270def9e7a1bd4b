//! Shared reports, as they are stored: with a hash in place of the token.

use serde::{Deserialize, Serialize};

use crate::{Id, LinkKey, UnixMillis, Workspace};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Share {
    pub id: Id,
    pub workspace: Workspace,
    pub subject: SharedSubject,
    /// SHA-256 of the token, in hex.
    pub hash: String,
    /// An argon2 hash in PHC form.
    pub password_hash: Option<String>,
    /// Whether it shows conversions and revenue too.
    pub conversions: bool,
    pub created_at: UnixMillis,
    pub created_by: String,
    pub expires_at: Option<UnixMillis>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SharedSubject {
    /// With its ID, so that a later link with the same code is not shared.
    Link(Id, LinkKey),
    Tag(String),
}

impl Share {
    pub fn name_of(workspace: &Workspace, id: Id) -> String {
        format!("{workspace}/{id}")
    }
}
