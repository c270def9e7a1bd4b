//! The records of people and workspaces. A name that begins with a workspace lets its records be read together.

use firn_core::person::{Invitation, Person};
use firn_core::workspace::WorkspaceRecord;
use firn_core::{Id, Workspace};
use serde::{Deserialize, Serialize};

use super::Record;
use super::keys::position;

/// Leads from what someone signs in with to who they are.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Login {
    pub name: String,
    pub person: Id,
}

/// Written before someone joins, and never removed, so check it against the person.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub workspace: Workspace,
    pub person: Id,
}

/// Written before a link moves into a workspace, whose statistics then hold only its later clicks.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MovedLink {
    pub workspace: Workspace,
    pub link: Id,
}

impl Record for WorkspaceRecord {
    const KIND: &'static str = "workspace";
    fn name(&self) -> String {
        self.name.to_string()
    }
}

impl Record for Person {
    const KIND: &'static str = "person";
    fn name(&self) -> String {
        self.id.to_string()
    }
}

impl Record for Login {
    const KIND: &'static str = "login";
    fn name(&self) -> String {
        self.name.clone()
    }
}

impl Record for Member {
    const KIND: &'static str = "member";
    fn name(&self) -> String {
        format!("{}/{}", self.workspace, position(self.person))
    }
}

impl Record for Invitation {
    const KIND: &'static str = "invitation";
    fn name(&self) -> String {
        format!("{}/{}", self.workspace, self.hash)
    }
}

impl Record for MovedLink {
    const KIND: &'static str = "moved_link";
    fn name(&self) -> String {
        format!("{}/{}", self.workspace, self.link)
    }
}
