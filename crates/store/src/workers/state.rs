//! What a store knows about IDs, and what of that a backup keeps.

use std::time::Duration;

use firn_core::UnixMillis;
use firn_core::snowflake::{Layout, Node, WorkerRow};
use serde::{Deserialize, Serialize};

use crate::codes::{Counter, Shelf};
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

/// Its serde form is part of a backup. The pool and the counter's key are left out: what they gave out after the
/// backup is unknown, and with them a restored store would give out the same codes again.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct IdState {
    pub layout: Option<Layout>,
    pub reserved_until: Vec<(Node, UnixMillis)>,
    pub counter: u64,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the backup's IDs have {saved}, and this store has recorded {recorded}: restore into a new store")]
pub struct OtherLayout {
    pub saved: Layout,
    pub recorded: Layout,
}

/// Call it after reading the links, so that it covers their IDs.
pub async fn save_id_state(store: &Store) -> Result<IdState> {
    let layout = store.registry.get::<RecordedLayout>(RecordedLayout::NAME).await?;
    let rows = store.workers.all().await?;
    Ok(IdState {
        layout: layout.map(|stored| stored.record.0),
        reserved_until: rows.iter().map(|row| (row.node, row.reserved_until)).collect(),
        counter: counted(store).await?,
    })
}

/// It can be repeated, and never lowers a reservation. A store of another layout is left as it is.
pub async fn restore_id_state(
    store: &Store,
    state: &IdState,
    now: UnixMillis,
) -> Result<Result<(), OtherLayout>> {
    if let Some(saved) = state.layout {
        let RecordedLayout(recorded) = store.registry.get_or_create(RecordedLayout(saved)).await?;
        if recorded != saved {
            return Ok(Err(OtherLayout { saved, recorded }));
        }
    }
    store.registry.set(&Counter::starting_at(state.counter.max(counted(store).await?))).await?;
    for shelf in store.registry.all::<Shelf>().await? {
        store.registry.set(&Shelf { codes: Vec::new(), ..shelf }).await?;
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
    Ok(Ok(()))
}

async fn counted(store: &Store) -> Result<u64> {
    Ok(Counter::read(&store.registry).await?.map_or(0, |stored| stored.record.next))
}
