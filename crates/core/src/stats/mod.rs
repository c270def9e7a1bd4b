//! Clicks, and the rollups that reports are made of.
