//! API keys, as they are stored: with a hash in place of the secret.

use serde::{Deserialize, Serialize};

use crate::{Domain, Id, UnixMillis, Workspace};

/// Each scope includes those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    Read,
    Write,
    Admin,
}

impl Scope {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Admin => "admin",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ApiKey {
    pub id: Id,
    pub name: String,
    /// SHA-256 of the secret, in hex. The secret is random, so a slow hash would add nothing.
    pub hash: String,
    pub scopes: Vec<Scope>,
    /// `None` reaches every domain.
    pub domains: Option<Vec<Domain>>,
    pub created_at: UnixMillis,
    pub expires_at: Option<UnixMillis>,
}

impl ApiKey {
    pub fn allows(&self, needed: Scope) -> bool {
        self.scopes.iter().any(|&scope| scope >= needed)
    }

    pub fn reaches(&self, domain: &Domain) -> bool {
        self.domains.as_ref().is_none_or(|domains| domains.contains(domain))
    }
}

/// A key, and whose it is.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct OwnedKey {
    #[serde(flatten)]
    pub key: ApiKey,
    #[serde(default, skip_serializing_if = "Workspace::is_default")]
    pub workspace: Workspace,
    /// The label of the person, or the name of the key, that made it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub created_by: Option<String>,
    /// The person who made it, directly or with another key. It ends when they leave.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<Id>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner_name: Option<String>,
    /// Its secret is stored too, to check signatures of the time.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub timed_signatures: bool,
    /// It was given the scope `convert`. That is no [`Scope`], because `read` does not come with it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub converts: bool,
}

impl From<ApiKey> for OwnedKey {
    fn from(key: ApiKey) -> Self {
        Self {
            key,
            workspace: Workspace::DEFAULT,
            created_by: None,
            owner: None,
            owner_name: None,
            timed_signatures: false,
            converts: false,
        }
    }
}
