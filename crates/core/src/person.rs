//! People, as they are stored. Of passwords, sessions, invitations and recovery codes, only hashes are.

use serde::{Deserialize, Serialize};

use crate::workspace::Role;
use crate::{Id, UnixMillis, Workspace};

/// One record, so that one write takes away a role and ends the sessions that had it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Person {
    pub id: Id,
    /// Only a label for someone who uses single sign-on. It may then be empty.
    pub email: String,
    pub name: String,
    pub created_at: UnixMillis,
    /// The identity provider that knows them. Without one, they sign in with a password.
    pub issuer: Option<String>,
    /// An argon2 hash in PHC form.
    pub password_hash: Option<String>,
    pub totp: Option<Totp>,
    pub reset: Option<Reset>,
    pub signed_in_at: Option<UnixMillis>,
    /// In the order of joining.
    pub memberships: Vec<Membership>,
    /// Oldest first.
    pub sessions: Vec<Session>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Membership {
    pub workspace: Workspace,
    pub joined_at: UnixMillis,
    /// From an invitation or an admin.
    pub given: Option<Role>,
    /// From their groups, as of their last single sign-on.
    pub from_groups: Option<Role>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Session {
    pub id: Id,
    pub hash: String,
    pub created_at: UnixMillis,
    pub expires_at: UnixMillis,
    pub browser: Option<String>,
    pub os: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Totp {
    /// In Base32.
    pub secret: String,
    /// It is asked for only once a first code has shown that the app has the secret.
    pub is_confirmed: bool,
    /// No code of this time step, or of an earlier one, works again.
    pub last_step: u64,
    pub recovery_hashes: Vec<String>,
    /// Wrong codes in a row.
    pub failures: u32,
    pub failed_at: UnixMillis,
}

/// A link that sets a new password.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reset {
    pub hash: String,
    pub expires_at: UnixMillis,
    pub issued_by: Option<Id>,
    pub removes_totp: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Invitation {
    pub id: Id,
    pub workspace: Workspace,
    pub hash: String,
    pub email: String,
    pub role: Role,
    pub created_at: UnixMillis,
    pub expires_at: UnixMillis,
    pub invited_by: Option<Id>,
    pub invited_by_name: String,
    /// Set before they join, so that only one person does.
    pub taken_by: Option<Id>,
}

impl Person {
    pub fn new(id: Id, now: UnixMillis) -> Self {
        Self {
            id,
            email: String::new(),
            name: String::new(),
            created_at: now,
            issuer: None,
            password_hash: None,
            totp: None,
            reset: None,
            signed_in_at: None,
            memberships: Vec::new(),
            sessions: Vec::new(),
        }
    }

    /// What links, their history and the audit log call them.
    pub fn label(&self) -> &str {
        if self.email.is_empty() { &self.name } else { &self.email }
    }

    pub fn membership(&self, workspace: &Workspace) -> Option<&Membership> {
        self.memberships.iter().find(|membership| membership.workspace == *workspace)
    }

    pub fn role_in(&self, workspace: &Workspace) -> Option<Role> {
        self.membership(workspace)?.role()
    }

    pub fn has_totp(&self) -> bool {
        self.totp.as_ref().is_some_and(|totp| totp.is_confirmed)
    }

    /// A membership that is left with no role ends, and so does every session. Someone who is left with no workspace
    /// has no way to sign in.
    pub fn change_membership(
        &mut self,
        workspace: &Workspace,
        now: UnixMillis,
        change: impl FnOnce(&mut Membership),
    ) {
        let before = self.role_in(workspace);
        if before.is_none() {
            let new =
                Membership { workspace: workspace.clone(), joined_at: now, given: None, from_groups: None };
            self.memberships.push(new);
        }
        self.memberships.iter_mut().find(|membership| membership.workspace == *workspace).map(change);
        self.memberships.retain(|membership| membership.role().is_some());
        match (before, self.role_in(workspace)) {
            (Some(_), None) => self.sessions.clear(),
            // Whoever issued it had no say over the new workspace.
            (None, Some(_)) => self.reset = None,
            _ => {}
        }
        if self.memberships.is_empty() {
            (self.password_hash, self.totp, self.reset) = (None, None, None);
        }
    }
}

impl Membership {
    pub fn role(&self) -> Option<Role> {
        self.given.max(self.from_groups)
    }
}
