//! The workers' rows, on which processes lease a number and reserve time to mint in.

mod etcd;
mod etcd_url;
mod state;

use async_trait::async_trait;
use firn_core::snowflake::WorkerRow;

pub use etcd::Etcd;
pub use etcd_url::EtcdUrl;
pub use state::{IdState, OtherLayout, RecordedLayout, restore_id_state, save_id_state};

use crate::{Result, Swap};

#[async_trait]
pub trait WorkerStore: Send + Sync {
    /// In order of node.
    async fn all(&self) -> Result<Vec<WorkerRow>>;
    /// Writes `row` if the stored revision is the one before it, 0 being no row. It is also `Done` if `row` is there.
    async fn swap(&self, row: &WorkerRow) -> Result<Swap>;
}
