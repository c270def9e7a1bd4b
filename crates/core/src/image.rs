//! Uploaded images: domains' logos, and the pictures of previews. Anyone who knows an image's name can fetch it.

use base64::prelude::{BASE64_STANDARD as BASE64, Engine};
use serde::{Deserialize, Serialize};

/// Below any domain.
pub const IMAGES_PATH: &str = "-/images/";

/// Its serde form is stored.
#[derive(Clone, Serialize, Deserialize)]
pub struct Image {
    /// A digest of the content, and `.png` or `.jpg`. So an image never changes.
    pub name: String,
    base64: String,
}

impl Image {
    pub fn new(digest: [u8; 16], is_png: bool, content: &[u8]) -> Self {
        let name = format!("{:032x}.{}", u128::from_be_bytes(digest), if is_png { "png" } else { "jpg" });
        Self { name, base64: BASE64.encode(content) }
    }

    /// `None` if the record is damaged.
    pub fn content(&self) -> Option<Vec<u8>> {
        BASE64.decode(&self.base64).ok()
    }

    /// `None` if no image can have this name.
    pub fn media_type_of(name: &str) -> Option<&'static str> {
        let is_digest = |text: &str| text.len() == 32 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        match name.split_once('.') {
            Some((digest, "png")) if is_digest(digest) => Some("image/png"),
            Some((digest, "jpg")) if is_digest(digest) => Some("image/jpeg"),
            _ => None,
        }
    }
}
