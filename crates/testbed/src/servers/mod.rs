//! The servers that Firn talks to.
