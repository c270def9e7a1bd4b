//! The cluster as local processes.
