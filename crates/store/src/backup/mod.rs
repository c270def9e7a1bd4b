//! Backups that either store reads.
