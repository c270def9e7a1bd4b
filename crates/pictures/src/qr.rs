//! QR codes. One with colours or a logo is read back by a decoder before it is handed out.

use std::ops::Range;

use base64::prelude::{BASE64_STANDARD as BASE64, Engine};
use image::RgbaImage;
use image::imageops::{self, FilterType};
use qrcode::render::svg;
use qrcode::{EcLevel, QrCode};

use crate::Color;
use crate::upload::{self, UploadError, fitted, over};

/// The blank border that scanners need, in modules.
const QUIET_ZONE: usize = 4;
/// A decoder reads far less in a clean file than a phone does from paper.
const MIN_CONTRAST: f64 = 3.0;
/// Of the code's width. Each is tried until the code decodes.
const LOGO_PERCENTS: [usize; 3] = [28, 22, 16];
const PIXELS_A_TEST_MODULE: usize = 4;

#[derive(Debug, thiserror::Error)]
pub enum QrError {
    #[error("no QR code can hold this link: {0}")]
    TooLong(qrcode::types::QrError),
    #[error("many scanners cannot read a code that is lighter than its background; swap the two colours")]
    Inverted,
    #[error(
        "these colours have a contrast of {0:.1} to 1, and a scanner needs {MIN_CONTRAST}; choose a darker colour or a lighter background"
    )]
    Faint(f64),
    #[error("this code does not decode; choose a darker colour, or leave the logo out")]
    Unreadable,
    #[error(transparent)]
    Logo(#[from] UploadError),
    #[error(transparent)]
    Png(#[from] png::EncodingError),
}

#[derive(Clone)]
pub struct Style {
    color: Color,
    background: Color,
    logo: Option<Logo>,
}

#[derive(Clone)]
struct Logo {
    png: Vec<u8>,
    pixels: RgbaImage,
}

pub struct Drawing<'a> {
    code: QrCode,
    style: &'a Style,
    /// The modules that make way for the logo, across and down, counted from the edge of the quiet zone.
    hole: [Range<usize>; 2],
}

impl Style {
    pub fn new(color: Color, background: Color) -> Result<Self, QrError> {
        match color.contrast_on(background) {
            ..1.0 => Err(QrError::Inverted),
            contrast @ ..MIN_CONTRAST => Err(QrError::Faint((contrast * 10.0).floor() / 10.0)),
            _ => Ok(Self { color, background, logo: None }),
        }
    }

    /// `png` is from [`upload::logo`].
    pub fn with_logo(&self, png: Vec<u8>) -> Result<Self, QrError> {
        Ok(Self { logo: Some(Logo { pixels: upload::read(&png, u32::MAX)?, png }), ..self.clone() })
    }

    pub fn draw(&self, text: &str) -> Result<Drawing<'_>, QrError> {
        let Some(logo) = &self.logo else {
            let drawing = Drawing {
                code: QrCode::new(text).map_err(QrError::TooLong)?,
                style: self,
                hole: [0..0, 0..0],
            };
            return Some(drawing)
                .filter(|drawing| self.is_plain() || drawing.reads_as(text))
                .ok_or(QrError::Unreadable);
        };
        let code = QrCode::with_error_correction_level(text, EcLevel::H).map_err(QrError::TooLong)?;
        let with_hole = |percent| {
            let (width, height) = fitted(logo.pixels.dimensions(), (code.width() * percent / 100) as u32);
            // Odd, like the code's own width, so that it is in the middle.
            let centred = |length: u32| {
                let start = QUIET_ZONE + (code.width() - (length as usize | 1).max(3)) / 2;
                start..code.width() + 2 * QUIET_ZONE - start
            };
            Drawing { code: code.clone(), style: self, hole: [width, height].map(centred) }
        };
        LOGO_PERCENTS
            .into_iter()
            .map(with_hole)
            .find(|drawing| drawing.reads_as(text))
            .ok_or(QrError::Unreadable)
    }

    fn is_plain(&self) -> bool {
        (self.color, self.background) == (Color::BLACK, Color::WHITE) && self.logo.is_none()
    }
}

