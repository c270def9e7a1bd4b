//! Clicks and conversions as they leave Firn. The API and webhooks both show them so.

mod clicks;
mod codes;
mod conversions;
mod reader;

pub use clicks::{ClickWriter, click_id};
pub use codes::{Codes, KnownLinks};
pub use conversions::ConversionView;
pub use reader::Reader;
