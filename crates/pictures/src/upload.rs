//! Uploaded images are drawn anew. That bounds their size, and drops what a camera noted in them, such as the place.

use std::io::Cursor;

use image::codecs::jpeg::JpegEncoder;
use image::{
    DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits, RgbImage, RgbaImage, imageops,
};

const LOGO_PIXELS: u32 = 512;
/// What the large cards of chats and feeds ask for.
const PICTURE_PIXELS: u32 = 1200;
const MAX_MEGAPIXELS: u64 = 50;

#[derive(Debug, thiserror::Error)]
pub enum UploadError {
    #[error("expected a PNG, JPEG or WebP image. Save an SVG as PNG first, as the dashboard does by itself")]
    Format,
    #[error("an image holds at most {MAX_MEGAPIXELS} megapixels")]
    TooLarge,
    #[error("the image is damaged: {0}")]
    Damaged(String),
}

impl From<ImageError> for UploadError {
    fn from(error: ImageError) -> Self {
        match error {
            ImageError::Unsupported(_) => Self::Format,
            ImageError::Limits(_) => Self::TooLarge,
            other => Self::Damaged(other.to_string()),
        }
    }
}

/// A PNG, which keeps what is transparent.
pub fn logo(file: &[u8]) -> Result<Vec<u8>, UploadError> {
    let mut png = Cursor::new(Vec::new());
    read(file, LOGO_PIXELS)?.write_to(&mut png, ImageFormat::Png)?;
    Ok(png.into_inner())
}

/// A JPEG, which every chat shows. What is transparent becomes white.
pub fn picture(file: &[u8]) -> Result<Vec<u8>, UploadError> {
    let (image, mut jpeg) = (read(file, PICTURE_PIXELS)?, Vec::new());
    let on_white =
        RgbImage::from_fn(image.width(), image.height(), |x, y| over(image[(x, y)].0, [255; 3]).into());
    JpegEncoder::new_with_quality(&mut jpeg, 85).encode_image(&on_white)?;
    Ok(jpeg)
}

pub(crate) fn read(file: &[u8], side: u32) -> Result<RgbaImage, UploadError> {
    let mut reader = ImageReader::with_format(Cursor::new(file), image::guess_format(file)?);
    reader.limits(Limits::default());
    let mut decoder = reader.into_decoder()?;
    let ((width, height), orientation) = (decoder.dimensions(), decoder.orientation()?);
    if u64::from(width) * u64::from(height) > MAX_MEGAPIXELS * 1_000_000 {
        return Err(UploadError::TooLarge);
    }
    let whole = DynamicImage::from_decoder(decoder)?.into_rgba8();
    let (width, height) = fitted((width, height), side.min(width.max(height)));
    let mut image = DynamicImage::from(imageops::thumbnail(&whole, width, height));
    image.apply_orientation(orientation);
    Ok(image.into_rgba8())
}

/// The same shape, with `side` for its longer side.
pub(crate) fn fitted((width, height): (u32, u32), side: u32) -> (u32, u32) {
    let scaled = |length: u32| {
        (u64::from(length) * u64::from(side) / u64::from(width.max(height).max(1))).max(1) as u32
    };
    (scaled(width), scaled(height))
}

pub(crate) fn over([red, green, blue, alpha]: [u8; 4], below: [u8; 3]) -> [u8; 3] {
    let mix = |top: u8, below: u8| {
        ((u32::from(top) * u32::from(alpha) + u32::from(below) * u32::from(255 - alpha)) / 255) as u8
    };
    [mix(red, below[0]), mix(green, below[1]), mix(blue, below[2])]
}
