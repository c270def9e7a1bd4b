//! QR codes. They hold the short URL with the `qr` key, so that scans are counted apart.

use std::collections::{HashMap, HashSet};
use std::io::{Cursor, Write};
use std::time::Duration;

use actix_web::http::header::CONTENT_DISPOSITION;
use actix_web::{HttpResponse, web};
use firn_access::{Action, Actor, Resource, Turns};
use firn_api::{Problem, Query, SignedIn};
use firn_core::image::Image;
use firn_core::{Domain, Id, Link};
use firn_pictures::Color;
use firn_pictures::qr::{QrError, Style};
use qrcode::QrCode;
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use zip::write::SimpleFileOptions;

use crate::links::{LinkFilter, LinkName, Links};
use crate::operations::Operations;

const MAX_LINKS: usize = 1000;
/// Of all the PNG files in one zip: 1,000 of 1,024 pixels a side.
const MAX_PIXELS: usize = MAX_LINKS << 20;
static ZIPS: Turns = Turns::new("zips of QR codes", 2, 1, Duration::from_secs(30));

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
    /// Of the modules, as hex digits. The default is `000000`.
    color: Option<String>,
    /// The default is `ffffff`.
    background: Option<String>,
    /// Puts the domain's logo in the middle.
    logo: Option<bool>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct ZipQuery {
    /// The IDs of links, with commas between.
    ids: Option<String>,
    /// Or codes on `domain`, with commas between.
    codes: Option<String>,
    /// Or the links with this tag. With none of the three, all links.
    tag: Option<String>,
    domain: Option<String>,
    #[param(inline)]
    format: Option<QrFormat>,
    #[param(minimum = 64, maximum = 4096)]
    size: Option<u32>,
    color: Option<String>,
    background: Option<String>,
    logo: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum QrFormat {
    Svg,
    Png,
}

/// How to draw the codes of some links.
struct Look {
    format: QrFormat,
    size: usize,
    styles: HashMap<Domain, Style>,
}

/// Draw a link's QR code
///
/// SVG, unless `format` says otherwise. A code with colours or a logo is decoded first, and refused if that fails.
#[utoipa::path(get, path = "/api/v1/links/{code}/qr", tag = "links", params(("code" = String, Path), QrQuery),
    responses((status = 200, description = "The image", content(("image/svg+xml"), ("image/png")))))]
pub(super) async fn link_qr(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    code: web::Path<String>,
    Query(query): Query<QrQuery>,
) -> Result<HttpResponse, Problem> {
    let links = &operations.links;
    let link = links.get(&actor, LinkName { domain: query.domain.as_deref(), code: &code }).await?;
    let look = Look::read(links, &query, std::slice::from_ref(&link)).await?;
    let short_url = links.directory.short_url(&link.shown_key());
    let media_type = if look.format == QrFormat::Svg { "image/svg+xml" } else { "image/png" };
    // It takes milliseconds, which redirects on this thread would wait for.
    let drawn = web::block(move || look.draw(&link.domain, &short_url));
    Ok(HttpResponse::Ok()
        .content_type(media_type)
        .body(drawn.await.map_err(|error| Problem::internal(&error))??))
}

/// Draw the QR codes of many links
///
/// A zip of up to 1,000 files, named by their codes. The look is chosen as for one link.
#[utoipa::path(get, path = "/api/v1/qr", tag = "links", params(ZipQuery),
    responses((status = 200, description = "The zip", content(("application/zip")))))]
pub(super) async fn qr_zip(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    Query(asked): Query<ZipQuery>,
) -> Result<HttpResponse, Problem> {
    let (turn, directory) = (ZIPS.take(actor.id()).await?, operations.links.directory.clone());
    let links = asked.links(&operations.links, &actor).await?;
    let ZipQuery { domain, format, size, color, background, logo, .. } = asked;
    let look =
        Look::read(&operations.links, &QrQuery { domain, format, size, color, background, logo }, &links)
            .await?;
    if look.format == QrFormat::Png && links.len() * look.size * look.size > MAX_PIXELS {
        let most = MAX_PIXELS / look.size / look.size;
        return Err(Problem::invalid(
            "size",
            format!("a zip holds at most {most} PNG files of this size; SVG fits any size"),
        ));
    }
    let zipped = firn_pace::in_background(move || {
        let (_turn, mut zip, mut names) =
            (turn, zip::ZipWriter::new(Cursor::new(Vec::new())), HashSet::new());
        for link in links {
            let folder = if look.styles.len() > 1 {
                directory.domain_name(&link.domain).replace(':', "_") + "/"
            } else {
                String::new()
            };
            let mut name = folder + &link.shown_code().as_str().replace('/', "_");
            // Most disks take two names that differ in their capitals for one.
            if !names.insert(name.to_lowercase()) {
                name = format!("{name} ({})", link.id);
            }
            name += if look.format == QrFormat::Svg { ".svg" } else { ".png" };
            let image = look.draw(&link.domain, &directory.short_url(&link.shown_key()))?;
            zip.start_file(name, SimpleFileOptions::default()).map_err(|error| Problem::internal(&error))?;
            zip.write_all(&image).map_err(|error| Problem::internal(&error))?;
        }
        zip.finish().map(Cursor::into_inner).map_err(|error| Problem::internal(&error))
    });
    Ok(HttpResponse::Ok()
        .content_type("application/zip")
        .insert_header((CONTENT_DISPOSITION, "attachment; filename=\"qr-codes.zip\""))
        .body(zipped.await.map_err(|error| Problem::internal(&error))??))
}

