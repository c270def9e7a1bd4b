//! QR codes. They hold the short URL with the `qr` key, so that scans are counted apart.

use actix_web::{HttpResponse, web};
use firn_api::{Problem, Query, SignedIn};
use qrcode::render::svg;
use qrcode::{Color, QrCode};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use crate::links::LinkName;
use crate::operations::Operations;

/// The blank border that scanners need, in modules.
const QUIET_ZONE: usize = 4;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct QrQuery {
    domain: Option<String>,
    #[param(inline)]
    format: Option<QrFormat>,
    /// The least width in pixels. The default is 512.
    #[param(minimum = 64, maximum = 4096)]
    size: Option<u32>,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum QrFormat {
    Svg,
    Png,
}

/// Draw a link's QR code
///
/// SVG, unless `format` says otherwise.
#[utoipa::path(get, path = "/api/v1/links/{code}/qr", tag = "links", params(("code" = String, Path), QrQuery),
    responses((status = 200, description = "The image", content(("image/svg+xml"), ("image/png")))))]
pub(super) async fn link_qr(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    code: web::Path<String>,
    Query(query): Query<QrQuery>,
) -> Result<HttpResponse, Problem> {
    let size = query.size.unwrap_or(512);
    if !(64..=4096).contains(&size) {
        return Err(Problem::invalid("size", "expected from 64 to 4096 pixels"));
    }
    let link =
        operations.links.get(&actor, LinkName { domain: query.domain.as_deref(), code: &code }).await?;
    let short_url = operations.links.directory.short_url(&link.key());
    // Choosing the mask of a large code takes milliseconds, which redirects on this thread would wait for.
    let drawn = web::block(move || draw(&short_url, query.format.unwrap_or(QrFormat::Svg), size));
    let (media_type, image) = drawn.await.map_err(|error| Problem::internal(&error))??;
    Ok(HttpResponse::Ok().content_type(media_type).body(image))
}

/// The QR code of a short URL.
pub fn qr_code(short_url: &str) -> Result<QrCode, Problem> {
    QrCode::new(format!("{short_url}?qr=1"))
        .map_err(|error| Problem::invalid("code", format!("no QR code can hold this link: {error}")))
}

fn draw(short_url: &str, format: QrFormat, size: u32) -> Result<(&'static str, Vec<u8>), Problem> {
    let code = qr_code(short_url)?;
    Ok(match format {
        QrFormat::Svg => {
            ("image/svg+xml", code.render::<svg::Color<'_>>().min_dimensions(size, size).build().into_bytes())
        }
        QrFormat::Png => {
            ("image/png", to_png(&code, size as usize).map_err(|error| Problem::internal(&error))?)
        }
    })
}

fn to_png(code: &QrCode, size: usize) -> Result<Vec<u8>, png::EncodingError> {
    let modules = code.width() + 2 * QUIET_ZONE;
    let scale = size.div_ceil(modules);
    let inside = |module: usize| module.checked_sub(QUIET_ZONE).filter(|&module| module < code.width());
    let mut pixels = Vec::new();
    for y in 0..modules {
        // One bit a pixel, and a set bit is white.
        let mut line = vec![0xff_u8; (modules * scale).div_ceil(8)];
        for x in 0..modules * scale {
            if inside(x / scale).zip(inside(y)).is_some_and(|module| code[module] == Color::Dark) {
                line[x / 8] &= !(0x80 >> (x % 8));
            }
        }
        pixels.extend(line.repeat(scale));
    }
    let (mut file, width) = (Vec::new(), (modules * scale) as u32);
    let mut encoder = png::Encoder::new(&mut file, width, width);
    encoder.set_depth(png::BitDepth::One);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixels)?;
    writer.finish()?;
    Ok(file)
}
