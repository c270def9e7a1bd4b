//! Each workspace's webhooks, as writers know them. A copy is trusted for a second, and whoever changes a webhook waits
//! that second out. So every change that begins after their answer goes by the new webhook.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use firn_core::Workspace;
use firn_core::webhook::Webhook;
use parking_lot::Mutex;

use crate::Result;
use crate::registry::Registry;

const TRUSTED_FOR: Duration = Duration::from_secs(1);

/// With when its read began.
type Known = (Instant, Arc<[Webhook]>);

#[derive(Default)]
pub(crate) struct Subscribers {
    copies: Mutex<HashMap<Workspace, Known>>,
    changed_at: Mutex<Option<Instant>>,
}

impl Registry {
    pub async fn webhooks(&self, workspace: &Workspace) -> Result<Vec<Webhook>> {
        self.all_with(&format!("{workspace}/")).await
    }

    pub(super) async fn subscribers(&self, workspace: &Workspace) -> Result<Arc<[Webhook]>> {
        let (now, changed_at) = (Instant::now(), *self.subscribers.changed_at.lock());
        let known = self.subscribers.copies.lock().get(workspace).cloned();
        if let Some((_, webhooks)) =
            known.filter(|(read, _)| Some(*read) > changed_at && now < *read + TRUSTED_FOR)
        {
            return Ok(webhooks);
        }
        let webhooks: Arc<[_]> = self.webhooks(workspace).await?.into();
        self.subscribers.copies.lock().insert(workspace.clone(), (now, webhooks.clone()));
        Ok(webhooks)
    }

    /// Afterwards every process writes events by the webhooks as they are stored.
    pub async fn await_subscribers(&self) {
        *self.subscribers.changed_at.lock() = Some(Instant::now());
        if self.table.is_shared() {
            tokio::time::sleep(TRUSTED_FOR).await;
        }
    }
}
