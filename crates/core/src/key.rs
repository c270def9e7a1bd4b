//! API keys, as they are stored: the secret itself never is.

use serde::{Deserialize, Serialize};

use crate::{Domain, Id, UnixMillis};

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
