//! The layout of an ID, and minting.