impl ZipQuery {
    /// Every one that was asked for, or an error.
    async fn links(&self, links: &Links, actor: &Actor) -> Result<Vec<Link>, Problem> {
        fn items(text: &Option<String>) -> Vec<&str> {
            text.iter()
                .flat_map(|text| text.split(','))
                .map(str::trim)
                .filter(|item| !item.is_empty())
                .collect()
        }
        let too_many =
            || Problem::invalid("tag", format!("a zip holds at most {MAX_LINKS} codes; choose fewer links"));
        let (ids, codes, mut found) = (items(&self.ids), items(&self.codes), Vec::new());
        if ids.len() + codes.len() > MAX_LINKS {
            return Err(too_many());
        }
        if self.tag.is_some() && ids.len() + codes.len() > 0 {
            return Err(Problem::invalid("tag", "name links or a tag, not both"));
        }
        for id in ids {
            let link = links
                .store
                .links
                .get_by_id(id.parse::<Id>().map_err(|error| Problem::invalid("ids", error))?)
                .await?;
            let link = link
                .filter(|link| !link.deleted && actor.may(Action::ReadLinks, Resource::Link(link)).is_ok());
            found.push(link.ok_or_else(|| Problem::not_found(format!("no link has the ID {id}")))?);
        }
        for code in codes {
            found.push(links.get(actor, LinkName { domain: self.domain.as_deref(), code }).await?);
        }
        let filter =
            LinkFilter { domain: self.domain.clone(), tag: self.tag.clone(), ..LinkFilter::default() };
        let mut next = found.is_empty().then_some(None);
        while let Some(cursor) = next {
            let page = links.list(actor, &filter, cursor, MAX_LINKS).await?;
            found.extend(page.links.into_iter().map(|(link, _)| link));
            next = page.next.map(Some).filter(|_| found.len() <= MAX_LINKS);
        }
        match found.len() {
            0 => Err(Problem::not_found("no link fits, so there is nothing to draw")),
            1..=MAX_LINKS => Ok(found),
            _ => Err(too_many()),
        }
    }
}

impl Look {
    async fn read(service: &Links, query: &QrQuery, links: &[Link]) -> Result<Self, Problem> {
        let size = query.size.unwrap_or(512) as usize;
        if !(64..=4096).contains(&size) {
            return Err(Problem::invalid("size", "expected from 64 to 4096 pixels"));
        }
        let color =
            |field, text: &Option<String>, default| match text.as_deref().filter(|text| !text.is_empty()) {
                Some(text) => text.parse::<Color>().map_err(|error| Problem::invalid(field, error)),
                None => Ok(default),
            };
        let plain = Style::new(
            color("color", &query.color, Color::BLACK)?,
            color("background", &query.background, Color::WHITE)?,
        );
        let (plain, mut styles) = (plain.map_err(refusal)?, HashMap::new());
        for domain in links.iter().map(|link| &link.domain).collect::<HashSet<_>>() {
            let style = if query.logo == Some(true) {
                with_logo(service, domain, plain.clone()).await?
            } else {
                plain.clone()
            };
            styles.insert(domain.clone(), style);
        }
        Ok(Self { format: query.format.unwrap_or(QrFormat::Svg), size, styles })
    }

    /// `domain` is that of one of the links.
    fn draw(&self, domain: &Domain, short_url: &str) -> Result<Vec<u8>, Problem> {
        let drawing = self.styles[domain].draw(&scanned(short_url)).map_err(refusal)?;
        match self.format {
            QrFormat::Svg => Ok(drawing.svg(self.size).into_bytes()),
            QrFormat::Png => drawing.png(self.size).map_err(refusal),
        }
    }
}

async fn with_logo(links: &Links, domain: &Domain, style: Style) -> Result<Style, Problem> {
    links.directory.catch_up().await?;
    let image = match &links.directory.snapshot().identity(domain).logo {
        Some(name) => links.store.registry.get_readable::<Image>(name).await?,
        None => None,
    };
    let png = image.and_then(|image| image.content()).ok_or_else(|| {
        Problem::invalid(
            "logo",
            format!("{} has no logo; an admin can upload one for it", links.directory.domain_name(domain)),
        )
    })?;
    web::block(move || style.with_logo(png).map_err(refusal))
        .await
        .map_err(|error| Problem::internal(&error))?
}

fn refusal(error: QrError) -> Problem {
    match error {
        QrError::TooLong(_) => Problem::invalid("code", error),
        QrError::Inverted | QrError::Faint(_) | QrError::Unreadable => {
            Problem::invalid("color", error).with_code("unreadable_qr")
        }
        QrError::Logo(_) | QrError::Png(_) => Problem::internal(&error),
    }
}

fn scanned(short_url: &str) -> String {
    format!("{short_url}?qr=1")
}

/// The QR code of a short URL.
pub fn qr_code(short_url: &str) -> Result<QrCode, Problem> {
    QrCode::new(scanned(short_url)).map_err(|error| refusal(QrError::TooLong(error)))
}
