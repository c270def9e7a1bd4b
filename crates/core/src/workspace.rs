//! Workspaces and roles. Whatever names no workspace, as all that the first release stored, belongs to `default`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;
use utoipa::ToSchema;

use crate::{Domain, UnixMillis};

pub const MAX_NAME_BYTES: usize = 40;
/// No tag holds a control character, so no tag of the default workspace begins with this one.
const TAG_MARK: char = '\u{1}';

/// A workspace's name, which never changes. Parse input: deserialising trusts the text.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(from = "String", into = "String")]
#[schema(as = WorkspaceName, value_type = String, examples("sales"))]
pub struct Workspace(SmolStr);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "a workspace's name is up to {MAX_NAME_BYTES} letters from a to z, digits, hyphens and underscores, such as sales-emea"
)]
pub struct WorkspaceError;

impl Workspace {
    pub const DEFAULT: Self = Self(SmolStr::new_inline("default"));

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_default(&self) -> bool {
        *self == Self::DEFAULT
    }

    /// A tag as the indexes hold it. Each workspace's tags sort together, and no text can pass for another's.
    pub fn index_tag(&self, tag: &str) -> String {
        match self.is_default() {
            true if tag <= "\u{2}" => "\u{2}".into(),
            true => tag.into(),
            false => format!("{TAG_MARK}{self}{TAG_MARK}{tag}"),
        }
    }

    /// Undoes [`Workspace::index_tag`]. `None` for a tag of another workspace.
    pub fn tag_of<'a>(&self, indexed: &'a str) -> Option<&'a str> {
        match indexed.strip_prefix(TAG_MARK) {
            None => self.is_default().then_some(indexed),
            Some(rest) => rest.strip_prefix(self.as_str())?.strip_prefix(TAG_MARK),
        }
    }

    /// What the statistics sum this workspace's clicks on `domain` under. To them it is a domain of its own, so a
    /// workspace's report costs what a domain's does.
    pub fn part_of(&self, domain: &Domain) -> Domain {
        if self.is_default() { domain.clone() } else { format!("{self}/{}", domain.as_stored()).into() }
    }

    /// Undoes [`Workspace::part_of`].
    pub fn whole_domain(part: Domain) -> Domain {
        part.as_stored().split_once('/').map(|(_, domain)| Domain::from_stored(domain)).unwrap_or(part)
    }
}

impl Default for Workspace {
    fn default() -> Self {
        Self::DEFAULT
    }
}

impl FromStr for Workspace {
    type Err = WorkspaceError;

    fn from_str(text: &str) -> Result<Self, WorkspaceError> {
        let name = text.trim().to_ascii_lowercase();
        let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        (is_plain && (1..=MAX_NAME_BYTES).contains(&name.len())).then(|| name.into()).ok_or(WorkspaceError)
    }
}

impl From<String> for Workspace {
    fn from(stored: String) -> Self {
        Self(stored.into())
    }
}

impl From<Workspace> for String {
    fn from(workspace: Workspace) -> Self {
        workspace.0.into()
    }
}

impl fmt::Display for Workspace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// Every workspace but `default` has one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct WorkspaceRecord {
    pub name: Workspace,
    pub created_at: UnixMillis,
}

/// A `viewer` reads links and reports. An `author` makes links, and reads and changes only their own. An `editor`
/// changes any link, and imports. An `admin` also manages members, keys and domains, and reads the audit log.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Viewer,
    Author,
    Editor,
    Admin,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("a role is viewer, author, editor or admin")]
pub struct RoleError;

impl Role {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Viewer => "viewer",
            Self::Author => "author",
            Self::Editor => "editor",
            Self::Admin => "admin",
        }
    }
}

impl FromStr for Role {
    type Err = RoleError;

    fn from_str(text: &str) -> Result<Self, RoleError> {
        let all = [Self::Viewer, Self::Author, Self::Editor, Self::Admin];
        all.into_iter().find(|role| role.as_str().eq_ignore_ascii_case(text.trim())).ok_or(RoleError)
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
