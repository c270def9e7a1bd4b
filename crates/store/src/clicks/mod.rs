//! Clicks.

pub trait ClickStore: Send + Sync {}
