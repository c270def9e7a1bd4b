//! Drawing QR codes, and fitting uploaded images. All of it takes milliseconds or more, so keep it off a thread that serves.

mod color;
pub mod qr;
pub mod upload;

pub use color::Color;
