//! Codes.

pub trait CodeStore: Send + Sync {}
