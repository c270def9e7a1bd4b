//! Workers.

pub trait WorkerStore: Send + Sync {}