impl Drawing<'_> {
    /// At least `size` pixels wide.
    pub fn svg(&self, size: usize) -> String {
        let (color, background) = (self.style.color.to_string(), self.style.background.to_string());
        let scale = size.div_ceil(self.modules());
        let mut renderer = self.code.render::<svg::Color<'_>>();
        renderer.module_dimensions(scale as u32, scale as u32);
        if !self.style.is_plain() {
            renderer.dark_color(svg::Color(&color)).light_color(svg::Color(&background));
        }
        let drawn = renderer.build();
        let Some(logo) = &self.style.logo else { return drawn };
        let place = |margin| {
            let [across, down] = self.hole_within(scale, margin);
            format!(
                r#"x="{}" y="{}" width="{}" height="{}""#,
                across.start,
                down.start,
                across.len(),
                down.len()
            )
        };
        // Programs for print know only the older `xlink:href`.
        format!(
            r#"{}<rect {} fill="{background}"/><image xmlns:xlink="http://www.w3.org/1999/xlink" {} xlink:href="data:image/png;base64,{}"/></svg>"#,
            drawn.trim_end_matches("</svg>"),
            place(0),
            place(scale / 2),
            BASE64.encode(&logo.png)
        )
    }

    /// At least `size` pixels wide.
    pub fn png(&self, size: usize) -> Result<Vec<u8>, QrError> {
        let (scale, mut file) = (size.div_ceil(self.modules()), Vec::new());
        let width = (self.modules() * scale) as u32;
        let mut encoder = png::Encoder::new(&mut file, width, width);
        let pixels = if self.style.logo.is_some() {
            encoder.set_color(png::ColorType::Rgb);
            self.colors(scale).into_flattened()
        } else {
            encoder.set_depth(png::BitDepth::One);
            if !self.style.is_plain() {
                encoder.set_color(png::ColorType::Indexed);
                encoder.set_palette([self.style.color.0, self.style.background.0].concat());
            }
            self.bits(scale)
        };
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&pixels)?;
        writer.finish()?;
        Ok(file)
    }

    fn reads_as(&self, text: &str) -> bool {
        let (pixels, width) = (self.colors(PIXELS_A_TEST_MODULE), self.modules() * PIXELS_A_TEST_MODULE);
        let grey = |x, y| {
            let [red, green, blue] = <[u8; 3]>::map(pixels[y * width + x], u32::from);
            ((299 * red + 587 * green + 114 * blue) / 1000) as u8
        };
        let mut image = rqrr::PreparedImage::prepare_from_greyscale(width, width, grey);
        image.detect_grids().iter().any(|grid| grid.decode().is_ok_and(|(_, read)| read == text))
    }

    fn modules(&self) -> usize {
        self.code.width() + 2 * QUIET_ZONE
    }

    fn is_dark(&self, x: usize, y: usize) -> bool {
        let inside =
            |module: usize| module.checked_sub(QUIET_ZONE).filter(|&module| module < self.code.width());
        !(self.hole[0].contains(&x) && self.hole[1].contains(&y))
            && inside(x).zip(inside(y)).is_some_and(|module| self.code[module] == qrcode::Color::Dark)
    }

    /// In pixels.
    fn hole_within(&self, scale: usize, margin: usize) -> [Range<usize>; 2] {
        self.hole.clone().map(|modules| modules.start * scale + margin..modules.end * scale - margin)
    }

    /// One bit a pixel, and a set bit is the background.
    fn bits(&self, scale: usize) -> Vec<u8> {
        let line = |y| {
            let mut line = vec![0xff_u8; (self.modules() * scale).div_ceil(8)];
            for x in (0..self.modules() * scale).filter(|x| self.is_dark(x / scale, y)) {
                line[x / 8] &= !(0x80 >> (x % 8));
            }
            line.repeat(scale)
        };
        (0..self.modules()).map(line).collect::<Vec<_>>().concat()
    }

    fn colors(&self, scale: usize) -> Vec<[u8; 3]> {
        let (Style { color, background, logo }, width) = (self.style, self.modules() * scale);
        let line = |y| {
            Vec::from_iter(
                (0..width).map(|x| if self.is_dark(x / scale, y) { color.0 } else { background.0 }),
            )
        };
        let mut pixels = (0..self.modules()).map(|y| line(y).repeat(scale)).collect::<Vec<_>>().concat();
        if let Some(Logo { pixels: logo, .. }) = logo {
            let [across, down] = self.hole_within(scale, scale / 2).map(|room| room.len() as u32);
            let by_height = down * logo.width().max(logo.height()) / logo.height();
            let by_width = across * logo.width().max(logo.height()) / logo.width();
            let (columns, rows) = fitted(logo.dimensions(), by_width.min(by_height));
            let (left, top) = ((width - columns as usize) / 2, (width - rows as usize) / 2);
            for (x, y, pixel) in
                imageops::resize(logo, columns, rows, FilterType::Triangle).enumerate_pixels()
            {
                pixels[(top + y as usize) * width + left + x as usize] = over(pixel.0, background.0);
            }
        }
        pixels
    }
}
