//! The connections of a process. The driver waits for every node that it is connected to when it starts and when it
//! prepares a statement. So a process that knows its datacenter works on that one's nodes alone, and has a second
//! session for the little that it asks of other regions.

use std::sync::Arc;
use std::time::Duration;

use scylla::client::caching_session::CachingSession;
use scylla::client::session::Session;
use tokio::sync::{Notify, SetOnce};
use tokio_util::task::AbortOnDropHandle;

use super::StoreUrl;
use super::connect::{self, Nodes};
use super::schema::copies_in;
use crate::topology::Site;
use crate::{Result, StoreError};

/// More than Firn has.
const MAX_STATEMENTS: usize = 512;
const WAIT_FOR_OTHERS: Duration = Duration::from_secs(5);
/// Longer than the driver takes to give up a node that is silent.
const OPEN_WITHIN: Duration = Duration::from_secs(90);

pub(super) struct Sessions {
    url: StoreUrl,
    own: CachingSession,
    others: Arc<SetOnce<CachingSession>>,
    needs_others: Arc<Notify>,
    _opening: AbortOnDropHandle<()>,
}

impl Sessions {
    pub fn new(own: Session, url: &StoreUrl) -> Self {
        let (others, needs_others) = (Arc::new(SetOnce::new()), Arc::new(Notify::new()));
        let _opening =
            AbortOnDropHandle::new(tokio::spawn(open(url.clone(), needs_others.clone(), others.clone())));
        let own = CachingSession::from(own, MAX_STATEMENTS);
        let sessions = Self { url: url.clone(), own, others, needs_others, _opening };
        if url.datacenter.is_some() && sessions.site().has_several_regions() {
            sessions.needs_others.notify_one();
        }
        sessions
    }

    /// The driver learns of a new datacenter within a minute.
    pub fn site(&self) -> Site {
        let datacenters = copies_in(self.own.get_session(), &self.url.keyspace).into_keys().collect();
        Site { datacenter: self.url.datacenter.clone(), datacenters }
    }

    /// One that reaches this datacenter, or else this process's own.
    pub async fn to(&self, datacenter: Option<&str>) -> Result<&CachingSession> {
        let Some((wanted, _)) =
            datacenter.zip(self.url.datacenter.as_deref()).filter(|(wanted, own)| wanted != own)
        else {
            return Ok(&self.own);
        };
        self.needs_others.notify_one();
        let others = tokio::time::timeout(WAIT_FOR_OTHERS, self.others.wait()).await;
        others.map_err(|_| StoreError::NotSent(format!("there is no connection to {wanted} yet").into()))
    }
}

async fn open(url: StoreUrl, is_needed: Arc<Notify>, slot: Arc<SetOnce<CachingSession>>) {
    loop {
        is_needed.notified().await;
        let opening = async {
            let session = connect::session(&url, Nodes::All).await.ok()?;
            session.use_keyspace(&url.keyspace, false).await.ok().map(|()| session)
        };
        if let Ok(Some(session)) = tokio::time::timeout(OPEN_WITHIN, opening).await {
            let _ = slot.set(CachingSession::from(session, MAX_STATEMENTS));
            return;
        }
    }
}
