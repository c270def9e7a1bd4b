//! What a store knows about IDs, and what of that a backup keeps.

use std::time::Duration;

use firn_core::UnixMillis;
use firn_core::snowflake::{Layout, Node, WorkerRow};
use serde::{Deserialize, Serialize};

use crate::registry::Record;
use crate::{Result, Store, Swap};

/// How far past the restore the saved workers are set aside.
const MARGIN: Duration = Duration::from_secs(1);

/// The layout of the first start. IDs of two layouts could be equal.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct RecordedLayout(pub Layout);

impl RecordedLayout {
    pub const NAME: &str = "layout";
}

impl Record for RecordedLayout {
    const KIND: &'static str = "id_layout";
    fn name(&self) -> String {
        Self::NAME.into()
    }
}

/// Its serde form is part of a backup. The pool, the counter and its key are left out: what they gave out after the
/// backup is unknown, so a restored store starts them afresh.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct IdState {
    pub layout: Option<Layout>,
    pub reserved_until: Vec<(Node, UnixMillis)>,
}

/// Call it after reading the links, so that it covers their IDs.
pub async fn save_id_state(store: &Store) -> Result<IdState> {
    let layout = store.registry.get::<RecordedLayout>(RecordedLayout::NAME).await?;
    let rows = store.workers.all().await?;
    Ok(IdState {
        layout: layout.map(|stored| stored.record.0),
        reserved_until: rows.iter().map(|row| (row.node, row.reserved_until)).collect(),
    })
}

/// Into a store that no server uses. It can be repeated, and never lowers a reservation.
pub async fn restore_id_state(store: &Store, state: &IdState, now: UnixMillis) -> Result<()> {
    if let Some(layout) = state.layout {
        store.registry.set(&RecordedLayout(layout)).await?;
    }
    let mut rows = store.workers.all().await?;
    for &(node, saved) in &state.reserved_until {
        loop {
            let row = rows.iter().find(|row| row.node == node).cloned().unwrap_or(WorkerRow::unused(node));
            let raised = row.vacated(saved.max(row.reserved_until).max(now + MARGIN));
            if store.workers.swap(&raised).await? == Swap::Done {
                break;
            }
            rows = store.workers.all().await?;
        }
    }
    Ok(())
}
