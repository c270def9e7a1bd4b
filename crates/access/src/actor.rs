//! Who is calling, and in which workspace.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use firn_core::key::{ApiKey, OwnedKey, Scope};
use firn_core::person::{Person, Session};
use firn_core::share::Share;
use firn_core::workspace::Role;
use firn_core::{Id, UnixMillis, Workspace};

/// Someone who has signed in. [`Actor::may`] says what they may do.
#[derive(Debug, Clone)]
pub struct Actor {
    credential: Arc<Credential>,
    workspace: Workspace,
    role: Role,
}

#[derive(Debug)]
pub(crate) struct Credential {
    /// A session is described as a key too, with its person's ID and label.
    owned: OwnedKey,
    holder: Holder,
    is_revoked: AtomicBool,
}

#[derive(Debug)]
enum Holder {
    AdminKey,
    StoredKey,
    Session(Box<Person>, Id),
    Share(Box<Share>),
}

/// Why a key or a session is no good any more.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Lapsed {
    #[error("this API key is not known, or was revoked")]
    Revoked,
    #[error("this API key expired at {0}")]
    Expired(UnixMillis),
    #[error("this session has ended; sign in again")]
    SignedOut,
    #[error("this report is no longer shared")]
    NotShared,
    #[error("this report needs its password")]
    Locked,
}

impl Actor {
    pub(crate) fn of_admin_key(key: ApiKey) -> Self {
        Self::new(key.into(), Holder::AdminKey, Role::Admin)
    }

    pub(crate) fn of_key(owned: OwnedKey) -> Self {
        let role = match owned.key.scopes.iter().max() {
            Some(Scope::Admin) => Role::Admin,
            Some(Scope::Write) => Role::Editor,
            Some(Scope::Read) | None => Role::Viewer,
        };
        Self::new(owned, Holder::StoredKey, role)
    }

    pub(crate) fn of_share(share: Share) -> Self {
        let key = ApiKey {
            id: share.id,
            name: "a shared report".into(),
            hash: share.hash.clone(),
            scopes: Vec::new(),
            domains: None,
            created_at: share.created_at,
            expires_at: None,
        };
        let owned = OwnedKey { workspace: share.workspace.clone(), ..key.into() };
        Self::new(owned, Holder::Share(share.into()), Role::Viewer)
    }

    /// For what a workspace's other services send in, once their signature has been checked. It only reports conversions.
    pub fn of_integration(workspace: Workspace, name: &str) -> Self {
        let (id, hash, scopes, domains, created_at, expires_at) =
            (Id::from_bits(1), String::new(), Vec::new(), None, UnixMillis(0), None);
        let key = ApiKey { id, name: name.into(), hash, scopes, domains, created_at, expires_at };
        Self::of_key(OwnedKey { workspace, converts: true, ..key.into() })
    }

    /// For what the server does to a workspace's links by itself.
    pub fn of_task(workspace: Workspace, name: &str) -> Self {
        let (id, hash, scopes, domains, created_at, expires_at) =
            (Id::from_bits(1), String::new(), vec![Scope::Write], None, UnixMillis(0), None);
        let key = ApiKey { id, name: name.into(), hash, scopes, domains, created_at, expires_at };
        Self::of_key(OwnedKey { workspace, ..key.into() })
    }

    /// In the person's first workspace. `None` if they are in none.
    pub fn of_session(person: Person, session: &Session) -> Option<Self> {
        let first = person.memberships.first()?;
        let key = ApiKey {
            id: person.id,
            name: person.label().into(),
            hash: session.hash.clone(),
            scopes: Vec::new(),
            domains: None,
            created_at: session.created_at,
            expires_at: Some(session.expires_at),
        };
        let (role, workspace) = (first.role()?, first.workspace.clone());
        let (owner, owner_name) = (Some(person.id), Some(key.name.clone()));
        let owned = OwnedKey { workspace, owner, owner_name, ..key.into() };
        Some(Self::new(owned, Holder::Session(person.into(), session.id), role))
    }

    fn new(owned: OwnedKey, holder: Holder, role: Role) -> Self {
        let workspace = owned.workspace.clone();
        Self { credential: Arc::new(Credential { owned, holder, is_revoked: false.into() }), workspace, role }
    }

    /// The same caller in another workspace, if they are in it. The admin key is in all, even in one that was never made.
    pub fn within(&self, workspace: &Workspace) -> Option<Self> {
        let role = match &self.credential.holder {
            Holder::AdminKey => Role::Admin,
            Holder::StoredKey | Holder::Share(_) => (*workspace == self.workspace).then_some(self.role)?,
            Holder::Session(person, _) => person.role_in(workspace)?,
        };
        Some(Self { credential: self.credential.clone(), workspace: workspace.clone(), role })
    }

    /// For long work: fails once this process knows that the key or the session has ended.
    pub fn confirm(&self) -> Result<(), Lapsed> {
        let expired = self.key().expires_at.filter(|&end| end <= UnixMillis::now());
        match (self.credential.is_revoked.load(Relaxed), expired) {
            (false, None) => Ok(()),
            _ if self.session().is_some() => Err(Lapsed::SignedOut),
            (false, Some(end)) => Err(Lapsed::Expired(end)),
            (true, _) => Err(Lapsed::Revoked),
        }
    }

    /// The key's, or the person's.
    pub fn id(&self) -> Id {
        self.key().id
    }

    /// What a link's history and the audit log call this actor.
    pub fn name(&self) -> &str {
        &self.key().name
    }

    pub fn key(&self) -> &ApiKey {
        &self.credential.owned.key
    }

    /// Its `owner` is the person who answers for what this actor makes.
    pub fn owned_key(&self) -> &OwnedKey {
        &self.credential.owned
    }

    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    /// A key has the role that matches its scopes.
    pub fn role(&self) -> Role {
        self.role
    }

    /// The person as they were when the request began, and the session's ID.
    pub fn session(&self) -> Option<(&Person, Id)> {
        if let Holder::Session(person, id) = &self.credential.holder { Some((person, *id)) } else { None }
    }

    /// The report that is all that this actor may read.
    pub fn share(&self) -> Option<&Share> {
        if let Holder::Share(share) = &self.credential.holder { Some(share) } else { None }
    }

    pub fn is_admin_key(&self) -> bool {
        matches!(self.credential.holder, Holder::AdminKey)
    }

    /// Every copy of this actor sees it.
    pub(crate) fn revoke(&self) {
        self.credential.revoke();
    }

    pub(crate) fn is_at_work(&self) -> bool {
        Arc::strong_count(&self.credential) > 1
    }

    pub(crate) fn downgrade(&self) -> Weak<Credential> {
        Arc::downgrade(&self.credential)
    }
}

impl Credential {
    pub fn revoke(&self) {
        self.is_revoked.store(true, Relaxed);
    }

    /// Whether `now` has lost this session, or a role that it began with.
    pub fn is_outdated_by(&self, now: Option<&Person>) -> bool {
        let (Holder::Session(before, id), Some(now)) = (&self.holder, now) else { return true };
        now.sessions.iter().all(|session| session.id != *id)
            || before.memberships.iter().any(|had| now.role_in(&had.workspace) < had.role())
    }
}
