//! Rust for the definitions in `proto/`. `cargo xtask codegen` writes the `generated` folder.

pub mod clicks {
    /// The `format` of the batches that this version writes and reads.
    pub const FORMAT: u32 = 1;

    include!("generated/firn.clicks.v1.rs");
}

pub mod ids {
    /// The encoded `FileDescriptorSet`, for gRPC reflection.
    pub const DESCRIPTORS: &[u8] = include_bytes!("generated/ids.descriptors");

    include!("generated/firn.ids.v1.rs");
}
