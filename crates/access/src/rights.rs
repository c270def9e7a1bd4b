//! The one question: may this actor do this, to that?

use firn_core::domain::Ownership;
use firn_core::key::Scope;
use firn_core::workspace::Role;
use firn_core::{Domain, Link, Workspace};
use firn_store::links::Within;

use crate::Actor;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    ReadOwnKey,
    ReadLinks,
    /// Edit or delete one that exists.
    WriteLinks,
    CreateLinks,
    ImportLinks,
    MoveLinks,
    ReadReports,
    /// The one report that a shared report's token opens too: totals, a series and breakdowns.
    ReadSummary,
    ShareReports,
    ReportConversions,
    /// Webhooks, and what other services send in.
    ManageWebhooks,
    /// The unknown codes that were asked for, which are nobody's own.
    ReadMisses,
    ReadDomains,
    DecodeIds,
    MintIds,
    ManageAccount,
    ManageTags,
    ManageDomains,
    ManageKeys,
    ManageMembers,
    ReadAudit,
    /// Make workspaces, and decide whose a domain is.
    ManageWorkspaces,
    ManageBlockedHosts,
    ReadWorkers,
}

#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Resource<'a> {
    /// Asks whether the action is allowed anywhere at all.
    Any,
    Link(&'a Link),
    Domain(&'a Domain, &'a Ownership),
    /// What all of the workspace's domains share.
    Workspace,
    /// What all workspaces share. The admins of `default` are the server's admins.
    Server,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Denied {
    #[error("this key lacks the `{}` scope", .0.as_str())]
    MissingScope(Scope),
    #[error("this needs the role {0}")]
    MissingRole(Role),
    #[error("this key is held to other domains")]
    OtherDomain,
    #[error("this concerns every domain, and this key is held to some")]
    WholeServer,
    #[error(
        "this concerns the whole server, so it is for the admin key and the admins of the workspace `default`"
    )]
    NotServerAdmin,
    #[error("this is for a person who has signed in, and not for a key")]
    NotAPerson,
    #[error("the token of a shared report reads that report, and nothing else")]
    OnlyShared,
    /// It is someone else's. Answer as if it did not exist.
    #[error("there is no such link or domain")]
    Hidden,
}

impl Action {
    /// The least role, and what it always concerns.
    fn needs(self) -> (Role, Option<Resource<'static>>) {
        use Action::*;
        match self {
            ReadOwnKey | ReadLinks | ReadReports | ReadSummary | ReadMisses | ReadDomains | DecodeIds
            | ManageAccount => (Role::Viewer, None),
            WriteLinks | CreateLinks | MintIds => (Role::Author, None),
            ImportLinks | ReportConversions => (Role::Editor, None),
            ManageTags | ShareReports => (Role::Editor, Some(Resource::Workspace)),
            MoveLinks | ManageDomains | ManageKeys | ManageMembers | ManageWebhooks | ReadAudit => {
                (Role::Admin, Some(Resource::Workspace))
            }
            ManageWorkspaces | ManageBlockedHosts | ReadWorkers => (Role::Admin, Some(Resource::Server)),
        }
    }
}

/// The scope that lets a key do all that `role` may.
pub fn scope_of(role: Role) -> Scope {
    match role {
        Role::Viewer => Scope::Read,
        Role::Author | Role::Editor => Scope::Write,
        Role::Admin => Scope::Admin,
    }
}

#[expect(clippy::disallowed_methods, reason = "this is the one place that decides")]
impl Actor {
    pub fn may(&self, action: Action, resource: Resource<'_>) -> Result<(), Denied> {
        let (role, always) = action.needs();
        match self.session() {
            None if self.share().is_some() => {
                let is_its_report = action == Action::ReadSummary && matches!(resource, Resource::Any);
                return is_its_report.then_some(()).ok_or(Denied::OnlyShared);
            }
            None if action == Action::ReportConversions && self.owned_key().converts => {}
            Some(_) if self.role() < role && !matches!(always, Some(Resource::Server)) => {
                return Err(Denied::MissingRole(role));
            }
            None if action == Action::ManageAccount => return Err(Denied::NotAPerson),
            None if !self.key().allows(scope_of(role)) => return Err(Denied::MissingScope(scope_of(role))),
            _ => {}
        }
        always.into_iter().chain([resource]).try_for_each(|resource| self.reach(action, resource))
    }

    fn reach(&self, action: Action, resource: Resource<'_>) -> Result<(), Denied> {
        let require = |holds: bool, denied| holds.then_some(()).ok_or(denied);
        match resource {
            Resource::Any => Ok(()),
            Resource::Link(link) => {
                require(self.links().admits(link), Denied::Hidden)?;
                require(self.key().reaches(&link.domain), Denied::OtherDomain)
            }
            Resource::Domain(domain, ownership) => {
                let is_about_old_links = matches!(
                    action,
                    Action::ReadLinks | Action::WriteLinks | Action::ReadReports | Action::ReportConversions
                );
                let is_open = ownership.is_open_to(self.workspace());
                require(is_open || is_about_old_links && ownership.changed_hands, Denied::Hidden)?;
                require(self.key().reaches(domain), Denied::OtherDomain)?;
                match (action, &ownership.workspace) {
                    (Action::ManageDomains, None) => self.reach(action, Resource::Server),
                    (Action::ReadMisses, _) if self.role() == Role::Author => {
                        Err(Denied::MissingRole(Role::Editor))
                    }
                    // A visitor may have mistyped any workspace's code.
                    (Action::ReadMisses, None) => {
                        require(self.workspace().is_default(), Denied::NotServerAdmin)
                    }
                    _ => Ok(()),
                }
            }
            Resource::Workspace => require(self.key().domains.is_none(), Denied::WholeServer),
            Resource::Server => {
                self.reach(action, Resource::Workspace)?;
                let there = self.within(&Workspace::DEFAULT);
                require(there.is_some_and(|there| there.role() == Role::Admin), Denied::NotServerAdmin)
            }
        }
    }

    /// Narrows a list or a report before it is read. With [`Actor::domains`], these are all the links that it may read.
    pub fn links(&self) -> Within {
        let owner = (self.role() == Role::Author).then(|| self.id());
        Within { workspace: self.workspace().clone(), owner, ..Within::default() }
    }

    /// `None` is every domain.
    pub fn domains(&self) -> Option<Vec<Domain>> {
        self.key().domains.clone()
    }
}
