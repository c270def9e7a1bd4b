//! Rust for the definitions in `proto/`. `cargo xtask codegen` writes the `generated` folder.

pub mod clicks {
    /// The `format` of the batches that this version writes and reads.
    pub const FORMAT: u32 = 1;

    include!("generated/firn.clicks.v1.rs");
}
