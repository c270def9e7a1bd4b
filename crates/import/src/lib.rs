//! Reads the files that people bring from other shorteners.
